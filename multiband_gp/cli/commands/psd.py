"""Estimate the power spectra of the bands, with their coherence and lags.

The kernel is a formula, as for the command fit, and the errors are rescaled. Spectra are
one-sided, against cycles a day, with 68% posterior intervals.

    multiband-gp psd g.csv r.csv --kernel "drw+qpo" --period 100 3000 --out results
    multiband-gp psd g.csv r.csv --binned

--out writes psd.csv, psd.json and psd.png.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from multiband_gp.cli import folder, options
from multiband_gp.cli.commands import fit
from multiband_gp.errors import InputError, naming

if TYPE_CHECKING:
    from multiband_gp.model import Model
    from multiband_gp.spectral import BinnedSpectrum, Spectra


def add_arguments(parser: ArgumentParser) -> None:
    options.add_files(parser)
    group = parser.add_argument_group("model")
    group.add_argument("--kernel", metavar="FORMULA", help="(bending; with --period, bending+qpo)")
    group.add_argument(
        "--rank", type=options.rank, metavar="N", help="a number or full (2; at 1, coherence is 1)"
    )
    group.add_argument("--sinusoid", action="store_true", help="add a sinusoid: a spectral line")
    options.add_period(parser)
    group.add_argument(
        "--max-lag", type=float, metavar="DAYS", help="let the bands lag the first by up to this"
    )
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument(
        "--binned",
        action="store_true",
        help="frequency bins that assume no shape, beside the model",
    )
    kind.add_argument(
        "--conditioned",
        action="store_true",
        help="the periodogram of the regression curve, in place of the model's spectrum",
    )
    options.add_seed(parser)
    options.add_out(parser)
    options.add_json(parser)


def _model(arguments: Namespace, n_bands: int) -> Model:
    from multiband_gp.model import LMC
    from multiband_gp.priors import Uniform

    peak = arguments.period and not arguments.sinusoid
    defaults = {
        "kernel": arguments.kernel or ("bending+qpo" if peak else "bending"),
        "rank": min(2, n_bands) if arguments.rank is None else arguments.rank,
        "scale_errors": True,
    }
    model, reach = fit.chosen_model(Namespace(**vars(arguments) | defaults)), arguments.max_lag
    if reach is None:
        return model
    if not 0 < reach < float("inf"):
        raise InputError(f"--max-lag must be a positive number of days, not {reach:g}.")
    first, *others = model.terms
    return replace(model, covariance=LMC((replace(first, lag=Uniform(-reach, reach)), *others)))


def run(arguments: Namespace) -> None:
    from multiband_gp import inference, spectral

    lc = options.read_files(arguments)
    model = _model(arguments, len(lc.bands))
    folder.make(arguments)
    with naming(arguments.files):
        found = inference.evidence(model, lc, tolerance=0.1, seed=arguments.seed)
        spectra: Spectra | BinnedSpectrum
        if arguments.binned:
            spectra = spectral.binned(found, seed=arguments.seed)
        elif arguments.conditioned:
            spectra = spectral.conditioned(found, seed=arguments.seed)
        else:
            spectra = spectral.spectrum(found)
    intervals = {name: found.posterior.interval(name) for name in found.posterior.target.names}
    record = {
        "n_points": len(lc),
        "model": str(model),
        "parameters": {name: vars(interval) for name, interval in intervals.items()},
        **spectra.to_dict(),
        **options.origins(lc),
    }
    shown = (name for name in intervals if "[" not in name or name.startswith("lag"))
    text = "\n".join(
        [str(model), *(f"  {name}  {intervals[name]}" for name in shown), str(spectra)]
    )
    if arguments.out:
        text += folder.write(arguments, _files(spectra, record))
    options.report(arguments, text, record)


def _files(spectra: Spectra | BinnedSpectrum, record: dict[str, Any]) -> dict[str, folder.Writer]:
    from multiband_gp import plots

    return {
        "psd.csv": folder.as_csv(spectra.to_pandas()),
        "psd.json": folder.as_json(record),
        "psd.png": folder.as_png(plots.psd(spectra, plots.unshown)),
    }
