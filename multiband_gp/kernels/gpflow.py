"""Translating GPflow kernels: into their twins here, or else into ``Foreign`` ones."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial, reduce
from operator import add, mul
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from multiband_gp import priors
from multiband_gp.errors import InputError
from multiband_gp.kernels import aperiodic, periodic
from multiband_gp.kernels.base import Kernel
from multiband_gp.kernels.foreign import Foreign
from multiband_gp.kernels.tensors import as_tensors, gpflow, probability
from multiband_gp.kernels.terms import Term, Value
from multiband_gp.priors import Parameter, Prior, Role, Scales, Tabulated, parameter


@dataclass(frozen=True)
class Weight(Kernel):
    """The constant ``weight``: the variance of a part of a sum, over that of the first part."""

    weight: Any = parameter(lambda _: priors.LogNormal(1.0, 2.6))

    def covariance(self, tau: Value, xp: ModuleType, /, weight: Value) -> Value:
        return weight * xp.ones_like(tau)

    def terms(self, /, weight: Value) -> list[Term]:
        return [Term((weight,))]


class Translation(NamedTuple):
    """A GPflow kernel is ``variance`` times ``kernel``."""

    kernel: Kernel
    variance: float
    trainable: bool
    """Whether the variance was."""


def is_gpflow(kernel: Any) -> bool:
    return "gpflow" in sys.modules and isinstance(kernel, sys.modules["gpflow"].kernels.Kernel)


def translate(kernel: Any) -> Translation:
    """Only GPflow's own classes have twins, since a subclass may change anything."""
    theirs = gpflow().kernels
    _check_is_of_time(kernel)
    if type(kernel) in (theirs.Sum, theirs.Product) and not _shares_parameters(kernel):
        parts = [translate(part) for part in kernel.kernels]
        return _sum(parts) if type(kernel) is theirs.Sum else _product(parts)
    owner = kernel.base_kernel if type(kernel) is theirs.Periodic else kernel
    variance = getattr(owner, "variance", None)
    if (twin := _twin(kernel)) is None:
        variance = variance if _is_amplitude(kernel, variance) else None
        twin = _foreign(kernel, variance)
    if variance is None:
        return Translation(twin, 1.0, False)
    if getattr(variance, "prior", None) is not None:
        warnings.warn(
            f"The variance of GPflow's {type(kernel).__name__} folds into B, so its prior is not "
            "used; give ICM a prior for W instead.",
            stacklevel=2,
        )
    return Translation(twin, _number(variance), getattr(variance, "trainable", False))


def _product(parts: list[Translation]) -> Translation:
    factors, variances, trainable = zip(*parts, strict=True)
    varying = [factor for factor in factors if factor != Weight(1.0)] or factors[:1]
    return Translation(reduce(mul, varying), reduce(mul, variances), any(trainable))


def _sum(parts: list[Translation]) -> Translation:
    # A part of fixed variance leads if there is one, so that fixed ratios stay fixed.
    first, *others = sorted(parts, key=lambda part: part.trainable)
    weighted = (
        Weight(None if part.trainable else part.variance / first.variance) * part.kernel
        for part in others
    )
    return first._replace(kernel=reduce(add, weighted, first.kernel))


def _twin(kernel: Any) -> Kernel | None:
    theirs, kind = gpflow().kernels, type(kernel)
    by_lengthscale: dict[type, tuple[Callable[[Any], Kernel], float]] = {
        theirs.Matern12: (aperiodic.DRW, 1.0),
        theirs.Exponential: (aperiodic.DRW, 2.0),
        theirs.Matern32: (aperiodic.Matern32, 1.0),
        theirs.Matern52: (aperiodic.Matern52, 1.0),
        theirs.SquaredExponential: (aperiodic.SquaredExponential, 1.0),
        theirs.Cosine: (periodic.Cosine, 1.0),
    }
    if kind in by_lengthscale:
        ours, factor = by_lengthscale[kind]
        return ours(_given(kernel.lengthscales, factor))
    if kind is theirs.RationalQuadratic:
        return aperiodic.RationalQuadratic(_given(kernel.lengthscales), _given(kernel.alpha))
    if kind is theirs.Periodic and type(kernel.base_kernel) is theirs.SquaredExponential:
        return periodic.Periodic(
            _given(kernel.period), _given(kernel.base_kernel.lengthscales, 2.0)
        )
    return Weight(1.0) if kind in (theirs.Constant, theirs.Bias) else None


def _check_is_of_time(kernel: Any) -> None:
    theirs = gpflow().kernels
    for part in (kernel, *kernel.submodules):
        if isinstance(part, theirs.Coregion | theirs.MultioutputKernel):
            raise InputError(
                f"ICM takes a kernel of time alone and couples the bands itself; leave out "
                f"{type(part).__name__}, and give ICM a rank."
            )
        if isinstance(part, theirs.Kernel) and np.arange(99)[part.active_dims][0] != 0:
            raise InputError(f"Time is column 0, not active_dims={part.active_dims}.")


def _shares_parameters(kernel: Any) -> bool:
    """Twins would untie a parameter that two parts share."""
    owned = [id(item) for part in kernel.kernels for item in part.trainable_parameters]
    return len(set(owned)) < len(owned)


def _number(value: Any) -> float:
    if np.size(array := np.asarray(value)) != 1:
        raise InputError(f"Time has one dimension, so a kernel needs one number, not {array}.")
    return float(array.item())


def _given(theirs: Any, factor: float = 1.0) -> float | Prior | None:
    """``factor`` times a GPflow parameter: a number, a prior, or None for our default."""
    value = factor * _number(theirs)
    return _prior(theirs, 0, 0.0, factor) if getattr(theirs, "trainable", False) else value


