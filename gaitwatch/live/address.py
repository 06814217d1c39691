"""Where a home's service listens, and the claim that lets only one process be that service.

On Windows it is a named pipe, with a key that both ends must know. Elsewhere it is a socket in a
folder that only its owner can enter.
"""

import hashlib
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Listener
from pathlib import Path
from tempfile import TemporaryDirectory

from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.files import OWNER_FILE, OWNER_FOLDER

FOLDER, SOCKET, KEY = "service", "socket", "key"
LONGEST_ADDRESS = 100  # Bytes. The system takes 108 on Linux and 104 on macOS.
BACKLOG = 16  # Connections that may wait to be accepted


class TakenError(GaitwatchError):
    def __init__(self) -> None:
        super().__init__(
            "Gaitwatch is running already, and it looks after the saved cameras. "
            "Open a window on it with `gaitwatch run`, or stop it first."
        )


@contextmanager
def address_of(home: Path) -> Iterator[str]:
    folder = home.resolve() / FOLDER
    if sys.platform == "win32":
        yield rf"\\.\pipe\gaitwatch-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:32]}"
    elif len(os.fsencode(folder / SOCKET)) <= LONGEST_ADDRESS:
        yield str(folder / SOCKET)
    else:
        with TemporaryDirectory(prefix="gaitwatch-", dir="/tmp") as private:
            shortcut = Path(private, FOLDER)
            shortcut.symlink_to(folder)
            yield str(shortcut / SOCKET)


def key_of(home: Path) -> bytes | None:
    return (home / FOLDER / KEY).read_bytes() if sys.platform == "win32" else None


def _lock(folder: Path, stack: ExitStack) -> None:
    """The system lets go of the lock when the process ends, in whatever way."""
    if sys.platform != "win32":
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise TakenError from None


@contextmanager
def claimed(home: Path) -> Iterator[Listener]:
    """Become the home's service, or raise `TakenError`."""
    folder = home / FOLDER
    with ExitStack() as stack:
        folder.mkdir(mode=OWNER_FOLDER, parents=True, exist_ok=True)
        folder.chmod(OWNER_FOLDER)
        _lock(folder, stack)
        (folder / SOCKET).unlink(missing_ok=True)  # One that a killed service left
        address = stack.enter_context(address_of(home))
        if sys.platform == "win32":
            try:
                listener = stack.enter_context(Listener(address))
            except PermissionError:  # Only one process can make a pipe's first instance.
                raise TakenError from None
            (folder / KEY).write_bytes(secrets.token_bytes(32))
        else:
            listener = stack.enter_context(Listener(address, backlog=BACKLOG))
            (folder / SOCKET).chmod(OWNER_FILE)
        yield listener
