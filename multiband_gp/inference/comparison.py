"""Models side by side: Bayes factors, probabilities, and what each says about the bands."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from multiband_gp import summaries
from multiband_gp.arrays import Floats
from multiband_gp.inference.result import CAVEATS, Evidence
from multiband_gp.inference.sampling import normalised
from multiband_gp.printing import Table
from multiband_gp.results import Canvas, Check, Result, plain

if TYPE_CHECKING:
    import pandas as pd

DECIBELS_PER_LN = 10 / np.log(10)
_MOST_PRINTED_EIGENVALUES = 6
_B_DRAWS = 500
_DECISIVE = 1.0  # The least ln B, beyond twice its error, that tells two models apart.


class Comparison(Result, Mapping[str, Evidence]):
    """Each model's ``Evidence`` by name, best first, under the first of ``methods``."""

    def __init__(
        self, evidences: Mapping[str, Mapping[str, Evidence]], checks: tuple[Check, ...] = ()
    ) -> None:
        """``evidences`` is by method, then by model. ``checks`` join the comparison's own."""
        self.added_checks = tuple(checks)
        self.methods = tuple(evidences)
        self._all = {method: dict(found) for method, found in evidences.items()}
        self._covariances: dict[str, Floats] = {}
        first = self._all[self.methods[0]]
        self._ranked = dict(sorted(first.items(), key=lambda item: -item[1].ln_z))

    @cached_property
    def ranks(self) -> dict[int, str]:
        """For a comparison of ranks, each model's name by its rank, in order; otherwise empty."""
        found = [re.fullmatch(r"rank (\d+)", str(name)) for name in self]
        numbered = sorted((int(match[1]), match[0]) for match in found if match)
        return dict(numbered) if len(numbered) == len(found) else {}

    def __getitem__(self, name: str) -> Evidence:
        if name == "full" and self.ranks:
            name = f"rank {len(self[self.best].lc.bands)}"
        if name not in self._ranked:
            raise KeyError(f"{name!r} is not one of {', '.join(map(repr, self))}")
        return self._ranked[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._ranked)

    def __len__(self) -> int:
        return len(self._ranked)

    def by(self, method: str) -> Comparison:
        """The same models, ranked by another of ``methods``."""
        if method not in self._all:
            raise KeyError(f"{method!r} is not one of {', '.join(self.methods)}")
        return Comparison({method: self._all[method], **self._all}, self.added_checks)

    @property
    def best(self) -> str:
        return next(iter(self))

    def ln_bayes_factor(self, name: str, against: str | None = None) -> float:
        """ln Z of ``name`` less that of ``against``, which defaults to the best."""
        return self[name].ln_z - self[self.best if against is None else against].ln_z

    def ln_bayes_factor_error(self, name: str, against: str | None = None) -> float | None:
        """The Monte Carlo error of ``ln_bayes_factor``; None for an approximation."""
        against = self.best if against is None else against
        first, second = self[name].ln_z_error, self[against].ln_z_error
        if first is None or second is None:
            return None
        return 0.0 if self[name] is self[against] else float(np.hypot(first, second))

    def decibels(self, name: str, against: str | None = None) -> float:
        """The Bayes factor as 10 log₁₀."""
        return float(DECIBELS_PER_LN * self.ln_bayes_factor(name, against))

    @property
    def probabilities(self) -> dict[str, float]:
        """Each model's posterior probability, if they were equally likely beforehand."""
        shares = normalised(np.array([evidence.ln_z for evidence in self.values()]))
        return dict(zip(self, shares.tolist(), strict=True))

    def B(self, name: str) -> Floats:
        """(draws, terms, bands, bands): each ICM's B times its k(0); rows follow ``lc.bands``."""
        if name not in self._covariances:
            rows = self[name].parameter_draws(_B_DRAWS, linear=False)
            self._covariances[name] = summaries.band_covariances(self[name].problem, rows)
        return self._covariances[name]

    def correlation(self, name: str) -> Floats:
        """(terms, bands, bands): the posterior median of the bands' correlation in each ICM."""
        return np.median(summaries.correlation(self.B(name)), axis=0)

    def eigenvalues(self, name: str) -> Floats:
        """(terms, bands): the posterior medians of each B's eigenvalues, largest first."""
        return np.median(summaries.eigenvalues(self.B(name)), axis=0)

    def _numbers(self, name: str) -> dict[str, Any]:
        return {
            "ln_z": self[name].ln_z,
            "ln_z_error": self[name].ln_z_error,
            "ln_bayes_factor": self.ln_bayes_factor(name),
            "ln_bayes_factor_error": self.ln_bayes_factor_error(name),
            "decibels": self.decibels(name),
            "probability": self.probabilities[name],
            "n_parameters": self[name].posterior.problem.n_identified,
        }

    def to_dict(self) -> dict[str, Any]:
        """Everything by model, best first, in types that JSON can hold."""
        record = {
            name: {
                **self._numbers(name),
                "methods": {
                    method: {"ln_z": found[name].ln_z, "ln_z_error": found[name].ln_z_error}
                    for method, found in self._all.items()
                },
                "correlation": self.correlation(name),
                "eigenvalues": self.eigenvalues(name),
                "checks": self[name].checks,
            }
            for name in self
        }
        return plain(record)

    def to_pandas(self) -> pd.DataFrame:
        """A row for each model; the other methods add ``ln_z_laplace`` and so on."""
        import pandas as pd

        rows = [self._numbers(name) for name in self]
        for row, name in zip(rows, self, strict=True):
            for method in self.methods[1:]:
                found = self._all[method][name]
                row |= {f"ln_z_{method}": found.ln_z, f"ln_z_error_{method}": found.ln_z_error}
        frame = pd.DataFrame(rows, pd.Index(list(self), name="model"), dtype=float)
        return frame.astype({"n_parameters": int})

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        """Whether the best model stands clear of the next, and the best model's own checks."""
        checks = list(self.added_checks) + [
            Check("method", False, CAVEATS[each]) for each in self.methods[:1] if each in CAVEATS
        ]
        for rival in list(self)[1:2]:
            lead, error = -self.ln_bayes_factor(rival), self.ln_bayes_factor_error(rival) or 0.0
            clear = lead > _DECISIVE + 2 * error
            message = f"{self.best} leads {rival} by {'' if clear else 'only '}{lead:.1f} in ln Z."
            checks.append(Check("a clear winner", clear, message))
        own = self[self.best].posterior.checks
        return *checks, *(each._replace(message=f"{self.best}: {each.message}") for each in own)

    def plot(self, ax: Canvas | None = None, **options: Any) -> Canvas:
        """``plots.ranks`` for ranks; otherwise, or with its options, ``plots.corner``."""
        from multiband_gp import plots

        if len(self.ranks) > 1 and not options:
            return plots.ranks(self, ax)
        return plots.corner(self, ax=ax, **options)

    def settings(self) -> dict[str, str]:
        return {"methods": ", ".join(self.methods)}

    def paper_tables(self) -> list[Table]:
        """The evidences, then the best model's numbers and priors."""
        best = self[self.best].paper_tables()[1:]
        return [self.table(), *(each._replace(title=f"{self.best}: {each.title}") for each in best)]

    def table(self) -> Table:
        header = ["model", "ln Z", "ln B", "dB", "probability", "parameters", *self.methods[1:]]
        rows = [
            [
                str(name),
                self[name].summary,
                f"{self.ln_bayes_factor(name):.2f}",
                f"{self.decibels(name):.1f}",
                f"{probability:.3g}",
                str(self[name].posterior.problem.n_identified),
                *(self._all[method][name].summary for method in self.methods[1:]),
            ]
            for name, probability in self.probabilities.items()
        ]
        notes = [note for name in self for note in self._about_bands(name)]
        notes += [CAVEATS[method] for method in self.methods[1:] if method in CAVEATS]
        return Table(f"Models by the {self.methods[0]} method, best first", rows, header, notes)

    def _about_bands(self, name: str) -> Iterator[str]:
        correlations = self.correlation(name)
        for index, (matrix, values) in enumerate(
            zip(correlations, self.eigenvalues(name), strict=True)
        ):
            if len(matrix) > 1:
                pairs = matrix[np.triu_indices(len(matrix), 1)]
                ends = dict.fromkeys(f"{end:.2f}" for end in (pairs.min(), pairs.max()))
                listed = [f"{value:.2g}" for value in values[values > 0]]
                if len(listed) > _MOST_PRINTED_EIGENVALUES:
                    listed[_MOST_PRINTED_EIGENVALUES:] = ["…"]
                which = f"{name}, ICM {index + 1}" if len(correlations) > 1 else name
                yield (
                    f"{which}: band correlations {' to '.join(ends)}; "
                    f"eigenvalues of B {', '.join(listed) or 0}"
                )