def _bounds(theirs: Any) -> tuple[float, float]:
    ends = as_tensors(
        np.full(theirs.unconstrained_variable.shape, end) for end in (-np.inf, np.inf)
    )
    images = np.array([theirs.transform.forward(end) for end in ends])
    return (-np.inf, np.inf) if np.isnan(images).any() else (images.min(), images.max())


def _prior(theirs: Any, entry: int, lowest: float, factor: float = 1.0) -> Prior | None:
    """The prior of one entry, from its own or else from the bounds of its transform."""
    low, high = _bounds(theirs)
    low, value = max(low, lowest), float(np.ravel(theirs)[entry])
    if theirs.prior is None:
        if np.isfinite([low, high]).all():
            return (priors.LogUniform if low > 0 else priors.Uniform)(factor * low, factor * high)
        # A lower bound far below the value only guards GPflow's arithmetic.
        return (
            priors.LogUniform(factor * low, factor * 1e3 * value)
            if low > 1e-3 * value > 0
            else None
        )
    if theirs.prior.event_shape.rank:
        raise InputError(f"A kernel's prior must treat each entry alone, unlike {theirs.prior}.")
    constrained = theirs.prior_on == gpflow().base.PriorOn.CONSTRAINED
    exact = _exact_prior(theirs.prior, factor) if constrained else None
    if exact and factor * low <= exact.support[0] and exact.support[1] <= factor * high:
        return exact

    def log_density(scaled: Any) -> Any:
        x = scaled / factor
        (column,) = as_tensors([np.reshape(x, (-1,) + (1,) * theirs.shape.rank)])
        point = column if constrained else theirs.transform.inverse(column)
        density = np.asarray(
            theirs.prior.log_prob(np.asarray(point, theirs.prior.dtype.name)), float
        )
        if not constrained:
            density = density + np.asarray(theirs.transform.inverse_log_det_jacobian(column, 0))
        density = np.broadcast_to(density, (len(x), *theirs.shape)).reshape(len(x), -1)
        return np.where(x < high, density[:, entry], -np.inf)

    with np.errstate(all="ignore"):
        return Tabulated.of(log_density, factor * low, factor * value)


def _exact_prior(theirs: Any, factor: float) -> Prior | None:
    """The same family among our priors, for ``factor`` times the variable."""
    tfd, kind = probability().distributions, type(theirs)
    if theirs.batch_shape.num_elements() != 1:
        return None
    if kind is tfd.Uniform:
        return priors.Uniform(factor * _number(theirs.low), factor * _number(theirs.high))
    if kind is tfd.Normal:
        return priors.Normal(factor * _number(theirs.loc), factor * _number(theirs.scale))
    if kind is tfd.LogNormal:
        return priors.LogNormal(factor * np.exp(_number(theirs.loc)), _number(theirs.scale))
    return priors.HalfNormal(factor * _number(theirs.scale)) if kind is tfd.HalfNormal else None


def _frozen(kernel: Any, unit: Any, value: float = 1.0) -> tuple[Any, dict[int, Any]]:
    """A copy with tensors for parameters, ``unit`` among them set to ``value``; and those by id."""
    tensors = {
        id(theirs): as_tensors(
            [np.full(theirs.shape, value) if theirs is unit else theirs.numpy()]
        )[0]
        for theirs in kernel.parameters
    }
    return deepcopy(kernel, dict(tensors)), tensors


def _is_amplitude(kernel: Any, variance: Any) -> bool:
    """Whether the kernel is simply proportional to this parameter."""
    if not isinstance(variance, gpflow().Parameter) or variance.shape.num_elements() != 1:
        return False
    time = as_tensors([np.geomspace(0.01, 6e4, 12)[:, None]])[0]
    once, thrice = (_frozen(kernel, variance, value)[0].K(time) for value in (1.0, 3.0))
    return bool(np.allclose(3 * once, thrice, rtol=1e-12, atol=0))


def _foreign(kernel: Any, variance: Any) -> Foreign:
    template, tensors = _frozen(kernel, variance)
    named = {
        id(theirs): (path.rpartition(".")[2].partition("[")[0], theirs)
        for path, theirs in gpflow().utilities.parameter_dict(kernel).items()
        if id(theirs) in tensors and theirs.trainable and theirs is not variance
    }
    declared = (
        _declare(name, theirs, entry)
        for name, theirs in named.values()
        for entry in range(theirs.shape.num_elements())
    )
    return Foreign(template, tuple(tensors[key] for key in named), tuple(declared))


def _declare(name: str, theirs: Any, entry: int) -> Parameter:
    """A parameter of unknown meaning gets a broad default prior about its present value."""
    low, high = _bounds(theirs)
    low, value = (0.0 if low >= 0 else -np.inf), float(np.ravel(theirs)[entry])
    given = _prior(theirs, entry, low)
    if low == 0 and name in ("lengthscale", "lengthscales", "timescale"):
        return Parameter(name, given, partial(_default_of, aperiodic.DRW()), role=Role.TIMESCALE)
    if low == 0 and name == "period":
        return Parameter(name, given, partial(_default_of, periodic.Cosine()), role=Role.PERIOD)
    return Parameter(name, given, partial(_broad_prior, name, value, low), low, high)


def _default_of(kernel: Kernel, scales: Scales) -> Any:
    return kernel.parameters[0].default(scales)


def _broad_prior(name: str, value: float, low: float, scales: Scales) -> Prior:
    if name == "locations":
        return priors.Normal(value, scales.span / 4)
    return priors.LogNormal(value, 2.0) if low == 0 else priors.Normal(value, max(abs(value), 1))
