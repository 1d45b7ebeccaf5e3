"""The libraries that only some features need, and how to get them."""

import sys
from importlib import import_module
from types import ModuleType

EXTRAS = {
    "arviz": "arviz",
    "cryptography": "survey",
    "dask": "survey",
    "distributed": "survey",
    "gpflow": "gpflow",
    "imblearn": "outbursts",
    "mogptk": "mogptk",
    "nautilus": "nested",
    "tensorflow": "gpflow",
    "tensorflow_probability": "gpflow",
    "torch": "mogptk",
    "xgboost": "outbursts",
}
"""The extra that installs each library."""


def require(module: str) -> ModuleType:
    """Import an optional module. If it is missing, the error says how to install it."""
    library = module.partition(".")[0]
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        command = f'pip install "multiband_gp[{EXTRAS[library]}]"'
        # GPflow declares NumPy 1, which ends at Python 3.12, so the extra leaves it out there.
        if EXTRAS[library] == "gpflow" and sys.version_info >= (3, 13):
            command += " && pip install --no-deps gpflow"
        message = f"This needs {library} ({error}). Install it with: {command}"
        raise ModuleNotFoundError(message, name=library) from error
