"""Rewrites the figures on the benchmark or validation page from the scripts' stored results."""

import json
import os
import platform
import re
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from benchmarks.timing import RESULTS

MARK = "<!-- Everything below is written by `python -m benchmarks.pages`. -->"


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size or unit == "µs":
            return f"{float(f'{seconds / size:.3g}'):,g} {unit}"
    return None


def benchmark_cells(row):
    ours, theirs, target = row["ours_seconds"], row["peer_seconds"], row["target"]
    work = row["work"] + (f"<br>*{row['note']}*" if row.get("note") else "")
    if theirs is None:
        wanted = "" if target is None else duration(target)
        met = "" if target is None else "yes" if ours <= target else "**no**"
        return work, duration(ours), "", "", wanted, met
    ratio = theirs / ours
    met = "yes" if ratio >= target else "**no**"
    peer = f"{duration(theirs)}, {row['peer']}"
    return work, duration(ours), peer, f"{float(f'{ratio:.3g}'):,g}×", f"{target:,g}×", met


def validation_cells(row):
    return row["work"], row["target"], row["measured"], "yes" if row["met"] else "**no**"


def machine():
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text())[1] if info.exists() else None
    libraries = ", ".join(f"{each} {version(each)}" for each in ("numpy", "scipy", "numba"))
    return (
        f"Measured on {name or platform.processor()} with {os.cpu_count()} cores, "
        f"{platform.system()}, Python {platform.python_version()}, {libraries}."
    )


def section(kind, results):
    header, cells = {
        "benchmarks": (("Work", "Ours", "Peer", "Ratio", "Target", "Met"), benchmark_cells),
        "validation": (("Study", "Target", "Measured", "Met"), validation_cells),
    }[kind]
    script = f"{kind}.{results.stem}"
    about = " ".join(import_module(script).__doc__.split()).replace("``", "`")
    table = [header, ["---"] * len(header), *map(cells, json.loads(results.read_text("utf-8")))]
    rows = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in table]
    return "\n".join([f"{about} Run `python -m {script}`.", "", *rows])


def rebuild(kind):
    """A script with no stored results keeps the section that it has."""
    page = Path(__file__).parents[1] / "docs" / f"{kind}.md"
    introduction, _, figures = page.read_text("utf-8").partition(MARK)
    sections = dict(each.strip().split("\n\n", 1) for each in figures.split("\n## ")[1:])
    for results in (RESULTS / kind).glob("*.json"):
        sections[results.stem.replace("_", " ").capitalize()] = section(kind, results)
    titled = [f"## {title}\n\n{sections[title]}" for title in sorted(sections)]
    page.write_text("\n\n".join([introduction + MARK, machine(), *titled]) + "\n", "utf-8")


if __name__ == "__main__":
    rebuild(sys.argv[1])
