"""Compare models by their evidence: a paper's, or kinds of red noise with and without a period.

Presets:
  default     a DRW at ranks 1 and 2, a bending power law, and that plus a period or a QPO
  covino      SE, AE, RQ, CAE and CRQ, as in Covino, Tobar & Treves (2022)
  zhu-thrane  drw, red, qpo and sinusoid, as in Zhu & Thrane (2020)
  rigamonti   drw, modified-drw, qpo and periodic, as in Rigamonti et al.
"""

from argparse import ArgumentParser, Namespace

from multiband_gp.cli import folder, options
from multiband_gp.errors import InputError, naming


def add_arguments(parser: ArgumentParser) -> None:
    options.add_files(parser)
    parser.add_argument("--preset", default="default", metavar="NAME", help="see above")
    parser.add_argument(
        "--models", type=options.names, metavar="NAMES", help="only these of its models: drw,red"
    )
    parser.add_argument(
        "--method",
        default="importance",
        metavar="NAMES",
        help="importance, laplace, bic, variational or nested; several, or all (importance)",
    )
    parser.add_argument("--tolerance", type=float, metavar="ERROR", help="the error wanted in ln Z")
    options.add_period(parser)
    parser.add_argument(
        "--rank", type=options.rank, help="covino: of the joint B; a number or full (1)"
    )
    parser.add_argument("--gamma", type=float, help="zhu-thrane: fix the red noise's exponent")
    options.add_trials(parser)
    parser.add_argument("--joint-only", action="store_true", help="skip each band alone")
    options.add_seed(parser)
    options.add_out(parser)
    options.add_json(parser)


def run(arguments: Namespace) -> None:
    from multiband_gp import papers

    preset = papers.preset_name(arguments.preset)
    for option, owner in ("rank", "covino"), ("gamma", "zhu-thrane"):
        if getattr(arguments, option) is not None and preset != owner:
            raise InputError(f"--{option} belongs to --preset {owner}.")
    given = options.picked(arguments, "rank", "gamma", "period", "tolerance")
    lc = options.read_files(arguments)
    folder.make(arguments)
    with naming(arguments.files):
        analysis = papers.analyse(
            preset,
            lc,
            only=arguments.models,
            method="all" if arguments.method == "all" else options.names(arguments.method),
            by_band=not arguments.joint_only,
            trials=arguments.trials,
            seed=arguments.seed,
            **{name: value for name, value in given.items() if value is not None},
        )
    record, text = {"preset": preset, **analysis.to_dict(), **options.origins(lc)}, str(analysis)
    if arguments.out:
        from multiband_gp.plots import unshown

        with naming(arguments.files):
            figure = analysis.plot(unshown)
        files = {
            "compare.json": folder.as_json(record),
            "compare.txt": folder.as_text(text),
            "models.csv": folder.as_csv(analysis.joint.to_pandas().reset_index()),
            "compare.png": folder.as_png(figure),
        }
        text += folder.write(arguments, files)
    options.report(arguments, text, record)
