"""The file: a zip of ``manifest.json`` and NumPy arrays."""

from __future__ import annotations

import json
import zipfile
import zlib
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from multiband_gp._version import __version__
from multiband_gp.errors import InputError
from multiband_gp.files import atomic_path
from multiband_gp.storage.encoding import Encoder, decode

FORMAT, FORMAT_VERSION = "multiband_gp", 2
_MANIFEST = "manifest.json"
# What the zip, JSON and array readers and our own constructors raise on a damaged file.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
)


def save(result: object, path: str | PathLike[str]) -> None:
    """Write any result, with its data, model, priors and seed; or a model or a light curve.

    A list or a dict of them also does. If the writing fails, an earlier file stays as it was.
    """
    if not isinstance(path, str | PathLike):
        raise InputError(f"Give the result and then the path, not a {type(path).__name__} last.")
    encoder = Encoder()
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "package_version": __version__,
        "result": encoder.encode(result),
        "objects": encoder.objects,
    }
    with atomic_path(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        # A bare ZipInfo has no date, so equal results give equal files.
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest), zipfile.ZIP_DEFLATED)
        for index, array in enumerate(encoder.arrays):
            with archive.open(zipfile.ZipInfo(f"{index}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: str | PathLike[str], *, own: Sequence[Any] = ()) -> Any:
    """What ``save`` wrote. Nothing in the file is run.

    Args:
        own: the classes and functions of any user-written kernels, signals or priors in the
            model, and any GPflow kernels that have no twin here. Edited code is refused.
    """
    own = own if isinstance(own, list | tuple) else [own]
    try:
        file = Path(path).expanduser().open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            return _read(archive, own)
    except InputError as error:
        raise InputError(f"{path} cannot be loaded: {error}") from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is truncated or damaged, or was not written by multiband_gp's save."
        ) from error


def _read(archive: zipfile.ZipFile, own: Sequence[Any]) -> Any:
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] != FORMAT:
        raise ValueError(manifest["format"])
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"it is in format {manifest['format_version']}, from the newer multiband_gp "
            f"{manifest.get('package_version')}, and {__version__} reads up to format "
            f"{FORMAT_VERSION}; upgrade multiband_gp."
        )
    # Reading an array may stop short of the end of its member, where the checksum is tested.
    if damaged := archive.testzip():
        raise zipfile.BadZipFile(damaged)

    def array(index: int) -> np.ndarray:
        with archive.open(f"{index}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    return decode(manifest, array, own)
