"""Real sources whose observing has rhythms of its own, searched with no options."""

import numpy as np

import multiband_gp as mgp
from benchmarks.timing import data_folder, report
from multiband_gp.periodicity.observing import rhythms_of
from validation.studies import in_parallel, objects, row, size, stripe82

REDSHIFT = 1.5
"""Any value serves, since a rhythm must stay in the observer's frame whatever it is."""


def verdict_of(item):
    """The verdict, the period, and whether that is one of the observing's or a half or third."""
    try:
        lc = stripe82(*item)
        result = mgp.search(lc)
    except mgp.InputError:
        return "refused", np.nan, False
    rhythms = np.outer(1 / np.array(list(rhythms_of(lc).values())), [1, 2, 3])
    slip = np.abs(rhythms - 1 / result.period.median).min() * lc.span
    return result.verdict, result.period.median, bool(slip < 1.5)


def quasar_files():
    folder = data_folder()
    ztf = sorted({path.name[:5] for path in (folder / "quasars_ztf").iterdir()})
    des = [sorted(source.iterdir()) for source in sorted((folder / "quasars_des").iterdir())]
    return des + [sorted((folder / "quasars_ztf").glob(f"{name}*")) for name in ztf]


def by_every_route(index):
    lc, null = mgp.read(*quasar_files()[index]), mgp.Model(mgp.ICM(mgp.kernels.DRW()))
    qpo = null.plus(mgp.ICM(mgp.kernels.QPO(mgp.priors.LogUniform(100, 3000))))
    rest = lc.rest_frame(REDSHIFT)
    results = mgp.search(lc), mgp.search(rest), mgp.search(lc, null=null, periodic=qpo)
    return [result.verdict for result in results]


def _counted(table):
    """A share is taken from the end of the table, since its start served to build the null."""
    names = objects(table)[::-1][: size(len(objects(table)))]
    found = in_parallel(verdict_of, [(table, name) for name in names])
    periodic = [each for each in found if each[0] == "periodic"]
    searched = sum(each[0] != "refused" for each in found)
    periods = ", ".join(f"{each[1]:.4g}" for each in periodic)
    candidates = sum(each[0] == "candidate" for each in found)
    text = (
        f'{len(periodic)} "periodic"{f" ({periods} d)" * bool(periodic)}, {candidates} candidates'
    )
    return searched, periodic, text


def measure():
    count, periodic, text = _counted("agn_ztf")
    rows = [row(f"{count} ZTF AGN", 'at most 1 "periodic" in 250', text, len(periodic) <= 1)]
    count, periodic, text = _counted("blazars_fermi")
    at_rhythms = sum(each[2] for each in periodic)
    work, target = (
        f"{count} Fermi sources, with their upper limits",
        "none at a rhythm of the observing",
    )
    rows.append(row(work, target, f"{at_rhythms}; in all {text}", not at_rhythms))
    verdicts = np.array(in_parallel(by_every_route, range(len(quasar_files()))))
    routes = "as they are", "in the rest frame", "with a DRW against a DRW and a QPO"
    for route, mine in zip(routes, verdicts.T, strict=True):
        periodic, candidates = np.sum(mine == "periodic"), np.sum(mine == "candidate")
        measured = f'{periodic} "periodic", {candidates} candidates'
        rows.append(
            row(
                f"{len(mine)} DES and ZTF quasars, {route}",
                'none "periodic"',
                measured,
                not periodic,
            )
        )
    return rows


if __name__ == "__main__":
    report(__file__, measure())
