"""Multi-output Gaussian processes for multiband astronomical light curves."""

from importlib import import_module
from typing import Any

from multiband_gp._version import __version__

# Each name loads on first use, so that importing the package and `--help` are instant.
_HOMES = {
    "ConvergenceError": "errors",
    "InputError": "errors",
    "LightCurve": "data",
    "read": "data",
    "threads": "solvers",
    "ICM": "model",
    "Model": "model",
    "simulated_j0252": "lookalikes",
    "compare": "periodicity",
    "compare_ranks": "inference",
    "evidence": "inference",
    "fit": "training",
    "to_gpflow": "training",
    "search": "periodicity",
    "red_noise": "periodicity",
    "lags": "reverberation",
    "outbursts": "flares",
    "report": "reporting",
    "load": "storage",
    "save": "storage",
    "survey": "catalogues",
}
_PACKAGES = (
    "catalogues",
    "classical",
    "datasets",
    "interop",
    "kernels",
    "papers",
    "plots",
    "priors",
    "signals",
    "spectral",
)

__all__ = ["__version__", *_HOMES, *_PACKAGES]


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
