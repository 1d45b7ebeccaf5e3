"""Show what was read from the files, and what was dropped and why."""

from argparse import ArgumentParser, Namespace

from multiband_gp.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    options.add_files(parser)
    options.add_json(parser)


def run(arguments: Namespace) -> None:
    from multiband_gp.data import describe

    lc = options.read_files(arguments)
    record = {
        "n_points": len(lc),
        "unit": lc.unit,
        "bands": describe(lc, lc.bands, lc.band_index),
        "series": describe(lc, lc.series, lc.series_index),
        "dropped": lc.dropped,
        "n_upper_limits": len(lc.limits),
        **options.origins(lc),
    }
    options.report(arguments, lc, record)
