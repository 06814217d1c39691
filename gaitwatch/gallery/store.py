"""The gallery's file: opening it safely, and changing it all or nothing."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaitwatch.gallery.schema import APPLICATION_ID, MIGRATIONS
from gaitwatch.support import paths
from gaitwatch.support.errors import GaitwatchError

if TYPE_CHECKING:
    from sqlite_utils import Database

FILE_NAME = "gallery.sqlite"
BUSY_WAIT_S = 30.0
CHECKED_ON_OPEN = 64 * 2**20  # Bytes. A larger file is checked by doctor, backup and restore.


def _explained(path: Path, error: sqlite3.Error) -> GaitwatchError:
    text = str(error)
    if "full" in text or "I/O" in text:
        cause = "cannot be written: the disk is full or failing. Free some space and try again."
    elif "locked" in text:
        cause = "is held by another program. Try again when that has finished."
    elif "readonly" in text or "unable to open" in text:
        cause = "cannot be written by this user. Check its owner, or set GAITWATCH_HOME."
    else:
        cause = f"is damaged ({text}). Bring back a backup with `gaitwatch gallery restore`."
    return GaitwatchError(f"The gallery {path} {cause} Nothing was changed.")


class Store:
    """One connection, which threads may share.

    It uses a rollback journal and not a write-ahead log, in which deleted rows would linger.
    """

    def __init__(self, path: Path, create: bool = True) -> None:
        self.path, self._lock = path, threading.RLock()
        if create and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            path.touch(mode=0o600)
        with self._guarded():
            self.connection = sqlite3.connect(
                path, BUSY_WAIT_S, isolation_level=None, check_same_thread=False
            )
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    @cached_property
    def db(self) -> "Database":
        """For writes. Reads do without it: importing it takes as long as `people list` may."""
        from sqlite_utils import Database

        return Database(self.connection, execute_plugins=False)

    def _prepare(self, create: bool) -> None:
        with self.reading():
            version, owner = self.value("PRAGMA user_version"), self.value("PRAGMA application_id")
            blank = not self.value("SELECT count(*) FROM sqlite_master")
        if owner != APPLICATION_ID and not (blank and create):
            raise GaitwatchError(f"{self.path} is not a Gaitwatch gallery. It was left untouched.")
        if version > len(MIGRATIONS):
            raise GaitwatchError(
                f"The gallery {self.path} is from a newer Gaitwatch (format {version}). "
                "Upgrade Gaitwatch. The file was left untouched."
            )
        if self.path.stat().st_size < CHECKED_ON_OPEN:
            self.check()
        for pragma in ("foreign_keys", "secure_delete"):
            self.rows(f"PRAGMA {pragma} = ON")
        if create and version < len(MIGRATIONS):
            with self.writing():  # Another process may have got there first, so ask again.
                for step in MIGRATIONS[self.value("PRAGMA user_version") :]:
                    for statement in step.split(";"):
                        self.connection.execute(statement)
                self.connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
                self.connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")

    def close(self) -> None:
        with self._lock:
            self.connection.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.DatabaseError as error:
                raise _explained(self.path, error) from error

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._guarded():
            if self.connection.in_transaction:
                yield
                return
            self.connection.execute(begin)
            try:
                yield
                self.connection.commit()
            finally:
                self.connection.rollback()

    def reading(self) -> AbstractContextManager[None]:
        """Several reads that see one state."""
        return self._transaction("BEGIN")

    @contextmanager
    def writing(self) -> Iterator["Database"]:
        """Take the write lock at once, so that two writers wait in turn and never deadlock."""
        db = self.db
        with self._transaction("BEGIN IMMEDIATE"):
            yield db

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._guarded():
            return self.connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        found = self.rows(sql, parameters)
        return found[0][0] if found else None

    def insert(self, table: str, **row: Any) -> int:
        """Add a row, or replace the one with its key, and return its number."""
        marks = ", ".join("?" * len(row))
        with self.writing() as db:
            sql = f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})"
            return int(db.execute(sql, list(row.values())).lastrowid or 0)

    def meta(self, key: str) -> Any:
        return self.value("SELECT value FROM meta WHERE key = ?", [key])

    def version(self) -> int | None:
        """A number that another connection's write changes. None, at once, while one is writing."""
        with self._lock:
            self.connection.execute("PRAGMA busy_timeout = 0")
            try:
                return int(self.connection.execute("PRAGMA data_version").fetchone()[0])
            except sqlite3.OperationalError:
                return None
            finally:
                self.connection.execute(f"PRAGMA busy_timeout = {int(BUSY_WAIT_S * 1000)}")

    def changed(self) -> None:
        """Tell running pipelines, in any process, to load the gallery again."""
        self.insert("meta", key="revision", value=time.time_ns())

    def audit(self, action: str, subject: str = "", detail: object = "") -> None:
        """Record an event. `subject` is an opaque id, and no name is ever given here."""
        self.insert("audit", time=time.time(), action=action, subject=subject, detail=str(detail))

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """A write whose deleted rows must leave no trace in the file."""
        with self.writing():
            yield
            self.insert("meta", key="unscrubbed", value=1)
        self.scrub()

    def scrub(self) -> None:
        """Rebuild the file: even secure deletion leaves copies of rows that had moved pages."""
        if self.meta("unscrubbed"):
            try:
                self.rows("VACUUM")
            except GaitwatchError as error:
                raise GaitwatchError(
                    "It is deleted, but the file could not be rebuilt to clear the last traces. "
                    "Free some disk space: that is tried again by the next command."
                ) from error
            self.insert("meta", key="unscrubbed", value=0)

    def check(self) -> None:
        if (result := self.value("PRAGMA quick_check(1)")) != "ok":
            raise _explained(self.path, sqlite3.DatabaseError(result.splitlines()[-1]))

    def copy_into(self, path: Path) -> None:
        """Replace the database at `path` with this one, in one transaction."""
        self.check()
        with self._lock, closing(sqlite3.connect(path, BUSY_WAIT_S)) as target:
            try:
                self.connection.backup(target)
            except sqlite3.DatabaseError as error:
                raise _explained(path, error) from error


def backup(store: Store, out: Path) -> None:
    with paths.replacing(out) as partial:
        store.copy_into(partial)


def restore(source: Path, path: Path) -> Path | None:
    """Make a backup the gallery. A file that cannot be opened is set aside, and returned."""
    if not source.is_file() or (path.exists() and source.samefile(path)):
        raise GaitwatchError(f"{source}: no such backup. Check the path.")
    aside = None
    with closing(Store(source, create=False)) as saved:
        saved.check()
        try:
            with closing(Store(path)) as current:
                current.check()
        except GaitwatchError as error:
            if isinstance(error.__cause__, sqlite3.OperationalError):
                raise  # Busy, full or forbidden: nothing is wrong with the file itself.
            aside = path.rename(path.with_name(f"{path.name}.unreadable-{int(time.time())}"))
            Store(path).close()
        saved.copy_into(path)
    with closing(Store(path)) as restored, restored.erasing():
        restored.audit("restore")
        restored.changed()
    return aside
