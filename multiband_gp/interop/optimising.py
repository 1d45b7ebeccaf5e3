"""Maximising the likelihood of a MOGPTK model, in place."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.optimize import minimize

from multiband_gp.arrays import Floats
from multiband_gp.progress import Advance

_ROUND = 40
"""Steps between renewals of the parameters' scales."""
_SETTLED = 0.02


def maximise(gpr: Any, steps: int, advance: Advance) -> bool:
    """Run L-BFGS-B on an exact model; whether it settled within ``steps``."""
    import torch

    free = [parameter for parameter in gpr.parameters() if parameter.train]

    def place(raw: Floats) -> None:
        torch.nn.utils.vector_to_parameters(torch.tensor(raw, device=free[0].device), free)

    def loss(step: Floats, origin: Floats, scales: Floats) -> tuple[float, Floats]:
        place(origin + scales * step)
        value, gradients = _loss_and_gradient(gpr, free)
        return value, scales * gradients

    raw, best = _flat(free), np.inf
    while steps > 0:
        scales = _flat([_scale(parameter) for parameter in free])
        found = minimize(
            loss,
            np.zeros(len(raw)),
            (raw, scales),
            "L-BFGS-B",
            jac=True,
            callback=lambda _: advance(""),
            options={"maxiter": min(steps, _ROUND), "maxcor": _ROUND, "ftol": 1e-7},
        )
        raw = raw + scales * found.x
        place(raw)
        if best - found.fun < _SETTLED:
            return True
        best, steps = found.fun, steps - max(found.nit, 1)
    return False


def _flat(tensors: Any) -> Floats:
    return np.concatenate([tensor.detach().cpu().numpy().ravel() for tensor in tensors])


def _scale(parameter: Any) -> Any:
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


def _loss_and_gradient(gpr: Any, free: list[Any]) -> tuple[float, Floats]:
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
            return 1e12, np.zeros(sum(parameter.numel() for parameter in free))
        alpha = torch.cholesky_solve(residual, root)
        value = 0.5 * (residual * alpha).sum() + root.diagonal().log().sum()
        pull = torch.cholesky_inverse(root).addmm_(alpha, alpha.T, beta=0.5, alpha=-0.5)
    gradients = torch.autograd.grad(
        [K, noise, residual], free, [pull, pull.diagonal(), alpha], materialize_grads=True
    )
    return value.item(), _flat(gradients)
