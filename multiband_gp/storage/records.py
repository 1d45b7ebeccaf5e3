"""The fields of the classes that are not plain dataclasses, and how each is rebuilt from them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.inference import Comparison, Posterior
from multiband_gp.kernels import Foreign, as_tensors, is_gpflow, leaves, translate
from multiband_gp.model import Marginal, Model, Problem
from multiband_gp.priors import JointPrior, Prior
from multiband_gp.signals import Function
from multiband_gp.storage import fingerprints

Fields = dict[str, Any]
# Where a GPflow kernel is sampled, to know it again.
_DATES = np.append(0.0, np.geomspace(0.01, 1e5, 15))[:, None]


def _of_problem(problem: Problem) -> Fields:
    return {
        "model": problem.model,
        "lc": problem.lc,
        "parameters": list(problem.parameters),
        "priors": [block.prior for block in problem.layout.blocks],
        "is_approximate": problem.is_approximate,
        "fingerprint": fingerprints.pack(fingerprints.of_problem(problem)),
    }


def _problem(
    model: Model,
    lc: LightCurve,
    parameters: list[str],
    priors: list[Prior | JointPrior],
    is_approximate: bool = False,
    fingerprint: Floats | None = None,
) -> Problem:
    """The stored priors stand, even where the defaults have changed since."""
    problem = model.bind(lc)
    if list(problem.parameters) != parameters:
        raise InputError(
            f"it holds {', '.join(parameters)}, but its model has {', '.join(problem.parameters)}."
        )
    problem = problem.with_priors(priors)
    if fingerprint is not None:
        fingerprints.verify(fingerprint, fingerprints.of_problem(problem), f"a part of {model}")
    return problem.approximated() if is_approximate else problem


def _of_posterior(posterior: Posterior) -> Fields:
    return {name: getattr(posterior, name) for name in ("problem", "z", "weights", "seed")}


def _posterior(problem: Problem, z: Floats, weights: Floats, seed: int) -> Posterior:
    posterior = Posterior(Marginal(problem), z, np.log(weights), seed)
    posterior.z, posterior.weights = z, weights  # To the last bit.
    return posterior


def _of_comparison(comparison: Comparison) -> Fields:
    evidences = {method: dict(comparison.by(method)) for method in comparison.methods}
    return {"evidences": evidences, "checks": comparison.added_checks}


def _of_function(signal: Function) -> Fields:
    return {
        "function": signal.function,
        "nuisance": signal.nuisance,
        "per_band": [declared.name for declared in signal.parameters if declared.per_band],
        "parameters": {declared.name: declared.given for declared in signal.parameters},
        "fingerprint": fingerprints.pack(fingerprints.of_function(signal)),
    }


def _function(
    function: Callable[..., Floats],
    per_band: list[str],
    parameters: Fields,
    nuisance: bool = False,
    fingerprint: Floats | None = None,
) -> Function:
    signal = Function(function, per_band=per_band, nuisance=nuisance, **parameters)
    if fingerprint is not None:
        fingerprints.verify(fingerprint, fingerprints.of_function(signal), function.__name__)
    return signal


def _sampled(kernel: Foreign, values: Floats) -> Floats:
    return kernel.at(as_tensors(values)).K(*as_tensors([_DATES])).numpy()


def _of_foreign(kernel: Foreign) -> Fields:
    """Its code is the user's, so only enough is stored to check the kernel given to ``load``."""
    names = [declared.name for declared in kernel.parameters]
    sample = _sampled(kernel, kernel.start)
    return {"name": str(kernel), "parameters": names, "values": kernel.start, "sample": sample}


def _foreign(
    own: Sequence[object], name: str, parameters: list[str], values: Floats, sample: Floats
) -> Foreign:
    """The part of one of the user's GPflow kernels that matches the stored one."""
    for kernel in filter(is_gpflow, own):
        for leaf in leaves(translate(kernel).kernel):
            if not isinstance(leaf, Foreign) or str(leaf) != name:
                continue
            names = [declared.name for declared in leaf.parameters]
            if names == parameters and np.allclose(_sampled(leaf, values), sample, 1e-6, 1e-300):
                return leaf
    raise InputError(
        f"its model has {name}, which is code and so is not stored; pass that kernel, with the "
        "same fixed parameters, as load(path, own=[kernel])."
    )


DESCRIBERS: dict[type, Callable[[Any], Fields]] = {
    LightCurve: LightCurve.to_record,
    Problem: _of_problem,
    Posterior: _of_posterior,
    Comparison: _of_comparison,
    Foreign: _of_foreign,
    Function: _of_function,
}


def builders(own: Sequence[object]) -> dict[str, Callable[..., object]]:
    return {
        "LightCurve": lambda **record: LightCurve.from_record(record),
        "Problem": _problem,
        "Posterior": _posterior,
        "Comparison": Comparison,
        "Foreign": partial(_foreign, own),
        "Function": _function,
    }
