"""Measure how many days each band trails a reference band, and how much it is smoothed."""

from argparse import ArgumentParser, Namespace

from multiband_gp.cli import folder, options
from multiband_gp.errors import naming


def add_arguments(parser: ArgumentParser) -> None:
    options.add_files(parser)
    parser.add_argument(
        "--reference", metavar="BAND", help="the band to time the others against (the first)"
    )
    parser.add_argument(
        "--lag",
        nargs=2,
        type=float,
        metavar=("MIN", "MAX"),
        help="the range of lags in days (default: a third of the span either way)",
    )
    parser.add_argument(
        "--redshift", type=float, default=0.0, metavar="Z", help="work in the source's rest frame"
    )
    parser.add_argument("--keep-outliers", action="store_true", help="use every point")
    options.add_seed(parser)
    options.add_out(parser)
    options.add_json(parser)


def run(arguments: Namespace) -> None:
    from multiband_gp.reverberation import lags

    lc = options.read_files(arguments).rest_frame(arguments.redshift)
    folder.make(arguments)
    with naming(arguments.files):
        result = lags(
            lc,
            reference=arguments.reference,
            lag=arguments.lag,
            keep_outliers=arguments.keep_outliers,
            seed=arguments.seed,
        )
    record = result.to_dict() | {"redshift": arguments.redshift} | options.origins(lc)
    text = str(result)
    if arguments.redshift:
        text += f"\nAll times are in the rest frame at z = {arguments.redshift:g}."
    if arguments.out:
        from multiband_gp.plots import unshown

        figure = folder.as_png(result.plot(unshown))
        text += folder.write(arguments, {"lags.png": figure, "lags.json": folder.as_json(record)})
    options.report(arguments, text, record)
