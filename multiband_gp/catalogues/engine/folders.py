"""Which files of a folder are the catalogue's, and which of them belong to one object."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from multiband_gp.catalogues.engine.reading import Reader
from multiband_gp.data import UNNAMED_BAND, bands_named, stem
from multiband_gp.errors import InputError

ObjectsBy = Literal["file", "name", "folder"]

_NOT_DATA = re.compile(
    r"[._].*|(readme|licen[cs]e)(\..*)?|.*\.(md|png|jpe?g|pdf|svg|py|ipynb|log|crc|partial)", re.I
)
_SURVEY = re.compile(
    r"aavso|asas(.?sn)?|atlas|crts|des|gaia|linear|lsst|(neo)?wise|ogle|pan.?starrs|ps1|ptf|rubin"
    r"|sdss|tess|ztf",
    re.I,
)
_SAMPLED_FILES = 5
"""For each band in the names, the files that are opened to see whether it is their band."""


def files_in(folder: Path) -> Iterator[Path]:
    """The tables at any depth. Of HATS, only the objects' own: no margins, indexes or summaries."""
    if primary := _hats_properties(folder, "collection.properties").get("hats_primary_table_url"):
        inside = [folder / primary.replace("\\", "")]
        inside[0].stat()
    elif not (inside := sorted(folder.glob("dataset/Norder=*"))):
        inside = [
            path
            for path in sorted(folder.iterdir())
            if ("=" in path.name and path.is_dir()) or not _NOT_DATA.fullmatch(path.name)
            if not _repeats_rows(path)
        ]
    for path in inside:
        yield from files_in(path) if path.is_dir() else [path]


def _repeats_rows(path: Path) -> bool:
    about = _hats_properties(path, "hats.properties") or _hats_properties(path, "properties")
    return about.get("dataproduct_type") in ("margin", "index", "association")


def _hats_properties(folder: Path, name: str) -> dict[str, str]:
    if not (folder / name).is_file():
        return {}
    text = (folder / name).read_text("utf-8", errors="replace")
    return dict(re.findall(r"^\s*(\w+)\s*=\s*(.*?)\s*$", text, re.M))


class _Place(NamedTuple):
    """What a path says once its band and survey are left out. Either part may be empty."""

    folder: str
    name: str


def by_object(
    files: list[Path], top: Path, reader: Reader, rule: ObjectsBy | None
) -> dict[str, list[Path]]:
    """Each object's files, by the user's ``rule`` or by the only reading that the paths allow."""
    paths = [file.relative_to(top) for file in files]
    if rule == "file":
        names = [(path.parent / stem(path)).as_posix() for path in paths]
    elif rule == "folder":
        names = [_place(path, is_one_band=True).folder for path in paths]
    else:
        places = _places(paths, top, reader, strict=rule is None)
        by_name = rule == "name" or not _folders_are_objects(dict(zip(places, paths, strict=True)))
        names = [(name or folder) if by_name else (folder or name) for folder, name in places]
    members = defaultdict(list)
    for name, file in zip(names, files, strict=True):
        members[name or top.name].append(file)
    return dict(members)


def _places(paths: list[Path], top: Path, reader: Reader, strict: bool) -> list[_Place]:
    """The B of HE0435_B.csv is no band if the file has others: it may be a lensed image."""
    bands = {path: band for path in paths if (band := _band_in(path))}
    bare = {_place(path, is_one_band=True): path for path in paths if path not in bands}
    sharing = defaultdict(list)
    for path, band in bands.items():
        sharing[band].append(path)

    def has_others(path: Path) -> bool:
        with suppress(InputError, OSError):
            own = set(reader.from_files("", [top / path]).bands) - {UNNAMED_BAND}
            return any(band[0].lower() != bands[path][0].lower() for band in own)
        return False

    doubted = {
        band for band, some in sharing.items() if any(map(has_others, some[:_SAMPLED_FILES]))
    }
    places = []
    for path in paths:
        place = _place(path, is_one_band=True)
        if path in bands and (bands[path] in doubted or place in bare):
            if has_others(path):
                place = _place(path, is_one_band=False)
            elif strict and place in bare and place.name:
                raise _ambiguous(bare[place], path)
        places.append(place)
    return places


def _band_in(path: Path) -> str | None:
    if _without_band(stem(path)) != stem(path):
        return bands_named([stem(path)])[0]
    return None if _without_band(path.parent.name) else bands_named([path.parent.name])[0]


def _place(path: Path, *, is_one_band: bool) -> _Place:
    folders, name = list(path.parent.parts), stem(path)
    if is_one_band:
        name = _without_band(name)
        if folders and not _without_band(folders[-1]):
            folders.pop()
    folder = "/".join(part for part in folders if not _SURVEY.fullmatch(part))
    return _Place(folder, "" if _SURVEY.fullmatch(name) else name)


def _without_band(name: str) -> str:
    if (band := bands_named([name])[0]) is None:
        return name
    word = rf"(z|band[ _=-]?|filter[ _=-]?)?{re.escape(band)}([ _-]?band)?"
    return re.sub(rf"(^|[ _.-]){word}$|^{word}[ _.-]", "", name, count=1)


def _folders_are_objects(places: dict[_Place, Path]) -> bool:
    """They are if none holds two names. If some do, each name must be an object's own."""
    in_folder, with_name = defaultdict(list), defaultdict(list)
    for place, path in places.items():
        in_folder[place.folder].append(path)
        with_name[place.name].append(path)
    if all(len(paths) == 1 for folder, paths in in_folder.items() if folder):
        return True
    for (folder, name), path in places.items():
        if name and len(with_name[name]) > 1:
            raise _ambiguous(*with_name[name][:2])
        repeats_folder = re.search(rf"(?<![^\W_]){re.escape(Path(folder).name)}(?![^\W_])", name)
        if folder and len(in_folder[folder]) > 1 and (repeats_folder or not name):
            raise _ambiguous(path, next(other for other in in_folder[folder] if other != path))
    return False


def _ambiguous(first: Path, second: Path) -> InputError:
    return InputError(
        f"cannot tell whether {first} and {second} are one object or two. Say what makes an "
        "object with objects_by (--objects-by): each 'file', each 'folder', or each 'name' "
        "without its band, in whichever folder"
    )


def common_folder(paths: list[Path]) -> Path:
    folders = [os.path.abspath(path if path.is_dir() else path.parent) for path in paths]
    return Path(os.path.commonpath(folders))
