"""The archives whose files we know, each as a description. docs/formats.md lists their rules."""

from multiband_gp.data.archives import ground, space, subtraction
from multiband_gp.data.archives.entry import Archive
from multiband_gp.data.formats.table import Table
from multiband_gp.errors import InputError

ORDINARY = Archive("", ())

_ARCHIVES = [*subtraction.ARCHIVES, *ground.ARCHIVES, *space.ARCHIVES]


def register_archive(archive: Archive) -> None:
    """Have ``read`` know an archive of your own, ahead of the others, until Python exits."""
    if not archive.name or not archive.signature or isinstance(archive.signature, str):
        raise InputError("An archive needs a name, and a tuple of columns as its signature.")
    _ARCHIVES.insert(0, archive)


def find_archive(table: Table) -> Archive:
    """The first archive whose signature the table has, or ``ORDINARY``."""
    for archive in _ARCHIVES:
        if not callable(archive.signature):
            if all(map(table.has, archive.signature)):
                return archive
            continue
        try:
            if archive.signature(table):
                return archive
        except InputError:
            continue  # Words where the archive has numbers.
    return ORDINARY
