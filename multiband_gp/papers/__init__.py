"""The analyses of three papers, as presets for any light curve.

Each of ``covino``, ``zhu_thrane`` and ``rigamonti`` has ``models(lc)``, which are ordinary
models, and ``analyse(lc)``, which compares them as the paper does.
"""

from typing import Any

from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.lookalikes import simulated_j2320, simulated_pg1302
from multiband_gp.model import Model
from multiband_gp.papers import covino, default, rigamonti, zhu_thrane
from multiband_gp.papers.analysis import Analysis
from multiband_gp.papers.studies import Study, binning, growth, mean_periodograms

__all__ = [
    "PRESETS",
    "Analysis",
    "Study",
    "analyse",
    "binning",
    "covino",
    "growth",
    "mean_periodograms",
    "models",
    "preset_name",
    "rigamonti",
    "simulated_j2320",
    "simulated_pg1302",
    "zhu_thrane",
]

PRESETS = {"default": default, "covino": covino, "zhu-thrane": zhu_thrane, "rigamonti": rigamonti}


def preset_name(name: str) -> str:
    """Its key in ``PRESETS``, whatever the letter case."""
    if (found := str(name).casefold().replace("_", "-")) not in PRESETS:
        raise InputError(f"The preset must be one of {', '.join(PRESETS)}, not {name!r}.")
    return found


def models(preset: str, lc: LightCurve, **options: Any) -> dict[str, Model]:
    """The models of the preset with this name, for ``mgp.compare`` or ``mgp.fit``."""
    return PRESETS[preset_name(preset)].models(lc, **options)


def analyse(preset: str, lc: LightCurve, **options: Any) -> Analysis:
    """The whole analysis of the preset with this name; ``options`` are those of its ``analyse``."""
    return PRESETS[preset_name(preset)].analyse(lc, **options)
