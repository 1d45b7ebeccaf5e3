"""Posterior samples and their summaries."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from multiband_gp import summaries
from multiband_gp.arrays import Floats
from multiband_gp.extras import require
from multiband_gp.inference.inferred import Inferred
from multiband_gp.inference.modes import find_modes
from multiband_gp.inference.proposal import first_proposal
from multiband_gp.inference.sampling import normalised, resample, sample
from multiband_gp.inference.surrogates import surrogate
from multiband_gp.model import Marginal
from multiband_gp.printing import Table
from multiband_gp.results import ONE_SIGMA, Canvas, Check, Measurement, plain
from multiband_gp.seeds import stream
from multiband_gp.solvers import serial_blas

if TYPE_CHECKING:
    import pandas as pd

N_SAMPLES = 2_000
_NULL_TOLERANCE = 0.15
_ONE_MODE = 0.9
_FAR_IN_PRIOR = 2.8  # In the prior's normal coordinates: beyond its last quarter of a percent.


class Posterior(Inferred, Mapping[str, Floats]):
    """Equally weighted samples in natural units: ``posterior["period"]`` is an array.

    They are resampled from the weighted points ``z`` (S, d) of the ``Marginal`` ``target``.
    """

    def __init__(self, target: Marginal, z: Floats, log_weights: Floats, seed: int = 0) -> None:
        weights = normalised(log_weights)
        used = weights > 1e-9
        self.target, self.problem, self.seed = target, target.problem, seed
        self.z, self.weights = z[used], weights[used] / weights[used].sum()
        self._latest: Floats | None = None

    @property
    def posterior(self) -> Posterior:
        return self

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.problem.parameters

    @cached_property
    def _chosen(self) -> Floats:
        return self.z[resample(self.weights, N_SAMPLES, np.random.default_rng(self.seed))]

    def scores(self, count: int) -> Floats:
        """The first ``count`` samples as points of ``target``."""
        return self._chosen[np.arange(count) % N_SAMPLES]

    @cached_property
    def weighted_rows(self) -> tuple[Floats, Floats]:
        """Every point in natural units (S, P), with its linear parameters at their prior means."""
        return self.target.natural(self.z), self.weights

    def weighted(self, name: str) -> tuple[Floats, Floats]:
        """All the values of a parameter and their weights: the most precise form."""
        if name not in self.target.names:
            return self[name], np.full(N_SAMPLES, 1 / N_SAMPLES)
        return self.weighted_rows[0][:, self.parameters.index(name)], self.weights

    def draws(self, count: int, *, linear: bool = True) -> Floats:
        """(count, P) samples; quicker than ``samples`` for a few, the more without ``linear``."""
        if not linear:
            return self.target.natural(self.scores(count))
        if self._latest is None or len(self._latest) != count:
            self._latest = self.target.complete(
                self.scores(count), np.random.default_rng(self.seed)
            )
        return self._latest.copy()

    @cached_property
    def samples(self) -> Floats:
        """(2000, P). Offsets and wave coefficients are drawn on first use, given the rest."""
        return self.draws(N_SAMPLES)

    @cached_property
    def _without_linear(self) -> Floats:
        return self.target.natural(self._chosen)

    @cached_property
    def B(self) -> Floats:
        """(2000, terms, bands, bands)."""
        return self.problem.B(self._without_linear)

    def interval(self, name: str, level: float = ONE_SIGMA) -> Measurement:
        """The median and the central interval of a parameter; ``.modes`` lists separate peaks."""
        return Measurement.of(*self.weighted(name), level)

    @cached_property
    def labels(self) -> dict[str, summaries.Label]:
        """What each parameter is, in words, and its unit."""
        return summaries.labels(self.problem)

    def without_periodic_part(self) -> Posterior:
        """The posterior of the model's null, with a surrogate for any kernel that is slow."""
        null = summaries.without_periodic_part(self.problem).bind(self.problem.lc)
        target, random = surrogate(exact := Marginal(null)) or exact, stream(self.seed, "null")
        if not target.dimension:
            return Posterior(target, np.empty((1, 0)), np.zeros(1), self.seed)
        with serial_blas():
            proposal = first_proposal(target, find_modes(target, random))
            found = sample(target, proposal, random, _NULL_TOLERANCE)
        return Posterior(target, found.z, found.log_weights, self.seed)

    def __getitem__(self, name: str) -> Floats:
        if name not in self.parameters:
            raise KeyError(f"{name!r} is not one of {', '.join(self.parameters)}")
        samples = self._without_linear if name in self.target.names else self.samples
        return samples[:, self.parameters.index(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self.parameters)

    def __len__(self) -> int:
        return len(self.parameters)

    def to_pandas(self) -> pd.DataFrame:
        """``samples``, with a column for each parameter."""
        import pandas as pd

        return pd.DataFrame(self.samples, columns=list(self.parameters), copy=True)

    def to_arviz(self) -> Any:
        """``samples`` as ArviZ's InferenceData; W[g], W[r] and so on become one variable.

        They form one chain, in random order. They are resampled, so ArviZ's convergence
        diagnostics do not apply; the attribute ``effective_sample_size`` is the one to read.
        """
        arviz = require("arviz")

        groups: dict[str, dict[str, Floats]] = {}
        for name, column in zip(self.parameters, self.samples.T, strict=True):
            stem, _, label = name.partition("[")
            groups.setdefault(stem, {})[label[:-1]] = column
        arrays = {stem: np.stack(list(group.values()), -1)[None] for stem, group in groups.items()}
        labelled = [stem for stem, group in groups.items() if "" not in group]
        return arviz.from_dict(
            {stem: array if stem in labelled else array[..., 0] for stem, array in arrays.items()},
            coords={f"{stem}_entry": list(groups[stem]) for stem in labelled},
            dims={stem: [f"{stem}_entry"] for stem in labelled},
            posterior_attrs={"effective_sample_size": float(1 / np.sum(self.weights**2))},
        )

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        """Whether the period has rival modes, and whether the data strain against a prior."""
        checks = []
        if self._period is not None:
            share = self._period.modes[0].probability
            message = f"The period's heaviest mode holds {share:.0%} of its probability."
            checks.append(Check("one period", share >= _ONE_MODE, message))
        pulls = zip(self.target.names, np.abs(self.weights @ self.z), strict=True)
        strained = [n for n, pull in pulls if pull > _FAR_IN_PRIOR and self.labels[n].is_physical]
        message = f"The data pull {', '.join(strained)} to the edge of the prior; try a wider one."
        within = "Every parameter lies well within its prior."
        return (*checks, Check("priors", not strained, message if strained else within))

    def plot(self, ax: Canvas | None = None, **options: Any) -> Canvas:
        """A corner plot; the options are those of ``plots.corner``."""
        from multiband_gp import plots

        return plots.corner(self, ax=ax, **options)

    def _listed(self) -> list[str]:
        """The sampled parameters, with the rows of each W in the order of the bands."""
        bands, names = self.problem.lc.bands, list(self.target.names)
        for term in self.problem.terms:
            if (columns := term.W_slot.columns) is not None:
                order = np.argsort(term.entries[1] * len(bands) + term.entries[0])
                own = self.parameters[columns]
                first = names.index(own[0])
                names[first : first + len(own)] = [own[place] for place in order]
        return names

    def to_dict(self) -> dict[str, Any]:
        """Each sampled parameter's interval and modes, and the physical numbers."""
        intervals = {name: self.interval(name) for name in self._listed()}
        parameters = {
            name: plain(each) | {"modes": each.modes, "meaning": str(self.labels[name])}
            for name, each in intervals.items()
        }
        return plain({"parameters": parameters, **self.physical_numbers(), "checks": self.checks})

    def table(self, *, priors: bool = False) -> Table:
        """Offsets and wave coefficients are left out, since they are integrated over."""
        title, names = "Posterior medians with 68% intervals", self._listed()
        shown = {name: str(self.interval(name)) for name in names}
        if not priors:
            return Table(title, [(name, shown[name], str(self.labels[name])) for name in names])
        prior = summaries.prior_descriptions(self.problem)
        rows = [(str(self.labels[name]), shown[name], prior[name]) for name in names]
        return Table(title, rows, ("parameter", "posterior", "prior"))
