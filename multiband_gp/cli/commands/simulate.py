"""Write simulated light curves: like those in your files, or like a paper's source.

With files, a model is fitted to them, and each simulation takes its parameters from the
posterior and its epochs and errors from the files. Without, it is a look-alike.

  multiband-gp simulate --look-alike j0252 --out j0252.csv
  multiband-gp simulate g.csv r.csv --count 100 --out nulls.parquet
  multiband-gp simulate g.csv r.csv --set timescale=300 --inject 800 0.1 --out injected.csv
"""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multiband_gp.cli import folder, options
from multiband_gp.errors import InputError, naming, require_count

if TYPE_CHECKING:
    from numpy.random import Generator

    from multiband_gp.data import LightCurve

    Simulation = tuple[LightCurve, dict[str, Any]]

MAX_COUNT = 100_000


def add_arguments(parser: ArgumentParser) -> None:
    options.add_files(parser, required=False)
    parser.add_argument(
        "--look-alike",
        type=str.casefold,
        choices=("j0252", "pg1302", "j2320"),
        help="the source to imitate, without files (j0252)",
    )
    parser.add_argument("--preset", metavar="NAME", help="a preset of compare (default)")
    parser.add_argument("--model", metavar="NAME", help="one of its models (drw; AE for covino)")
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="replace a fitted parameter; may be repeated",
    )
    parser.add_argument(
        "--inject",
        nargs=2,
        type=float,
        metavar=("PERIOD", "AMPLITUDE"),
        help="add a sinusoid of random phase to every band",
    )
    parser.add_argument(
        "--count", type=int, default=1, metavar="N", help="light curves, in numbered files (1)"
    )
    options.add_seed(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help=".csv, .ecsv, .fits, .parquet, ..."
    )
    options.add_json(parser)


def run(arguments: Namespace) -> None:
    import numpy as np

    paths = _paths(arguments)
    period, amplitude = arguments.inject or (1.0, 0.0)
    if not (0 < period < np.inf and np.isfinite(amplitude)):
        raise InputError("--inject needs a positive period and a finite amplitude.")
    random, written = np.random.default_rng(arguments.seed), []
    if arguments.files and arguments.look_alike:
        raise InputError("Give files or --look-alike, not both.")
    made = (
        _like(options.read_files(arguments), arguments, random)
        if arguments.files
        else _look_alikes(arguments, random)
    )
    with naming(arguments.files):
        for path, (lc, truth) in zip(paths, made, strict=True):
            if arguments.inject:
                epoch = lc.time[0] + period * random.random()
                wave = amplitude * np.sin(2 * np.pi * (lc.time - epoch) / period)
                lc = lc.with_values(lc.value + wave)
                truth["injected"] = {"period": period, "amplitude": amplitude, "epoch": epoch}
            lc.write(path)
            written.append({"file": path, **truth})
    where = paths[0] if len(paths) == 1 else f"each of {paths[0]} to {paths[-1]}"
    text = f"Wrote {len(lc):,} simulated points to {where}."
    record = {"n_points": len(lc), "bands": lc.bands, "simulations": written}
    options.report(arguments, text, record)


def _paths(arguments: Namespace) -> list[Path]:
    out, count = arguments.out, arguments.count
    require_count("--count", count, 1, MAX_COUNT)
    if out.is_dir() or not out.suffix:
        raise InputError(f"--out must name a file, such as {out / 'simulated.csv'}.")
    ending = "".join(out.suffixes[-2 if out.suffix == ".gz" else -1 :])
    stem, digits = out.name.removesuffix(ending), len(str(count))
    numbered = [out.with_name(f"{stem}_{i:0{digits}}{ending}") for i in range(1, count + 1)]
    paths = [out] if count == 1 else numbered
    folder.spare_inputs(arguments, paths)
    return paths


def _look_alikes(arguments: Namespace, random: Generator) -> Iterator[Simulation]:
    from multiband_gp import lookalikes

    if arguments.preset or arguments.model or arguments.set:
        raise InputError("--preset, --model and --set need files to fit.")
    name = arguments.look_alike or "j0252"
    make = {
        "j0252": lookalikes.simulated_j0252,
        "pg1302": lookalikes.simulated_pg1302,
        "j2320": lookalikes.simulated_j2320,
    }[name]
    for _ in range(arguments.count):
        yield make(seed=random), {"look_alike": name}


def _like(lc: LightCurve, arguments: Namespace, random: Generator) -> Iterator[Simulation]:
    import numpy as np

    from multiband_gp import papers
    from multiband_gp.inference import evidence

    models = papers.models(arguments.preset or "default", lc)
    name = arguments.model or ("drw" if "drw" in models else "AE")
    if name not in models:
        raise InputError(f"There is no model {name!r}; the preset has {', '.join(models)}.")
    problem, settings = models[name].bind(lc), dict(arguments.set)
    if unknown := [each for each in settings if each not in problem.parameters]:
        raise InputError(f"{name} has no {unknown[0]}; it has {', '.join(problem.parameters)}.")
    rows = evidence(models[name], lc, tolerance=0.2, seed=random).posterior.draws(arguments.count)
    for row in np.resize(rows, (arguments.count, rows.shape[1])):
        parameters = {**dict(zip(problem.parameters, row, strict=True)), **settings}
        yield problem.simulate(parameters, seed=random), {"model": name, "parameters": parameters}


def _setting(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not NAME=NUMBER") from None
