"""Fit one model by maximum likelihood, finding its period if it has one.

The kernel is a formula: "*" multiplies kernels, and "+" adds parts that each have their own B.
Kernels: drw, matern32, matern52, bending, se, rq, stretched, cosine, qpo, sho, dho, periodic.

    multiband-gp fit g.csv r.csv --kernel "drw+qpo" --period 100 3000 --out results

--out writes fit.json, fit.png and fit.mgp, which multiband_gp.load opens. The status is 1 if the
fit did not converge.
"""

from __future__ import annotations

import warnings
from argparse import ArgumentParser, Namespace
from functools import partial, reduce
from operator import add, mul
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multiband_gp.cli import folder, options
from multiband_gp.errors import InputError, naming

if TYPE_CHECKING:
    from multiband_gp.model import Model
    from multiband_gp.training import Fit

_KERNELS = {
    "drw": "DRW",
    "matern32": "Matern32",
    "matern52": "Matern52",
    "bending": "BendingPowerLaw",
    "se": "SquaredExponential",
    "rq": "RationalQuadratic",
    "stretched": "StretchedExponential",
    "cosine": "Cosine",
    "qpo": "QPO",
    "sho": "SHO",
    "dho": "DHO",
    "periodic": "Periodic",
}


def add_arguments(parser: ArgumentParser) -> None:
    options.add_files(parser)
    group = parser.add_argument_group("model")
    group.add_argument(
        "--kernel", metavar="FORMULA", help="see above (drw; drw+qpo if --period has no other use)"
    )
    group.add_argument(
        "--rank", type=options.rank, default=1, metavar="N", help="of each B: a number or full (1)"
    )
    group.add_argument("--sinusoid", action="store_true", help="add a sinusoid to the mean")
    options.add_period(parser)
    group.add_argument("--scale-errors", action="store_true", help="fit a factor on the errors")
    group = parser.add_argument_group("training")
    group.add_argument(
        "--optimizer", type=str.lower, choices=("scipy", "adam", "adam+scipy"), default="scipy"
    )
    group.add_argument("--map", action="store_true", help="maximise the likelihood times the prior")
    group.add_argument("--steps", type=int, default=5_000, metavar="N", help="at most (5000)")
    group.add_argument("--logdir", type=Path, metavar="DIR", help="write TensorBoard logs here")
    options.add_seed(parser)
    options.add_out(parser)
    options.add_json(parser)


def chosen_model(arguments: Namespace) -> Model:
    """From --kernel, --rank, --sinusoid, --period and --scale-errors."""
    from multiband_gp import kernels, priors, signals
    from multiband_gp.model import ICM, Model

    period = arguments.period and priors.LogUniform(*arguments.period)
    formula = arguments.kernel or ("drw+qpo" if period and not arguments.sinusoid else "drw")
    known = {**_KERNELS, **{name.lower(): name for name in _KERNELS.values()}}
    periodic = [arguments.sinusoid]

    def kernel(word: str) -> kernels.Kernel:
        if (name := known.get(word.strip().lower())) is None:
            raise InputError(f"--kernel has {word!r}, which is none of {', '.join(_KERNELS)}.")
        kind = getattr(kernels, name)
        periodic.append(any(declared.is_period for declared in kind().parameters))
        return kind(period=period) if periodic[-1] else kind()

    parts = (reduce(mul, map(kernel, part.split("*"))) for part in formula.split("+"))
    terms = [ICM(part, arguments.rank) for part in parts]
    if period and not any(periodic):
        raise InputError(f"--period is given, but {formula} has no period; try {formula}+qpo.")
    return Model(
        reduce(add, terms),
        signals.Sinusoid(period) if arguments.sinusoid else None,
        error_scale="free" if arguments.scale_errors else 1.0,
    )


def run(arguments: Namespace) -> int:
    from multiband_gp.training import fit

    model, lc = chosen_model(arguments), options.read_files(arguments)
    folder.make(arguments)
    with naming(arguments.files), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The fit has not converged")  # The result says so.
        found = fit(
            model,
            lc,
            optimizer=arguments.optimizer,
            objective="map" if arguments.map else "likelihood",
            steps=arguments.steps,
            logdir=arguments.logdir,
            seed=arguments.seed,
        )
    record, text = found.to_dict() | options.origins(lc), str(found)
    if arguments.out:
        text += folder.write(arguments, _files(found, record))
    options.report(arguments, text, record)
    return int(not found.converged)


def _files(found: Fit, record: dict[str, Any]) -> dict[str, folder.Writer]:
    from multiband_gp import plots
    from multiband_gp.storage import save

    return {
        "fit.json": folder.as_json(record),
        "fit.png": folder.as_png(plots.bands(found, plots.unshown)),
        "fit.mgp": partial(save, found),
    }
