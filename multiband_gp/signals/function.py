"""A signal from a plain function."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from inspect import signature

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.priors import Given, Parameter, Role
from multiband_gp.signals.base import Epochs, Signal


@dataclass(frozen=True, init=False)
class Function(Signal):
    """``function(t, **parameters)``, where t is in days from the middle of the light curve.

    Each parameter is a number or a prior. The function gets t as (N,) and each parameter as a
    column (S, 1), so ordinary NumPy arithmetic runs S parameter vectors at once. Those named in
    ``per_band`` have a value for each band, and come as (S, N). The one named ``period`` is
    searched over all its modes.
    """

    function: Callable[..., ArrayLike]
    declared: tuple[Parameter, ...]

    def __init__(
        self,
        function: Callable[..., ArrayLike],
        /,
        *,
        per_band: str | Iterable[str] = (),
        nuisance: bool = False,
        **parameters: Given,
    ) -> None:
        names = [per_band] if isinstance(per_band, str) else list(per_band)
        if strange := [name for name in names if name not in parameters]:
            raise InputError(f"per_band names {strange[0]!r}, which is not a parameter.")
        if empty := [name for name, given in parameters.items() if given is None]:
            raise InputError(
                f"Function has no default priors; give {empty[0]} a number or a prior."
            )
        try:
            signature(function).bind(None, **parameters)
        except TypeError as error:
            raise InputError(f"The parameters do not fit the function: {error}.") from None
        declared = tuple(
            Parameter(
                name,
                given,
                float,  # type: ignore[arg-type]  # Never asked for: every parameter is given.
                low=0.0 if name == "period" else -np.inf,
                per_band=name in names,
                role=Role.PERIOD if name == "period" and name not in names else Role.SHAPE,
            )
            for name, given in parameters.items()
        )
        object.__setattr__(self, "function", function)
        object.__setattr__(self, "declared", declared)
        object.__setattr__(self, "nuisance", nuisance)
        self.__post_init__()

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.declared

    def mean(self, epochs: Epochs, /, *values: Floats) -> Floats:
        arguments = {
            declared.name: value[:, epochs.band] if declared.per_band else value
            for declared, value in zip(self.declared, values, strict=True)
        }
        shape = len(values[0]) if values else 1, len(epochs.time)
        return np.broadcast_to(np.asarray(self.function(epochs.time, **arguments), float), shape)

    def __str__(self) -> str:
        given = "".join(f", {declared.name}={declared.given!s}" for declared in self.declared)
        return f"Function({getattr(self.function, '__name__', self.function)}{given})"
