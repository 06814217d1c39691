"""The gallery as a whole."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gaitwatch.gallery.alerts import Alerts
from gaitwatch.gallery.answers import Answers
from gaitwatch.gallery.backups import set_aside_holding
from gaitwatch.gallery.embeddings import Embeddings
from gaitwatch.gallery.labels import forget_files_spelling, is_spelt, rename_camera
from gaitwatch.gallery.learning import Learning
from gaitwatch.gallery.learnt import Calibrations, Scenes, SiteModels
from gaitwatch.gallery.people import People
from gaitwatch.gallery.retention import Retention
from gaitwatch.gallery.sightings import PAGE, Sightings
from gaitwatch.gallery.store import FILE_NAME, Store
from gaitwatch.gallery.walks import Walks
from gaitwatch.support import paths
from gaitwatch.support.text import counted, iso_time, name_key


@dataclass(frozen=True)
class AuditEntry:
    time: str
    action: str
    subject: str  # An opaque id, or the name of a camera that learns
    detail: str


class Gallery:
    """Opening one erases nothing, and works on a full disk."""

    def __init__(self, home: Path | None = None) -> None:
        self.home = home or paths.home()
        self.store = Store(self.home / FILE_NAME)
        self.people = People(self.store)
        self.walks = Walks(self.store)
        self.embeddings = Embeddings(self.store)
        self.sightings = Sightings(self.store)
        self.answers = Answers(self.store, self.sightings, self.walks, self.embeddings)
        self.alerts = Alerts(self.store)
        self.learning = Learning(self.store)
        self.retention = Retention(self.store)
        self.scenes = Scenes(self.store)
        self.calibrations = Calibrations(self.store)
        self.models = SiteModels(self.store)
        self.store.finish_erasing()

    def _set_aside_holding(self, name: str) -> list[Path]:
        person = self.people.get(name)
        return set_aside_holding(self.home, [person.id, person.name, name_key(person.name)])

    def forgetting_question(self, name: str) -> str:
        """What to ask before `forget`."""
        question = f"Erase {self.people.get(name).name}, their walks and their sightings for good?"
        if files := self._set_aside_holding(name):
            listed = ", ".join(file.name for file in files)
            question += f" What `restore` set aside holds them too, and goes whole: {listed}."
        return question

    def forget(self, name: str) -> str:
        """Erase a person. Returns what still reflects them, in words that do not name them."""
        files = self._set_aside_holding(name)
        for file in files:  # First, since nothing says whom to look for once they are gone.
            file.unlink()
        self.people.forget(name)
        notes = ["Backups and exports that you made still hold them."]
        if files:
            notes.append(
                f"Deleted {counted(len(files), 'set-aside gallery', 'set-aside galleries')}."
            )
        if self.models.generation:
            notes.append(
                "The retrained model may have been fitted to their walks, and then still reflects "
                "them. Drop it with `gaitwatch retrain --reset`, then retrain."
            )
        return " ".join(notes)

    def forget_files_spelling(self, name: str) -> None:
        """For what a camera wrote in the moment before it learnt that the person had gone."""
        with self.store.reading():
            is_left = is_spelt(self.store.connection, name)
        if is_left:
            with self.store.erasing():
                forget_files_spelling(self.store.connection, name)
                self.store.changed()

    def rename_camera(self, old: str, new: str) -> None:
        with self.store.writing():
            rename_camera(self.store.connection, old, new)
            self.store.audit("rename camera")
            self.store.changed()

    def audit(self, subject: str | None = None) -> Iterator[AuditEntry]:
        """The audit log, oldest first: all of it, or what concerns one id."""
        sql = f"""SELECT id, time, action, subject, detail FROM audit
            WHERE id > ? AND subject = coalesce(?, subject) ORDER BY id LIMIT {PAGE}"""
        last = 0
        while page := self.store.rows(sql, [last, subject]):
            yield from (AuditEntry(iso_time(time), *rest) for _, time, *rest in page)
            last = page[-1][0]

    def close(self) -> None:
        self.store.close()
