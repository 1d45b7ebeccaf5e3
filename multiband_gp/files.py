"""Writing a file so that it is never left half done."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a private draft with the name of ``path``, which takes its place on success.

    An earlier file keeps its permissions, and links to it lead to the new content.
    """
    given = Path(path).expanduser()
    target = Path(os.path.realpath(given))
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    with TemporaryDirectory(prefix=".draft-", dir=target.parent) as folder:
        draft = Path(folder, given.name)
        yield draft
        if target.exists():
            earlier = target.stat()
            if earlier.st_nlink > 1 or not target.is_file():  # A rename would cut hard links.
                shutil.copyfile(draft, target)
                return
            if os.name == "posix":
                with suppress(PermissionError):
                    os.chown(draft, -1, earlier.st_gid)
                    os.chown(draft, earlier.st_uid, -1)
            shutil.copymode(target, draft)
        draft.replace(target)
