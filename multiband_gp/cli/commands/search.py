"""Ask whether a light curve is periodic, against red noise that its bands share."""

from argparse import ArgumentParser, Namespace

from multiband_gp.cli import folder, options
from multiband_gp.errors import InputError, naming


def add_arguments(parser: ArgumentParser) -> None:
    options.add_files(parser, required=False)
    options.add_period(parser)
    options.add_trials(parser)
    parser.add_argument(
        "--no-false-alarm", action="store_true", help="skip the calibration, which is quicker"
    )
    parser.add_argument("--redshift", type=float, help="of the source, for the rest-frame period")
    parser.add_argument("--keep-outliers", action="store_true", help="use every point")
    parser.add_argument("--demo", action="store_true", help="search a simulated quasar, not files")
    options.add_seed(parser)
    options.add_out(parser)
    options.add_json(parser)


def run(arguments: Namespace) -> None:
    import multiband_gp as mgp

    if arguments.demo == bool(arguments.files):
        raise InputError("Give the light curve's files, or --demo for a simulated one.")
    lc = mgp.simulated_j0252() if arguments.demo else options.read_files(arguments)
    folder.make(arguments)
    with naming(arguments.files):
        result = mgp.search(
            lc,
            period=arguments.period,
            trials=arguments.trials,
            false_alarm=not arguments.no_false_alarm,
            keep_outliers=arguments.keep_outliers,
            redshift=arguments.redshift,
            seed=arguments.seed,
        )
    record, text = result.to_dict() | options.origins(lc), str(result)
    text += "".join(f"\n{origin}" for origin in lc.origins)
    if arguments.out:
        writers = {
            "search.png": folder.as_png(result.plot(mgp.plots.unshown)),
            "search.json": folder.as_json(record),
            "report.html": lambda path: mgp.report(result, path),
        }
        text += folder.write(arguments, writers)
    options.report(arguments, text, record)
