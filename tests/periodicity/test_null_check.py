import numpy as np

import multiband_gp as mgp
from multiband_gp import ICM, Model, signals
from multiband_gp import kernels as k
from tests.reference import light_curve

BLANK = light_curve(150, "gr")
LC = (
    Model(ICM(k.DRW(60.0), W=0.2), offset=0.0, jitter=0.0)
    .bind(BLANK.with_values(BLANK.value, 0.02))
    .simulate()
)


def null_checks(null, **options):
    models = {"null": null, "periodic": null.plus(signals.Sinusoid(mgp.priors.LogUniform(10, 150)))}
    found = mgp.compare(models, LC, tolerance=0.3, **options)
    return found, [check for check in found.checks if check.name == "null"]


def test_white_noise_is_no_null_for_a_random_walk():
    found, (check,) = null_checks(Model(None))
    assert not check.passed
    deficit = mgp.evidence(mgp.red_noise(LC), LC).ln_z - found["null"].ln_z
    assert np.isclose(float(check.message.split(", is ")[1].split()[0]), deficit, atol=0.7)
    assert "cannot support a discovery" in " ".join(str(found).split())


def test_the_true_noise_passes_and_noises_alone_are_not_checked():
    drw = Model(ICM(k.DRW()))
    for method in "importance", ["bic", "laplace"]:
        found, (check,) = null_checks(drw, method=method)
        assert check.passed
    assert found.methods == ("bic", "laplace")
    assert not mgp.compare([drw, Model(None)], LC, tolerance=0.3).added_checks
