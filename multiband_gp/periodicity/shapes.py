"""The prior over shapes: what a periodic source may look like, and at which periods."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from multiband_gp.arrays import Floats
from multiband_gp.model import Marginal, Problem
from multiband_gp.periodicity.profiles import PROFILE_RANGE, Eclipses, Eruption, Profile, Pulsation
from multiband_gp.priors import (
    LN_ROOT_TWO_PI,
    HalfNormal,
    LogNormal,
    LogUniform,
    Normal,
    Prior,
    Uniform,
)
from multiband_gp.signals import holds_magnitudes

WAVE_DENSITY = 0.045
"""The prior of a smooth wave, per unit of ln period: half of all sources over the usual range."""
# In magnitudes, a band's size is its own scatter shrunk to the bands' mean by so many points.
_SHRINKING_POINTS = 20
_PULSATION_COLOUR = 0.3
# The doubt in a share of light that is eclipsed, and the most that too much can cost in ln.
_LIGHT_ERROR, _IMPOSSIBLE = 0.05, 15.0


@dataclass(frozen=True, eq=False)
class Family:
    """One kind of periodic source."""

    name: str
    shape: str
    """What ``SearchResult.shape`` calls it."""
    profile: Profile
    periods: tuple[tuple[float, float, float], ...]
    """Its prior, as log-normals in days: (share of all periodic sources, median, width)."""
    harmonics: tuple[int, ...]
    """The sums of harmonics whose peaks are tried for it."""
    templates: int
    bins: int
    """How many folded curves stand for it in the first trials, and in how many bins."""
    colour: float = 0.0
    """How much larger its range in magnitudes is in the bluest band than in the middle, in ln."""

    @property
    def is_brief(self) -> bool:
        """Whether it is mostly flat, so that each cycle shows as one or two events."""
        return max(self.harmonics) > 4

    @property
    def has_two_minima(self) -> bool:
        return isinstance(self.profile, Eclipses) and isinstance(self.profile.secondary, Uniform)

    @property
    def is_eccentric(self) -> bool:
        """Whether its second minimum may fall anywhere, and so is sought after the first."""
        return isinstance(self.profile, Eclipses) and self.profile.displacement is not None

    @property
    def usual_frequencies(self) -> tuple[float, float]:
        _, median, width = self.periods[0]
        return np.exp(-2.5 * width) / median, np.exp(2.5 * width) / median

    @property
    def amplitude(self) -> Prior:
        """The prior of its range, over the light curve's scatter."""
        given = self.profile.amplitude
        return given if isinstance(given, Prior) else PROFILE_RANGE

    def density(self, period: Floats) -> Floats:
        """Its prior per unit of ln period."""
        shares, medians, widths = np.transpose(self.periods)
        distance = np.log(np.asarray(period)[..., None] / medians) / widths
        return np.exp(-0.5 * distance**2 - LN_ROOT_TWO_PI) @ (shares / widths)

    def ln_weight(
        self,
        values: Sequence[Floats],
        problem: Problem,
        periods: tuple[float, float],
        window: tuple[float, float],
    ) -> float:
        """ln of its prior among the shapes in ``periods``, over one log-uniform in ``window``.

        That is at the profile's ``values``, and is lowered if they cannot be a binary's.
        Two eclipses cannot hide more light between them than the two stars give.
        """
        period, _, amplitude, _, size, *shape = values
        share = self.density(period).item() * np.log(window[1] / window[0]) / coherent_mass(periods)
        ln_density = np.log(share + 1e-300)
        if not isinstance(self.profile, Eclipses) or not holds_magnitudes(problem.lc):
            return ln_density
        _, _, secondary, _, ellipsoidal, _ = (value.item() for value in shape)
        depths = np.abs(amplitude * size).min() * (1 - ellipsoidal) * np.array([1, secondary])
        excess = max(1 - np.sum(10 ** (-0.4 * depths)), 0)
        return ln_density - min(0.5 * (excess / _LIGHT_ERROR) ** 2, _IMPOSSIBLE)

    def mass(self, periods: tuple[float, float]) -> float:
        """Its prior within a range."""
        return sum(
            share * float(np.diff(ndtr(np.log(np.divide(periods, median)) / width))[0])
            for share, median, width in self.periods
        )

    def size(self, problem: Problem) -> Floats:
        """(bands,) the scale of its amplitude, with the sign of a brightening."""
        lc, scatter = problem.lc, problem.scales.band_scatter
        if not holds_magnitudes(lc):
            return scatter
        count = np.bincount(lc.band_index)
        typical = self.colour * np.linspace(1, -1, len(count))
        typical += 0.5 * np.log(np.average((scatter / np.exp(typical)) ** 2, weights=count))
        own = count / (count + _SHRINKING_POINTS)
        return -np.exp(own * np.log(scatter) + (1 - own) * typical)

    def signal(
        self, size: Floats, periods: tuple[float, float], phase: float = 0.0, cycles: float = 1.0
    ) -> Profile:
        """Its profile, log-uniform in period, and uniform in the ``cycles`` around ``phase``."""
        phases = Uniform(phase - cycles / 2, phase + cycles / 2)
        return replace(self.profile, period=LogUniform(*periods), phase=phases, size=size)

    def coordinates(self, target: Marginal, values: Floats) -> Floats:
        """Points (K, d) of a model that ends in its profile, from trials' ``values`` (K, 3 + P)."""
        own = iter(np.flatnonzero(target.of_part(target.axes[target.periods[-1].index].part)))
        given = [*values.T[:3], None, None, *values.T[3:]]
        z = np.zeros((len(values), target.dimension))
        for declared, column in zip(
            target.problem.model.signals[-1].parameters, given, strict=True
        ):
            prior = (
                declared.default(target.problem.scales)
                if declared.given is None
                else declared.given
            )
            if isinstance(prior, Prior):
                z[:, next(own)] = 0.0 if column is None else np.clip(prior.to_normal(column), -5, 5)
        return z

    @cached_property
    def library(self) -> tuple[Floats, Floats]:
        """Shapes (K, P) that span the prior, and their folded curves (K, bins).

        A family states the prior of each shape that is free; the others are 0.
        """
        declared = self.profile.parameters[len(Profile().parameters) :]
        # A Kronecker sequence, which starts at the medians.
        steps = np.sqrt([2, 3, 5, 7, 11, 13])[: len(declared)]
        scores = ndtri(0.03 + 0.94 * ((0.5 + np.outer(range(self.templates), steps)) % 1))
        shapes = np.empty(scores.shape)
        for column, each in enumerate(declared):
            prior = each.given
            shapes[:, column] = (
                prior.from_normal(scores[:, column]) if isinstance(prior, Prior) else 0
            )
            if each.name == "secondary":  # The deeper minimum is to fall at phase 0.
                shapes[:, column] = np.minimum(
                    shapes[:, column], 0.0 if self.is_eccentric else 0.92
                )
        curves = np.tile(np.arange(self.bins) / self.bins, (self.templates, 1))
        self.profile.form(curves, shapes)
        if self.is_brief:  # Bins of zero cost nothing.
            curves -= np.median(curves, axis=1, keepdims=True)
            curves[np.abs(curves) < 0.08] = 0
        return shapes, curves.astype(np.float32)


