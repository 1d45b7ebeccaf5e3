"""The only classes that a file may hold, under names that never change.

When a class moves or is renamed, change where its name points. A field added to one needs a
default, or older files will not open.
"""

from __future__ import annotations

from importlib import import_module

_BY_MODULE = {
    "data.lightcurve": "LightCurve",
    "priors.distributions": "Cauchy HalfCauchy HalfNormal LogNormal LogUniform Normal Uniform",
    "priors.joint": "BandAmplitudes Loadings WhiteNoise",
    "priors.tabulated": "Quantiles Tabulated",
    "kernels.base": "Product Sum",
    "kernels.aperiodic": "DRW BendingPowerLaw Matern32 Matern52 RationalQuadratic "
    "SquaredExponential StretchedExponential",
    "kernels.periodic": "Cosine Periodic QPO SHO",
    "kernels.scaled": "Driven Scaled",
    "kernels.gpflow": "Weight",
    "kernels.foreign": "Foreign",
    "signals.base": "SignalSum",
    "signals.function": "Function",
    "signals.physical": "DopplerBoost Flare",
    "signals.library": "Sine Sinusoid Trend Waveform",
    "model.description": "ICM LMC Model",
    "model.problem": "Problem",
    "training.result": "Fit",
    "inference.result": "Evidence",
    "inference.posterior": "Posterior",
    "results": "Check Interval Measurement Mode",
    "inference.comparison": "Comparison",
    "inference.correction": "CorrectedDiagnostics",
    "inference.variational": "Bounds",
    "periodicity.calibration": "FalseAlarm",
    "periodicity.result": "SearchResult",
}
HOMES = {name: (module, name) for module, names in _BY_MODULE.items() for name in names.split()} | {
    "ImportanceDiagnostics": ("inference.importance", "Diagnostics"),
    "LaplaceDiagnostics": ("inference.laplace", "Diagnostics"),
    "BICDiagnostics": ("inference.bic", "Diagnostics"),
}
"""Stored name → module within the package, and class."""
_NAMES = {(f"multiband_gp.{module}", kind): name for name, (module, kind) in HOMES.items()}


def name_of(kind: type) -> str | None:
    return _NAMES.get((kind.__module__, kind.__qualname__))


def class_named(name: str) -> type:
    """Only the table decides what is imported."""
    module, kind = HOMES[name]
    return getattr(import_module(f"multiband_gp.{module}"), kind)
