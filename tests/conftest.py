import os
from importlib.util import find_spec
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings

from multiband_gp.extras import EXTRAS

os.environ["MULTIBAND_GP_OFFLINE"] = "1"
matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """A test that reaches an optional library that is not installed is skipped."""
    try:
        return (yield)
    except ModuleNotFoundError as error:
        if error.name in (*EXTRAS, "lsdb") and not find_spec(error.name):
            pytest.skip(f"needs {error.name}")
        raise


pytest_runtest_setup = pytest_runtest_call


@pytest.fixture(scope="session")
def real_data():
    """The folder of real light curves; tests that ask for it skip without one."""
    folder = os.environ.get("MULTIBAND_GP_DATA")
    if not folder:
        pytest.skip("MULTIBAND_GP_DATA is not set")
    return Path(folder)
