"""Posterior samples and their summaries."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.extras import require
from multiband_gp.inference.sampling import normalised, resample
from multiband_gp.model import Marginal
from multiband_gp.printing import Printable, Table
from multiband_gp.results import Interval

if TYPE_CHECKING:
    import pandas as pd

N_SAMPLES = 2_000


class Posterior(Printable, Mapping[str, Floats]):
    """Equally weighted samples in natural units: ``posterior["period"]`` is an array.

    They are resampled from the weighted points ``z`` (S, d) of the ``Marginal`` ``target``.
    """

    def __init__(self, target: Marginal, z: Floats, log_weights: Floats, seed: int = 0) -> None:
        weights = normalised(log_weights)
        used = weights > 1e-9
        self.target, self.problem, self.seed = target, target.problem, seed
        self.z, self.weights = z[used], weights[used] / weights[used].sum()

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.problem.parameters

    @cached_property
    def _chosen(self) -> Floats:
        return self.z[resample(self.weights, N_SAMPLES, np.random.default_rng(self.seed))]

    def scores(self, count: int) -> Floats:
        """The first ``count`` samples as points of ``target``."""
        return self._chosen[:count]

    @cached_property
    def _natural(self) -> Floats:
        return self.target.natural(self.z)

    def weighted(self, name: str) -> tuple[Floats, Floats]:
        """All the values of a parameter and their weights: the most precise form."""
        if name not in self.target.names:
            return self[name], np.full(N_SAMPLES, 1 / N_SAMPLES)
        return self._natural[:, self.parameters.index(name)], self.weights

    def draws(self, count: int) -> Floats:
        """(count, P) samples; quicker than ``samples`` for a few."""
        return self.target.complete(self.scores(count), np.random.default_rng(self.seed))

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

    def interval(self, name: str) -> Interval:
        return Interval.of(*self.weighted(name))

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

    def plot(self, **options: Any) -> Any:
        """A corner plot; the options are those of ``plots.corner``."""
        from multiband_gp import plots

        return plots.corner(self, **options)

    def table(self) -> Table:
        rows = [(name, str(self.interval(name))) for name in self.parameters]
        return Table("Posterior medians with 68% intervals", rows)
