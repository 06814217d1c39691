"""Copies of the gallery: backups, and the unreadable files that a restore sets aside."""

import mmap
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path

from gaitwatch.gallery.retention import Retention
from gaitwatch.gallery.store import FILE_NAME, Store, UnreadableError
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.files import replacing

SET_ASIDE = f"{FILE_NAME}.unreadable-"


def backup(store: Store, out: Path, retention_days: float | None) -> None:
    """The copy carries the retention that the settings ask for, since it has no settings file."""
    if out.exists() and out.samefile(store.path):
        raise GaitwatchError(f"{out} is the gallery itself. Choose another name.")
    store.check()
    with replacing(out) as partial:
        store.copy_into(partial)
        with closing(Store(partial)) as copy:
            Retention(copy).choose(retention_days)
            copy.finish_erasing()


def _make_way(path: Path) -> Path | None:
    """A gallery that cannot be read is set aside, and its new name is returned."""
    try:
        with closing(Store(path)) as current:
            current.check()
    except UnreadableError:
        aside = path.rename(path.with_name(f"{SET_ASIDE}{int(time.time())}"))
        Store(path).close()
        return aside
    return None


def restore(
    source: Path,
    home: Path,
    replaced: Callable[[Path | None], None],
    committed: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> None:
    """Make a backup the gallery, and tell `replaced` where an unreadable one was set aside.

    The steps that cannot be undone, and that call, happen inside `committed`.
    """
    path = home / FILE_NAME
    if not source.is_file() or (path.exists() and source.samefile(path)):
        raise GaitwatchError(f"{source}: no such backup. Check the path.")
    with closing(Store(source, as_is=True)) as saved:
        saved.check()
        with committed():
            aside = _make_way(path)
            saved.copy_into(path)
            replaced(aside)
            with closing(Store(path)) as restored, restored.erasing():
                restored.audit("restore")
                restored.changed()


def set_aside_holding(home: Path, texts: Sequence[str]) -> list[Path]:
    """The set-aside galleries in which any of these texts stands."""

    def holds(path: Path) -> bool:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return any(data.find(text.encode()) >= 0 for text in texts)

    return [
        path for path in sorted(home.glob(f"{SET_ASIDE}*")) if path.stat().st_size and holds(path)
    ]
