"""Every kind of result prints, plots, pickles, saves and reports in the same way."""

import json
import pickle
from functools import cache
from importlib import import_module
from inspect import signature
from pkgutil import iter_modules

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure

import multiband_gp as mgp
from multiband_gp import catalogues, classical, flares, inference, papers, plots, spectral
from multiband_gp import kernels as k
from multiband_gp.results import Check, Result

RANGE = 300.0, 3000.0
RED = mgp.Model(mgp.ICM(k.DRW()))
WAVE = RED.plus(mgp.signals.Sinusoid(mgp.priors.LogUniform(*RANGE)))
QUICK = {"period": (100, 1000), "workers": 0}


@cache
def curve():
    return mgp.simulated_j0252(epochs=24).select(["g", "r"])


@cache
def quasars(count=10):
    return catalogues.simulated_catalogue(count, periodic=0, visits=20)


MAKERS = {
    "SearchResult": lambda: mgp.search(curve(), period=RANGE),
    "Fit": lambda: mgp.fit(WAVE, curve()),
    "Evidence": lambda: mgp.evidence(WAVE, curve()),
    "Posterior": lambda: made("Evidence").posterior,
    "Comparison": lambda: mgp.compare_ranks(k.DRW(), curve()),
    "Residuals": lambda: inference.residuals(made("Evidence")),
    "Forecast": lambda: made("Evidence").forecast(),
    "PeriodMap": lambda: made("Evidence").period_map(),
    "Switching": lambda: made("Evidence").switching(),
    "Spectrum": lambda: spectral.spectrum(made("Evidence"), draws=8),
    "Conditioned": lambda: spectral.conditioned(made("Fit"), draws=4),
    "BinnedSpectrum": lambda: spectral.binned(curve().select("g")),
    "Power": lambda: classical.lomb_scargle(curve()),
    "PeriodDensity": lambda: classical.bayesian_lomb_scargle(curve().select("g")),
    "Lags": lambda: mgp.lags(curve()),
    "OutburstResult": lambda: mgp.outbursts(
        flares.look_alike(years=10).lc.select("14.5 GHz"), tolerance=30, simulations=1
    ),
    "Analysis": lambda: papers.analyse(
        "rigamonti", curve().select("g"), only=["drw", "qpo"], tolerance=0.3
    ),
    "Study": lambda: papers.binning(
        curve().select("g"), [300], gamma=1, only=["red", "sinusoid"], tolerance=0.3
    ),
    "Summary": lambda: catalogues.Summary(mgp.survey(quasars(2), **QUICK)),
    "Completeness": lambda: catalogues.completeness(
        quasars(), periods=[200], amplitudes=[0.001], objects=1, **QUICK
    ),
    "Population": lambda: catalogues.population(quasars(), **QUICK),
    "Ranking": lambda: mgp.interop.compare_mogptk(curve(), kinds=["CSM"], period=1500.0, steps=2),
    "MogptkFit": lambda: made("Ranking")["CSM"],
}
SLOW = {"Study", "Summary", "Completeness", "Population", "Ranking", "MogptkFit"}
BASES = {"Inferred", "Spectra"}


@cache
def made(kind):
    return MAKERS[kind]()


def is_plain(item):
    if type(item) is dict:
        return all(type(key) is str and is_plain(value) for key, value in item.items())
    if type(item) is list:
        return all(map(is_plain, item))
    return item is None or type(item) in (bool, int, float, str)


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=[pytest.mark.slow] * (kind in SLOW)) for kind in MAKERS]
)
def test_the_contract(kind, tmp_path):
    plt.close("all")
    result = made(kind)
    assert type(result).__name__ == kind and isinstance(result, Result)
    mgp.save(result, tmp_path / "result.mgp")
    copies = pickle.loads(pickle.dumps(result)), mgp.load(tmp_path / "result.mgp")
    record = result.to_dict()
    assert is_plain(record) and json.dumps(record, allow_nan=False)
    assert all(type(check) is Check and check.message for check in result.checks)
    for copy in *copies, pickle.loads(pickle.dumps(result)):
        assert type(copy) is type(result) and repr(copy) == repr(result)
        assert copy.to_dict() == record
    assert "<table>" in result._repr_html_() and r"\begin{tabular}" in result.to_latex()
    assert result.plot(ax=plots.unshown).axes and not plt.get_fignums()
    axes = Figure().subplots()
    result.plot(ax=axes)
    assert any(each.has_data() for each in axes.figure.axes)


def test_no_kind_of_result_is_left_out():
    for module in iter_modules(mgp.__path__):
        if module.ispkg:
            import_module(f"multiband_gp.{module.name}")

    def kinds(base):
        for kind in base.__subclasses__():
            yield from [kind.__name__] * kind.__module__.startswith("multiband_gp.")
            yield from kinds(kind)

    assert set(kinds(Result)) == {*MAKERS, *BASES}


@pytest.mark.parametrize(
    "name", ["search", "fit", "evidence", "compare", "compare_ranks", "lags", "outbursts"]
)
def test_every_long_call_takes_a_seed_and_progress(name):
    assert {"seed", "progress"} <= set(signature(getattr(mgp, name)).parameters)


@pytest.mark.parametrize(
    "call", [mgp.evidence, mgp.fit, lambda model, lc, seed: mgp.compare([model], lc, seed=seed)]
)
def test_equal_generators_give_equal_results_and_none_is_a_seed(call):
    first, again = (call(RED, curve(), seed=np.random.default_rng(5)) for _ in range(2))
    assert first.to_dict() == again.to_dict() and call(RED, curve(), seed=None)
    with pytest.raises(mgp.InputError, match="seed"):
        call(RED, curve(), seed=-1)