FAMILIES = (
    Family(
        "RR Lyrae",
        "wave",
        Pulsation(rise=LogNormal(0.14, 0.3), concavity=LogNormal(1.6, 0.35)),
        ((0.1, 0.57, 0.15),),
        (1, 2, 4),
        5,
        48,
        _PULSATION_COLOUR,
    ),
    Family(
        "fundamental pulsation",
        "wave",
        Pulsation(rise=Uniform(0.08, 0.38), concavity=LogNormal(0.7, 0.7)),
        ((0.03, 4.0, 0.9), (0.015, 0.08, 0.6), (0.02, 2.0, 3.0)),
        (1, 2),
        5,
        48,
        _PULSATION_COLOUR,
    ),
    Family(
        "overtone pulsation",
        "wave",
        Pulsation(rise=Uniform(0.27, 0.49), concavity=Normal(0.05, 0.15)),
        ((0.04, 0.33, 0.16), (0.02, 2.0, 0.7), (0.01, 0.07, 0.5)),
        (1,),
        3,
        32,
        _PULSATION_COLOUR,
    ),
    Family(
        "contact binary",
        "eclipse",
        Eclipses(
            width=LogNormal(0.072, 0.2),
            flatness=Uniform(0.0, 0.3),
            secondary=Normal(0.9, 0.11),
            ellipsoidal=Uniform(0.35, 0.9),
            asymmetry=Normal(0.0, 0.03),
        ),
        ((0.1, 0.36, 0.25), (0.05, 0.65, 0.5), (0.003, 4.0, 1.3)),
        (2, 4),
        4,
        32,
    ),
    Family(
        "detached binary",
        "eclipse",
        Eclipses(
            amplitude=LogNormal(4.5, 0.8),
            width=LogNormal(0.035, 0.7),
            flatness=Uniform(0.0, 0.3),
            secondary=Uniform(0.0, 1.05),
            ellipsoidal=Uniform(0.0, 0.6),
            asymmetry=Normal(0.0, 0.03),
        ),
        ((0.05, 1.0, 1.0), (0.005, 20.0, 2.0)),
        (2, 4, 8, 16),
        10,
        64,
    ),
    Family(
        "Algol",
        "eclipse",
        Eclipses(
            amplitude=LogNormal(6.0, 0.8),
            width=LogNormal(0.035, 0.5),
            flatness=Uniform(0.0, 0.3),
            secondary=HalfNormal(0.12),
            ellipsoidal=LogNormal(0.05, 0.8),
        ),
        ((0.025, 2.0, 1.0),),
        (8, 16),
        4,
        96,
    ),
    Family(
        "wide binary",
        "eclipse",
        Eclipses(
            amplitude=LogNormal(10.0, 1.0),
            width=LogNormal(0.012, 0.7),
            flatness=Uniform(0.0, 0.3),
            secondary=Uniform(0.0, 1.05),
            displacement=Normal(0.0, 0.1),
        ),
        ((0.03, 6.0, 1.3), (0.003, 100.0, 1.5)),
        (16, 32),
        5,
        192,
    ),
    Family(
        "transit",
        "eclipse",
        Eclipses(
            amplitude=LogNormal(5.0, 1.0), width=LogNormal(0.02, 0.8), flatness=Uniform(0.3, 1.0)
        ),
        ((0.015, 5.0, 1.3), (0.01, 3.0, 3.0)),
        (8, 16, 32),
        5,
        192,
    ),
    Family(
        "repeating flare",
        "flare",
        Eruption(
            amplitude=LogNormal(4.0, 0.8),
            width=LogNormal(0.05, 0.7),
            rise=LogNormal(0.5, 0.7),
            tail=HalfNormal(0.8),
        ),
        ((0.04, 10.0, 3.5),),
        (2, 4, 8, 16),
        8,
        64,
    ),
)


def coherent_mass(periods: tuple[float, float]) -> float:
    """The prior of all the coherent shapes within a range, which normalises each one's."""
    return WAVE_DENSITY * np.log(periods[1] / periods[0]) + sum(
        family.mass(periods) for family in FAMILIES
    )
