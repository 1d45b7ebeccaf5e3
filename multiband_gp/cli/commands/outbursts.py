"""Find outbursts with boosted trees, the periods at which they recur, and their significance.

Needs the extra: pip install "multiband_gp[outbursts]"
"""

from argparse import ArgumentParser, Namespace

from multiband_gp.cli import folder, options
from multiband_gp.errors import naming


def add_arguments(parser: ArgumentParser) -> None:
    options.add_files(parser)
    options.add_period(parser)
    parser.add_argument(
        "--tolerance",
        type=float,
        metavar="DAYS",
        help="how early or late an outburst may be (default: the mean delay between bands)",
    )
    parser.add_argument(
        "--train-on",
        type=float,
        nargs="+",
        metavar="MJD",
        help="outbursts to learn from (default: each band's largest peak)",
    )
    parser.add_argument(
        "--filler",
        choices=("trees", "gp", "linear"),
        default="trees",
        help="what fills the daily grid (trees)",
    )
    parser.add_argument(
        "--preset",
        choices=("default", "paper"),
        default="default",
        help="the trees' hyperparameters; the paper's are slower and fill worse",
    )
    parser.add_argument(
        "--max-gap",
        type=float,
        metavar="DAYS",
        help="the middle of a longer gap makes no outburst (default: from the cadence)",
    )
    parser.add_argument(
        "--simulations", type=int, default=199, metavar="N", help="the most to calibrate with (199)"
    )
    parser.add_argument("--no-false-alarm", action="store_true", help="skip the calibration")
    parser.add_argument(
        "--held-out", action="store_true", help="test the three fillers on a quarter of the points"
    )
    options.add_seed(parser)
    options.add_out(parser)
    options.add_json(parser)


def run(arguments: Namespace) -> None:
    from dataclasses import asdict

    from multiband_gp.flares import outbursts

    lc = options.read_files(arguments)
    folder.make(arguments)
    with naming(arguments.files):
        result = outbursts(
            lc,
            tolerance=arguments.tolerance,
            period=arguments.period,
            train_on=arguments.train_on,
            filler=arguments.filler,
            preset=arguments.preset,
            max_gap=arguments.max_gap,
            false_alarm=not arguments.no_false_alarm,
            simulations=arguments.simulations,
            seed=arguments.seed,
        )
        text, record = str(result), result.to_dict() | options.origins(lc)
        if arguments.held_out:
            table = result.held_out_table().to_string(index=False, float_format="{:.3g}".format)
            text += f"\n\nA quarter of the points, held out:\n{table}"
            record["held_out"] = [asdict(row) for row in result.held_out]
    if arguments.out:
        from multiband_gp.plots import unshown

        files = {
            "outbursts.json": folder.as_json(record),
            "periods.csv": folder.as_csv(result.period_table()),
            "outbursts.csv": folder.as_csv(result.outburst_table()),
            "outbursts.png": folder.as_png(result.plot(unshown)),
        }
        text += folder.write(arguments, files)
    options.report(arguments, text, record)
