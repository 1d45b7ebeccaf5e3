"""A result as one HTML page that needs no other file, no script and no network."""

from __future__ import annotations

import platform
import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from html import escape
from importlib.metadata import version
from io import BytesIO
from os import PathLike
from pathlib import Path

from matplotlib.figure import Figure

from multiband_gp import plots, summaries
from multiband_gp._version import __version__
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.files import atomic_path
from multiband_gp.inference import Comparison, Inferred
from multiband_gp.model import Model
from multiband_gp.printing import Table
from multiband_gp.results import Canvas, Result

_LIBRARIES = "numpy", "scipy", "numba", "matplotlib"
_MOST_SPECTRA = 4
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.6rem } h2 { font-size: 1.2rem; margin-top: 2.2rem; border-bottom: 1px solid #ccc }
section { overflow-x: auto; margin: 1.2rem 0 }
table { border-collapse: collapse; margin-top: .4rem; font-variant-numeric: tabular-nums }
td, th { padding: .15rem 1.4rem .15rem 0; vertical-align: top; border-bottom: 1px solid #eee }
figure { margin: 1.6rem 0; break-inside: avoid } img { max-width: 100% }
figcaption, ul { color: #444 }
.caution { background: #fff4dd; border-left: 4px solid #d98e00; padding: .5rem .8rem }
pre { white-space: pre-wrap; font-size: .8rem; background: #f5f5f5; padding: .8rem }
"""
Drawing = Callable[[Canvas], Canvas]


def report(result: Result, path: str | PathLike[str]) -> Path:
    """Write ``result`` as one self-contained HTML page, and return the page's path.

    It holds the verdict, the cautions, figures, tables, the null, the inputs, the settings and
    the versions.
    """
    if not isinstance(result, Result):
        raise InputError(f"A report is of a result, not of a {type(result).__name__}.")
    if not isinstance(path, str | PathLike) or Path(path).expanduser().is_dir():
        raise InputError(f'Give the report a file\'s name, such as "report.html", not {path}.')
    text = page(result)
    with atomic_path(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")
    return Path(path).expanduser()


def page(result: Result) -> str:
    """The report's HTML."""
    headline, *tables = result.paper_tables()
    subject = result[result.best] if isinstance(result, Comparison) else result
    body = [
        f"<h1>{escape(headline.title)}</h1>",
        *(
            f'<p class="caution">{escape(str(each))}</p>'
            for each in result.checks
            if not each.passed
        ),
        _tables("", headline._replace(title="")),
        _figure("The result at a glance.", result.plot),
        _tables("Tables", *tables),
        *_figures(subject),
    ]
    if passed := [(each.name, each.message) for each in result.checks if each.passed]:
        body.append(_tables("Checks that passed", Table("", passed)))
    if isinstance(subject, Inferred):
        compared = result if isinstance(result, Comparison) else subject.model_evidences()
        models = {name: each.problem.model for name, each in compared.items()}
        shown = [_model(*pair) for pair in (models or {"model": subject.problem.model}).items()]
        body.append(_tables("The null and the models" if "null" in models else "Models", *shown))
        body.append(_tables("Data", _data(subject.problem.lc)))
    versions = [("multiband_gp", __version__), ("Python", platform.python_version())]
    versions += [(name, version(name)) for name in _LIBRARIES]
    settings = [Table("Settings", rows)] if (rows := list(result.settings().items())) else []
    body.append(_tables("Settings and versions", *settings, Table("Versions", versions)))
    body.append(
        f"<details><summary>LaTeX</summary><pre>{escape(result.to_latex())}</pre></details>"
    )
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(headline.title)}</title><style>{_STYLE}</style></head>\n<body>\n"
        + "\n".join(body)
        + "\n</body></html>\n"
    )


def _tables(heading: str, *tables: Table) -> str:
    start = f"<h2>{heading}</h2>" if heading and tables else ""
    return start + "".join(f"<section>{table.html()}</section>" for table in tables)


def _figures(subject: Result) -> Iterator[str]:
    if isinstance(subject, Inferred):
        yield "<h2>More figures</h2>"
        for caption, draw in _drawings(subject):
            with suppress(InputError):  # Not every model has every figure.
                yield _figure(caption, draw)


def _drawings(result: Inferred) -> Iterator[tuple[str, Drawing]]:
    bands = result.problem.lc.bands
    if result.has_periodic_part:
        yield (
            "The periodic part alone, at each band's median, if the source is periodic.",
            partial(plots.bands, result, part="periodic"),
        )
        yield (
            "ln B for a short train of waves against red noise, with no allowance for trials.",
            lambda ax: result.period_map().plot(ax),
        )
        yield (
            "The forecast with its 68% interval, and the dates that would best test the period.",
            lambda ax: result.forecast().plot(ax),
        )
    yield "The posterior, with 68 and 95% contours.", partial(plots.corner, result, None)
    shown = bands if len(bands) <= _MOST_SPECTRA else (bands[0], bands[len(bands) // 2], bands[-1])
    yield "The model's spectrum.", partial(plots.psd, result, bands=shown)
    yield (
        "Residuals, which are standard normal if the model is right.",
        partial(plots.residuals, result),
    )


def _figure(caption: str, draw: Drawing) -> str:
    figures = []

    def made(width: float, height: float) -> Figure:
        figures.append(plots.unshown(width, height))
        return figures[0]

    draw(made)
    figures[0].savefig(image := BytesIO(), format="png", dpi=110)
    source = f"data:image/png;base64,{b64encode(image.getvalue()).decode()}"
    text = escape(caption)
    return f'<figure><img src="{source}" alt="{text}"><figcaption>{text}</figcaption></figure>'


def _model(name: str, model: Model) -> Table:
    rows = [
        (summaries.kernel_name(icm.kernel) + " (nuisance)" * icm.nuisance, _short(icm))
        for icm in model.terms
    ]
    rows += [("nuisance" if part.nuisance else "signal", _short(part)) for part in model.signals]
    each = (f"{key} {_short(getattr(model, key))}" for key in ("offset", "jitter", "error_scale"))
    return Table(str(name), [*rows, ("each series", ", ".join(each))])


def _short(part: object) -> str:
    """A description with its numbers rounded to four digits."""
    return re.sub(r"\d+\.\d{5,}", lambda number: f"{float(number[0]):.4g}", str(part))


def _data(lc: LightCurve) -> Table:
    notes = [f"Read from {origin}" for origin in lc.origins] or ["They were not read from a file."]
    return lc.table()._replace(notes=[*lc.table().notes, *notes])
