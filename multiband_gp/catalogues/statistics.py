"""What many objects' false-alarm probabilities say together."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from multiband_gp.arrays import Floats
from multiband_gp.catalogues.engine import OK
from multiband_gp.errors import require_count
from multiband_gp.inference import after_trials
from multiband_gp.periodicity import CANDIDATE_BELOW, verdict_for
from multiband_gp.printing import Table
from multiband_gp.results import Canvas, Check, Result

DISCOVERY_BELOW = 0.05
VERDICTS = ("periodic", "candidate", "no evidence")
_FIRST = "object", "status", "verdict"


def q_values(probability: ArrayLike, trials: int | None = None) -> Floats:
    """Benjamini & Hochberg's least false-discovery rate at which each object is a discovery.

    ``trials`` counts objects that were searched but are not listed, too.
    """
    from scipy.stats import false_discovery_control

    listed = np.asarray(probability, float)
    if not len(listed):
        return listed
    # The unlisted count as having a probability of 1.
    return np.minimum(false_discovery_control(listed) * max((trials or 0) / len(listed), 1), 1)


def add_q_values(table: pd.DataFrame, trials: int | None = None) -> pd.DataFrame:
    """The rows of every partition, best first, with what depends on how many were searched.

    It adds ``verdict``, ``false_alarm_after_trials``, ``q_value`` and ``discovery``. Give
    ``trials`` if more objects were searched than are listed.
    """
    require_count("trials", 1 if trials is None else trials, 1)
    # Parquet and LSDB give Arrow's types, in which a missing number is not NaN.
    numbers = dict.fromkeys(["false_alarm_probability", "ln_bayes_factor", "cycles"], "float64")
    table = table.astype(numbers).sort_values(
        ["false_alarm_probability", "ln_bayes_factor"], ascending=[True, False], kind="stable"
    )
    searched = table[table["false_alarm_probability"].notna()]
    trials = max(trials or 0, len(searched))
    single = searched["false_alarm_probability"].to_numpy()
    corrected, q = after_trials(single, trials), q_values(single, trials)
    other = searched.reindex(columns=["has_other_cause"]).astype("boolean").fillna(False).iloc[:, 0]
    ln_b, cycles = searched["ln_bayes_factor"], searched["cycles"]
    cases = zip(ln_b, single, corrected, cycles, other, strict=True)
    columns = {
        "false_alarm_after_trials": corrected,
        "q_value": q,
        "verdict": pd.array([verdict_for(*case) for case in cases], "string"),
    }
    added = pd.DataFrame(columns).reindex(range(len(table)))
    table = table.assign(**{name: column.array for name, column in added.items()})
    is_candidate = table["false_alarm_probability"] < CANDIDATE_BELOW
    table["discovery"] = is_candidate & (table["q_value"] < DISCOVERY_BELOW)
    first = [name for name in _FIRST if name in table]
    table = table[[*first, *table.columns.drop(first)]]
    # A named index, such as LSDB's, says something about each row.
    table = table if table.index.name else table.reset_index(drop=True)
    table.attrs["trials"] = trials
    return table


def candidates(table: pd.DataFrame) -> pd.DataFrame:
    """The rows whose verdict is candidate or periodic."""
    return table[table["verdict"].isin(VERDICTS[:2])]


def failures(table: pd.DataFrame) -> tuple[Check, ...]:
    """A caution, if any row is not ok."""
    failed = table["status"][table["status"] != OK]
    if not len(failed):
        return ()
    message = f"{len(failed):,} failed; see status. For example: {failed.mode()[0]}"
    return (Check("failures", False, message),)


@dataclass(frozen=True, repr=False, eq=False)
class Summary(Result):
    """A survey's table in a few lines."""

    results: pd.DataFrame
    top: int = 10

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        return failures(self.results)

    def plot(self, ax: Canvas | None = None) -> Canvas:
        from multiband_gp.plots.survey import summary

        return summary(self.results, ax)

    def to_dict(self) -> dict[str, Any]:
        table = self.results
        searched = int(table["search"].notna().sum())
        return {
            "objects": int(table["object"].notna().sum()),
            "searched": searched,
            "calibrated": int(table["false_alarm_probability_error"].notna().sum()),
            "failed": int((table["status"] != OK).sum()),
            **{v.replace(" ", "_"): int((table["verdict"] == v).sum()) for v in VERDICTS},
            "expected_by_chance": CANDIDATE_BELOW * searched,
            "discoveries": int(table["discovery"].sum()),
        }

    def table(self) -> Table:
        count, best = self.to_dict(), candidates(self.results).head(self.top)
        rows = [
            (
                str(row.object),
                f"{row.period:.6g}",
                "" if pd.isna(row.shape) else row.shape,
                f"{row.ln_bayes_factor:.1f}",
                "<" * (row.false_alarm_kind == "bound") + f"{row.false_alarm_probability:.2g}",
                f"{row.q_value:.2g}",
                row.verdict,
            )
            for row in best.itertuples()
        ]
        notes = [
            f"{count['searched']:,} were searched; {count['calibrated']:,} of them came near "
            "enough to a candidate to be calibrated.",
            f"Noise alone would give up to {count['expected_by_chance']:.3g} candidates. "
            f"Discoveries, with a q-value below {DISCOVERY_BELOW:g}: {count['discoveries']:,}.",
        ]
        title = (
            f"Survey of {count['objects']:,} objects: {count['periodic']:,} periodic, "
            f"{count['candidate']:,} candidate, {count['no_evidence']:,} with no evidence"
        )
        header = "object", "period (d)", "shape", "ln B", "false alarm", "q-value", "verdict"
        return Table(title, rows, header if rows else (), notes)
