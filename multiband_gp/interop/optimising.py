"""Maximising the likelihood of a MOGPTK model."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.optimisation import LBFGS, Point
from multiband_gp.progress import Advance

if TYPE_CHECKING:
    from collections.abc import Iterable

    from mogptk.gpr import Exact, Parameter
    from torch import Tensor

# Its axes are rough and its steps costly, so it has converged when a round gains little.
_OPTIMISER = LBFGS(round_length=40, ftol=1e-7, flat=1e-5, least_gain=0.02, nearly_flat=np.inf)


def maximise(gpr: Exact, steps: int, advance: Advance) -> tuple[Floats, bool]:
    """The unconstrained parameters that L-BFGS-B reaches in ``steps``, and whether it converged."""
    loss = _Loss(gpr)
    found = _OPTIMISER.descend(loss, loss(_flat(loss.free)), steps, lambda *_: advance(""))
    return found.point.x, found.converged


def assign(gpr: Exact, x: Floats) -> None:
    """Set the unconstrained parameters."""
    import torch

    free = _free(gpr)
    torch.nn.utils.vector_to_parameters(torch.tensor(x, device=free[0].device), free)


def _free(gpr: Exact) -> list[Parameter]:
    return [parameter for parameter in gpr.parameters() if parameter.train]


class _Loss:
    """−ln L as a function of MOGPTK's unconstrained parameters."""

    def __init__(self, gpr: Exact) -> None:
        self.gpr, self.free = gpr, _free(gpr)
        self.smooth = np.ones(len(_flat(self.free)), bool)

    def __call__(self, x: Floats) -> Point:
        assign(self.gpr, x)
        value, gradient = _loss_and_gradient(self.gpr, self.free)
        return Point(x, value, gradient, -value)

    def axes(self, x: Floats) -> Floats:
        assign(self.gpr, x)
        return np.diag(_flat(map(_scale, self.free)))


def _flat(tensors: Iterable[Tensor]) -> Floats:
    return np.concatenate([tensor.detach().cpu().numpy().ravel() for tensor in tensors])


def _scale(parameter: Parameter) -> Tensor:
    """The change of each raw entry that matters about equally to the likelihood."""
    import torch

    value = parameter()
    if parameter.transform is None:
        return torch.full_like(value, 0.01 if parameter._name.endswith("delay") else 0.2)
    (slope,) = torch.autograd.grad(value.sum(), parameter)
    wanted = value.clamp(max=0.1) if parameter._name.endswith("mean") else value
    if parameter._name.endswith(("weight", "amplitude")):
        wanted = 0.3 * wanted
    return (wanted / slope.clamp(min=1e-300)).clamp(max=1e6)


def _loss_and_gradient(gpr: Exact, free: list[Parameter]) -> tuple[float, Floats]:
    """−ln L and its gradient. Only the kernel is differentiated; the factorisation is by hand.

    MOGPTK's own loss also draws a figure whenever a factorisation fails.
    """
    import torch

    noise = gpr.likelihood.scale().square()[gpr.X[:, 0].long()] + gpr.data_variance.diagonal()
    K, residual = gpr.kernel.K(gpr.X), gpr.y - gpr.mean(gpr.X).reshape(-1, 1)
    with torch.no_grad():
        total = K + torch.diag(noise + gpr.jitter * (K.diagonal() + noise).mean())
        root, failed = torch.linalg.cholesky_ex(total)
        if failed or not root.diagonal().isfinite().all():
            return np.inf, np.zeros(sum(parameter.numel() for parameter in free))
        alpha = torch.cholesky_solve(residual, root)
        value = 0.5 * (residual * alpha).sum() + root.diagonal().log().sum()
        pull = torch.cholesky_inverse(root).addmm_(alpha, alpha.T, beta=0.5, alpha=-0.5)
    gradients = torch.autograd.grad(
        [K, noise, residual], free, [pull, pull.diagonal(), alpha], materialize_grads=True
    )
    return value.item(), _flat(gradients)
