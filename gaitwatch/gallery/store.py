"""The gallery's file: opening it safely, and changing it all or nothing."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaitwatch.gallery.schema import APPLICATION_ID, FORMAT, upgrade
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.files import OWNER_FILE, OWNER_FOLDER

if TYPE_CHECKING:
    from sqlite_utils import Database

FILE_NAME = "gallery.sqlite"
BUSY_WAIT_S = 30.0
CHECKED_ON_OPEN = 64 * 2**20  # Bytes. A larger file is checked by doctor, backup and restore.


class UnreadableError(GaitwatchError):
    """The file itself is at fault: it is damaged, foreign or too new."""


class DiskFullError(GaitwatchError):
    """The gallery can be read, and not written."""


def _explained(path: Path, error: sqlite3.Error) -> GaitwatchError:
    text, kind = str(error), GaitwatchError
    if "full" in text or "I/O" in text:
        kind = DiskFullError
        cause = "cannot be written: the disk is full or failing. Free some space and try again."
    elif "locked" in text:
        cause = "is held by another program. Try again when that has finished."
    elif "readonly" in text or "unable to open" in text:
        cause = "cannot be written by this user. Check its owner, or set GAITWATCH_HOME."
    elif "closed" in text:
        cause = "was used after it had been closed. Open it again."
    elif type(error) is sqlite3.DatabaseError or "no such" in text:
        kind = UnreadableError
        cause = f"is damaged ({text}). Bring back a backup with `gaitwatch gallery restore`."
    else:
        cause = f"refused the request ({text})."
    return kind(f"The gallery {path} {cause} Nothing was changed.")


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, BUSY_WAIT_S, isolation_level=None, check_same_thread=False)


class Store:
    """One connection, which threads may share.

    It uses a rollback journal and not a write-ahead log, in which deleted rows would linger.
    A file that is opened `as_is` must exist, and keeps its format.
    """

    def __init__(self, path: Path, as_is: bool = False) -> None:
        self.path, self._lock = path, threading.RLock()
        if not as_is and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True, mode=OWNER_FOLDER)
            path.touch(mode=OWNER_FILE)
        self._open(as_is)

    def _open(self, as_is: bool = False) -> None:
        self._db: Database | None = None
        self._copied_at: int | None = None  # Set while a copy in memory stands in for the file
        with self._guarded():
            self.connection = _connect(self.path)
        try:
            if self._checked_format(as_is) < FORMAT and not as_is:
                self._upgrade()
        except BaseException:
            self.close()
            raise

    def _checked_format(self, as_is: bool) -> int:
        with self.reading():
            version: int = self.value("PRAGMA user_version")
            is_ours = self.value("PRAGMA application_id") == APPLICATION_ID
            is_blank = not self.value("SELECT count(*) FROM sqlite_master")
        if not is_ours and (as_is or not is_blank):
            raise UnreadableError(f"{self.path} is not a Gaitwatch gallery. It was left untouched.")
        if version > FORMAT:
            raise UnreadableError(
                f"The gallery {self.path} is from a newer Gaitwatch (format {version}). "
                "Upgrade Gaitwatch. The file was left untouched."
            )
        if self.path.stat().st_size < CHECKED_ON_OPEN:
            self.check()
        self.rows("PRAGMA foreign_keys = ON")
        self.rows("PRAGMA secure_delete = ON")
        return version

    def _upgrade(self) -> None:
        """With no room to upgrade the file, an upgraded copy in memory is read in its place."""
        try:
            with self._transaction("BEGIN IMMEDIATE"):
                upgrade(self.connection)
        except DiskFullError:
            with self._guarded(), closing(self.connection) as file:
                self.connection, self._copied_at = _connect(":memory:"), self._modified_at()
                file.backup(self.connection)
                upgrade(self.connection)

    def _modified_at(self) -> int:
        return self.path.stat().st_mtime_ns

    def _leave_copy(self) -> None:
        with self._lock:
            if not self.connection.in_transaction:
                self.connection.close()
                self._open()

    def close(self) -> None:
        with self._lock:
            self.connection.close()
            self._copied_at = None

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
        from sqlite_utils import Database  # Importing it takes as long as `people list` may.

        with self._lock:
            if self._copied_at is not None:
                self._leave_copy()
            if self._copied_at is not None:
                raise _explained(self.path, sqlite3.OperationalError("disk is full"))
            with self._guarded():
                self._db = self._db or Database(self.connection, execute_plugins=False)
            with self._transaction("BEGIN IMMEDIATE"):
                yield self._db

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._guarded():
            return self.connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        found = self.rows(sql, parameters)
        return found[0][0] if found else None

    def change(self, sql: str, parameters: Sequence[Any] = ()) -> int:
        """Run one statement that writes, and return how many rows it changed."""
        with self.writing() as db:
            return int(db.execute(sql, list(parameters)).rowcount)

    def insert(self, table: str, **row: Any) -> int:
        """Add a row, or replace the one with its key, and return its number."""
        marks = ", ".join("?" * len(row))
        sql = f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})"
        with self.writing() as db:
            return int(db.execute(sql, list(row.values())).lastrowid or 0)

    def meta(self, key: str) -> Any:
        return self.value("SELECT value FROM meta WHERE key = ?", [key])

    def set_meta(self, key: str, value: object) -> None:
        self.insert("meta", key=key, value=value)

    def version(self) -> int | None:
        """A number that another connection's write changes. None, at once, while one is writing."""
        with self._guarded():
            self.connection.execute("PRAGMA busy_timeout = 0")
            try:
                return int(self.connection.execute("PRAGMA data_version").fetchone()[0])
            except sqlite3.OperationalError:
                return None
            finally:
                self.connection.execute(f"PRAGMA busy_timeout = {int(BUSY_WAIT_S * 1000)}")

    def revision(self) -> int | None:
        """A number that changes with anything that recognition depends on."""
        if self._copied_at is not None and self._copied_at != self._modified_at():
            self._leave_copy()
        return self.meta("revision")

    def changed(self) -> None:
        """Tell running pipelines, in any process, to load the gallery again."""
        self.set_meta("revision", time.time_ns())

    def audit(self, action: str, subject: str = "", detail: object = "") -> None:
        """Record an event. `subject` is an opaque id, and no name is ever given here."""
        self.insert("audit", time=time.time(), action=action, subject=subject, detail=str(detail))

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """A write whose deleted rows must leave no trace in the file."""
        with self.writing():
            yield
            self.set_meta("unscrubbed", 1)
        try:
            self._scrub()
        except GaitwatchError as error:
            raise GaitwatchError(
                "It is deleted, but the file could not be rebuilt to clear the last traces. "
                "Free some disk space: that is tried again by the next command."
            ) from error

    def _scrub(self) -> None:
        """Rebuild the file: even secure deletion leaves copies of rows that had moved pages."""
        with self._lock:
            self.rows("VACUUM")
            self.set_meta("unscrubbed", 0)

    def finish_erasing(self) -> None:
        """Clear the traces that an interrupted erasure left, if there is room to."""
        if self.meta("unscrubbed"):
            with suppress(GaitwatchError):
                self._scrub()

    def check(self) -> None:
        result = self.value("PRAGMA quick_check(1)")
        if result != "ok":
            raise _explained(self.path, sqlite3.DatabaseError(result.splitlines()[-1]))

    def copy_into(self, path: Path) -> None:
        """Replace the database at `path` with this one, in one transaction."""
        with self._lock, closing(_connect(path)) as target:
            try:
                self.connection.backup(target)
            except sqlite3.DatabaseError as error:
                raise _explained(path, error) from error
