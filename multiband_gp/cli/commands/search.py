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
            seed=arguments.seed,
        )
    record, text = result.to_dict(), str(result)
    if arguments.out:
        from multiband_gp.plots.search import search_figure

        figure = folder.as_png(search_figure(result, shown=False))
        text += folder.write(
            arguments, {"search.png": figure, "search.json": folder.as_json(record)}
        )
    options.report(arguments, text, record)
