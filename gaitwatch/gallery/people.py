"""Enrolled people."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Any

from gaitwatch.gallery.labels import forget_files_spelling
from gaitwatch.gallery.store import Store
from gaitwatch.support.errors import GaitwatchError, UsageError
from gaitwatch.support.text import clean_name, iso_time, name_key

MOST_CONSENT_CHARACTERS = 2000
CURRENT = "(expires IS NULL OR expires >= date('now', 'localtime'))"  # SQL: consent still holds
DROP_UNCONSENTED_PICTURES = """DELETE FROM walk_pictures WHERE walk IN
    (SELECT walks.id FROM walks JOIN people ON person = people.id WHERE NOT pictures)"""
_SELECT = """SELECT id, name, consent, expires, alert, pictures, enrolled_at,
    (SELECT count(*) FROM walks WHERE person = people.id) FROM people"""


@dataclass(frozen=True)
class Person:
    id: str  # Random: it says nothing of who this is.
    name: str
    consent: str
    expires: str | None  # The last day on which they are recognised, as YYYY-MM-DD
    alert: bool
    pictures: bool  # They agreed that a small picture is stored with each of their walks.
    enrolled_at: float
    walks: int

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.expires < date.today().isoformat()

    def record(self) -> dict[str, Any]:
        worked_out = {
            "alert": bool(self.alert),
            "pictures": bool(self.pictures),
            "expired": self.expired,
            "enrolled_at": iso_time(self.enrolled_at),
        }
        return {"name": self.name} | vars(self) | worked_out


class People:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Person]:
        return [Person(*row) for row in self._store.rows(f"{_SELECT} ORDER BY key")]

    def names(self) -> dict[str, str]:
        """By id."""
        return dict(self._store.rows("SELECT id, name FROM people ORDER BY key"))

    def wants_alert(self, person: str) -> bool:
        return bool(self._store.value("SELECT alert FROM people WHERE id = ?", [person]))

    def count(self) -> int:
        return int(self._store.value("SELECT count(*) FROM people"))

    def find(self, name: str) -> Person | None:
        found = self._store.rows(f"{_SELECT} WHERE key = ?", [name_key(clean_name(name))])
        return Person(*found[0]) if found else None

    def get(self, name: str) -> Person:
        if person := self.find(name):
            return person
        raise GaitwatchError(f"Nobody called {name} is enrolled. See `gaitwatch people list`.")

    def ensure(self, name: str) -> str:
        """The id of the person with this name, who is added if new."""
        with self._store.writing():
            if person := self.find(name):
                return person.id
            name, new = clean_name(name), secrets.token_hex(8)
            self._store.insert(
                "people", id=new, name=name, key=name_key(name), consent="", enrolled_at=time.time()
            )
            return new

    def _update(self, name: str, action: str, /, **values: object) -> None:
        with self._store.writing() as db:
            person = self.get(name)
            db.table("people").update(person.id, values)
            self._store.audit(action, person.id)
            self._store.changed()

    def rename(self, old: str, new: str) -> None:
        new = clean_name(new)
        with self._store.writing():
            if (other := self.find(new)) and other.id != self.get(old).id:
                raise GaitwatchError(f"{other.name} is enrolled already. Choose another name.")
            self._update(old, "rename", name=new, key=name_key(new))

    def edit(self, name: str, **changes: Any) -> None:
        """Change any of `consent`, `expires`, `alert`, `pictures` and `new_name`, all or none."""
        setters: dict[str, Callable[[str, Any], None]] = {
            "consent": self.set_consent,
            "expires": self.set_expiry,
            "alert": self.set_alert,
            "pictures": self._set_pictures,
            "new_name": self.rename,  # Last, since the others find the person by the old one.
        }
        withdrawn = self.get(name).pictures and not changes.get("pictures", True)
        with self._store.erasing() if withdrawn else self._store.writing():
            for key in sorted(changes, key=list(setters).index):
                setters[key](name, changes[key])

    def edit_by_id(self, person: str, changes: dict[str, Any]) -> None:
        """For a form, whose person may have been renamed or forgotten since it was filled."""
        if name := self._store.value("SELECT name FROM people WHERE id = ?", [person]):
            self.edit(name, **changes)

    def set_consent(self, name: str, note: str) -> None:
        if len(note) > MOST_CONSENT_CHARACTERS:
            raise UsageError(
                f"A consent note can have at most {MOST_CONSENT_CHARACTERS} characters."
            )
        self._update(name, "consent", consent=note.encode(errors="replace").decode())

    def set_expiry(self, name: str, expires: date | None) -> None:
        self._update(name, "expiry", expires=expires and expires.isoformat())

    def set_alert(self, name: str, alert: bool) -> None:
        self._update(name, "alert", alert=alert)

    def _set_pictures(self, name: str, pictures: bool) -> None:
        self._update(name, "picture consent", pictures=pictures)
        self._store.change(DROP_UNCONSENTED_PICTURES)

    def forget(self, name: str) -> None:
        """Erase a person, their walks and their sightings."""
        with self._store.erasing():
            person = self.get(name)
            self._store.change("DELETE FROM people WHERE id = ?", [person.id])
            forget_files_spelling(self._store.connection, person.name)
            self._store.audit("forget", person.id)
            self._store.changed()


class Roll:
    """Tells who has been forgotten, by any process, so that their name can go from memory too."""

    def __init__(self, people: People) -> None:
        self._people = people
        self.names = people.names()

    def forgotten(self) -> list[str]:
        """The names of those who have gone since the last call."""
        before, self.names = self.names, self._people.names()
        return [name for person, name in before.items() if person not in self.names]
