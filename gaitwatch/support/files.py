"""Writing files that only their owner can read, and that appear whole or not at all."""

import errno
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

OWNER_FILE, OWNER_FOLDER = 0o600, 0o700
# Its input closes when this process ends, in whatever way.
_JANITOR = """
import shutil, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
sys.stdin.read()
shutil.rmtree(sys.argv[1], ignore_errors=True)
"""


@contextmanager
def _workshop(parent: Path) -> Iterator[Path]:
    """A private folder, which a second process removes even if this one is killed."""
    if not parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such folder", str(parent))
    with TemporaryDirectory(dir=parent, prefix=".gaitwatch-") as folder:
        janitor = [sys.executable, "-I", "-S", "-c", _JANITOR, folder]
        with subprocess.Popen(janitor, stdin=subprocess.PIPE, start_new_session=True):
            yield Path(folder)


def _seal(path: Path) -> None:
    """Make a file or folder its owner's alone, and see that it has reached the disk."""
    if path.is_dir():
        path.chmod(OWNER_FOLDER)
        for entry in path.iterdir():
            _seal(entry)
        return
    path.chmod(OWNER_FILE)
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a file to write. It becomes `path` only once it is whole."""
    with _workshop(path.parent) as workshop:
        partial = workshop / path.name
        partial.touch(mode=OWNER_FILE)
        yield partial
        _seal(partial)
        partial.replace(path)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Yield a folder to write in. Its contents go to `folder` only once all are whole."""
    existed = folder.is_dir()  # It may be a disk's root, and so cannot be replaced.
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _workshop(folder if existed else folder.parent) as workshop:
        partial = workshop / "partial"
        partial.mkdir()
        yield partial
        _seal(partial)
        if not existed:
            partial.replace(folder)
            return
        for entry in partial.iterdir():
            entry.replace(folder / entry.name)
