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


def skip_if_optional(error):
    """A test or a file that reaches an optional library that is not installed is skipped."""
    if error.name in (*EXTRAS, "lsdb") and not find_spec(error.name):
        pytest.skip(f"needs {error.name}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except ModuleNotFoundError as error:
        skip_if_optional(error)
        raise


pytest_runtest_setup = pytest_runtest_call


class Module(pytest.Module):
    def collect(self):
        try:
            return super().collect()
        except self.CollectError as error:
            if isinstance(error.__cause__, ModuleNotFoundError):
                skip_if_optional(error.__cause__)
            raise


def pytest_pycollect_makemodule(module_path, parent):
    return Module.from_parent(parent, path=module_path)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real light curves; tests that ask for it skip without one."""
    folder = os.environ.get("MULTIBAND_GP_DATA")
    if not folder:
        pytest.skip("MULTIBAND_GP_DATA is not set")
    return Path(folder)
