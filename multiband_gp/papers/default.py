"""What ``multiband-gp compare`` asks without a preset: which red noise, and is there a period?"""

from __future__ import annotations

from typing import Unpack

from multiband_gp.data import LightCurve
from multiband_gp.kernels import DRW, BendingPowerLaw
from multiband_gp.model import ICM, Model
from multiband_gp.papers.analysis import Analysis
from multiband_gp.papers.running import Options, run
from multiband_gp.periodicity import period_range, qpo_term, wave_signal

CONTRASTS = (
    ("drw-rank-2", "drw"),
    ("red", "drw"),
    ("red+periodic", "red"),
    ("red+qpo", "red"),
)


def models(lc: LightCurve, *, period: tuple[float, float] | None = None) -> dict[str, Model]:
    """A DRW at ranks 1 and 2, and three models like those of ``search``; white noise is free."""
    ranks = {"drw": 1, "drw-rank-2": 2} if len(lc.bands) > 1 else {"drw": 1}
    found = {name: Model(ICM(DRW(), rank), error_scale="free") for name, rank in ranks.items()}
    red = Model(ICM(BendingPowerLaw()), error_scale="free")
    if len(lc.bands) > 1:
        red = red.plus(ICM(DRW(), rank=0, kappa="free"))
    periods = period_range(lc, period)
    return {
        **found,
        "red": red,
        "red+periodic": red.plus(wave_signal(periods)),
        "red+qpo": red.plus(qpo_term(periods)),
    }


def analyse(
    lc: LightCurve, *, period: tuple[float, float] | None = None, **options: Unpack[Options]
) -> Analysis:
    """All the bands together; ``options`` are those of ``running.run``."""
    notes = ["red is a bending power law that the bands share, with a DRW of each band's own."]
    options = {"tolerance": 0.15, **options, "by_band": False}
    return run(
        "Red noise and periods",
        lc,
        lambda _: models(lc, period=period),
        CONTRASTS,
        notes,
        **options,
    )
