"""XGBoost and SMOTE, loaded on first use, and their settings."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from multiband_gp.arrays import Bools, Floats
from multiband_gp.extras import require

if TYPE_CHECKING:
    from xgboost import Booster

_SEEDS = 2**32
"""As many as both libraries take."""


@dataclass(frozen=True)
class Trees:
    """The hyperparameters of one XGBoost model."""

    count: int
    learning_rate: float
    depth: int
    alpha: float
    gamma: float
    subsample: float


@dataclass(frozen=True)
class Preset:
    """The trees that fill gaps and those that find outbursts.

    With ``corrects_line`` the regressor learns a correction to linear interpolation; without,
    it learns the flux itself.
    """

    regressor: Trees
    classifier: Trees
    corrects_line: bool


_PAPER = Preset(
    regressor=Trees(1000, 0.001, depth=4, alpha=0.01, gamma=0.1, subsample=0.8),
    classifier=Trees(200, 0.001, depth=10, alpha=0.0001, gamma=0.1, subsample=0.6),
    corrects_line=False,
)
PRESETS = {
    # A thousand steps of 0.001 cover only 1 − 1/e of the way from the mean flux to a flare's top.
    "default": Preset(
        regressor=replace(_PAPER.regressor, count=20, learning_rate=0.1),
        classifier=_PAPER.classifier,
        corrects_line=True,
    ),
    "paper": _PAPER,
}


def train(
    trees: Trees, objective: str, features: Floats, target: Floats | Bools, seed: int
) -> Booster:
    """A booster for ``features`` (rows, columns); predict with its ``inplace_predict``."""
    xgboost = require("xgboost")
    settings = {
        "objective": objective,
        "eta": trees.learning_rate,
        "max_depth": trees.depth,
        "alpha": trees.alpha,
        "gamma": trees.gamma,
        "subsample": trees.subsample,
        # A leaf of one or two points learns their noise.
        "min_child_weight": 5,
        "max_bin": 32,
        "seed": seed % _SEEDS,
        # A thousand rows are too few to share among threads, and one thread is repeatable.
        "nthread": 1,
    }
    table = xgboost.DMatrix(features, target, nthread=1)
    return xgboost.train(settings, table, trees.count, verbose_eval=False)


def balanced(features: Floats, label: Bools, seed: int) -> tuple[Floats, Bools]:
    """The rows, and as many made by SMOTE as give both classes the same number."""
    smote = require("imblearn.over_sampling").SMOTE(random_state=seed % _SEEDS)
    features, classes = smote.fit_resample(features, label.astype(np.int8))
    return features, classes.astype(bool)
