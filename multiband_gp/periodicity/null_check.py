"""Whether a null is good enough to support a discovery, and ``compare`` with that check."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from multiband_gp import inference
from multiband_gp.data import LightCurve
from multiband_gp.errors import ConvergenceError, InputError
from multiband_gp.inference import TOLERANCE, Comparison, Evidence, evidence
from multiband_gp.model import Model
from multiband_gp.periodicity.null import MOST_NULL_DEFICIT
from multiband_gp.periodicity.preparation import red_noise
from multiband_gp.progress import Progress
from multiband_gp.results import Check
from multiband_gp.seeds import Seed, resolve_seed, stream

_RED_NOISE_TOLERANCE = 0.2


def compare(
    models: Mapping[str, Model] | Sequence[Model],
    lc: LightCurve,
    *,
    method: str | Sequence[str] = "importance",
    tolerance: float = TOLERANCE,
    seed: Seed = 0,
    progress: Progress = None,
) -> Comparison:
    """The evidence of each model for ``lc``, as a table with the best first.

    ``method`` is one of those of ``evidence``, several of them, or "all"; the first one ranks.
    Where some models have a period and some have none, the best of the latter is checked against
    ``red_noise``.
    """
    seed = resolve_seed(seed)
    found = inference.compare(
        models, lc, method=method, tolerance=tolerance, seed=seed, progress=progress
    )
    return Comparison({each: found.by(each) for each in found.methods}, check_null(found, seed))


def check_null(evidences: Mapping[str, Evidence], seed: Seed = 0) -> tuple[Check, ...]:
    """The best model without a period against ``red_noise``, if another model has a period."""
    ranked = sorted(evidences, key=lambda name: -evidences[name].ln_z)
    periodic = [name for name in ranked if evidences[name].has_periodic_part]
    aperiodic = [name for name in ranked if name not in periodic]
    if not (periodic and aperiodic):
        return ()
    null, lc = evidences[aperiodic[0]], evidences[aperiodic[0]].lc
    # BIC is on a scale of its own; every other method estimates the same ln Z.
    method = "bic" if null.method == "bic" else "importance"
    try:
        red = evidence(
            red_noise(lc),
            lc,
            method=method,
            tolerance=_RED_NOISE_TOLERANCE,
            seed=stream(seed, "red noise"),
        )
    except (InputError, ConvergenceError) as reason:
        return (Check("null", False, f"The null could not be checked against red noise. {reason}"),)
    deficit = red.ln_z - null.ln_z
    message = (
        f"The best model without a period, {aperiodic[0]}, is {abs(deficit):.1f} "
        f"{'behind' if deficit > 0 else 'ahead of'} the search's red noise (mgp.red_noise) in ln Z"
    )
    if deficit <= MOST_NULL_DEFICIT:
        return (Check("null", True, f"{message}."),)
    ln_bayes_factor = evidences[periodic[0]].ln_z - red.ln_z
    message += (
        f", so beating it cannot support a discovery. Against that red noise, {periodic[0]} has "
        f"ln B = {ln_bayes_factor:.1f}."
    )
    return (Check("null", False, message),)
