"""What many objects' false-alarm probabilities say together."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from multiband_gp.arrays import Floats
from multiband_gp.catalogues.running import OK
from multiband_gp.inference import after_trials
from multiband_gp.periodicity.calibration import CANDIDATE_BELOW
from multiband_gp.periodicity.result import verdict_for
from multiband_gp.printing import Printable, Table

DISCOVERY_BELOW = 0.05
SCREEN, COHERENT, FULL = "screen", "coherent", "full"
VERDICTS = ("periodic", "candidate", "no evidence")


def q_values(probability: Floats, trials: int | None = None) -> Floats:
    """Benjamini & Hochberg's least false-discovery rate at which each object is a discovery.

    ``trials`` counts objects that were searched but are not listed, too.
    """
    order = np.argsort(probability)
    rates = probability[order] * (trials or len(order)) / np.arange(1, len(order) + 1)
    q = np.empty(len(order))
    q[order] = np.minimum.accumulate(rates[::-1])[::-1]
    return np.minimum(q, 1)


def ranked(table: pd.DataFrame, trials: int | None = None) -> pd.DataFrame:
    """With the corrections for the number of objects and the verdicts, best first."""
    searched = table[table["false_alarm_probability"].notna()]
    trials = max(trials or 0, len(searched))
    single = searched["false_alarm_probability"].to_numpy()
    corrected, q = after_trials(single, trials), q_values(single, trials)
    cases = zip(searched["ln_bayes_factor"], single, corrected, searched["cycles"], strict=True)
    columns = {
        "false_alarm_after_trials": corrected,
        "q_value": q,
        "verdict": pd.array([verdict_for(*case) for case in cases], "string"),
    }
    table = table.join(pd.DataFrame(columns, searched.index))
    is_candidate = table["false_alarm_probability"] < CANDIDATE_BELOW
    table["discovery"] = is_candidate & (table["q_value"] < DISCOVERY_BELOW)
    table = table.sort_values(
        ["false_alarm_probability", "ln_bayes_factor"],
        ascending=[True, False],
        kind="stable",
        ignore_index=True,
    )
    table.attrs["trials"] = trials
    return table


@dataclass(frozen=True, repr=False)
class Summary(Printable):
    """A survey's table in a few lines."""

    results: pd.DataFrame
    top: int = 10

    def to_dict(self) -> dict[str, float]:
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
        count, table = self.to_dict(), self.results
        best = table[table["verdict"].isin(VERDICTS[:2])].head(self.top)
        rows = [
            (
                str(row.object),
                f"{row.period:.6g}",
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
        if count["failed"]:
            failed = table["status"][table["status"] != OK]
            notes.append(f"{len(failed):,} failed; see status. For example: {failed.mode()[0]}")
        title = (
            f"Survey of {count['objects']:,} objects: {count['periodic']:,} periodic, "
            f"{count['candidate']:,} candidate, {count['no_evidence']:,} with no evidence"
        )
        header = "object", "period (d)", "ln B", "false alarm", "q-value", "verdict"
        return Table(title, rows, header if rows else (), notes)
