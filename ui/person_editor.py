"""A person's name and consent. An edit is saved on leaving it, and kept if that fails."""

from datetime import date
from typing import Any

from PyQt6.QtCore import QDate
from PyQt6.QtWidgets import QCheckBox, QWidget

from gaitwatch.gallery.people import Person
from ui.context import Context
from ui.widgets import STRETCH, OptionalDate, agreed, button, field, form, row

PICTURES = "Keep a small picture with each walk"
Values = dict[str, Any]  # As `People.edit` takes them


def _values_of(person: Person) -> Values:
    return {
        "new_name": person.name,
        "consent": person.consent,
        "expires": date.fromisoformat(person.expires) if person.expires else None,
        "alert": bool(person.alert),
        "pictures": bool(person.pictures),
    }


class PersonEditor(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.person: Person | None = None
        self.unsaved: dict[str, Values] = {}  # By id
        self.name, self.consent = field(), field("Missing: say how and when they agreed")
        self.expiry = OptionalDate("Stop recognising after", QDate.currentDate().addYears(1))
        self.alert, self.pictures = QCheckBox("Alert me when they are seen"), QCheckBox(PICTURES)
        self.pictures.clicked.connect(self._ask_before_erasing_pictures)
        self.save_button = button("Save", self.save, primary=True)
        layout = form(
            ("Name", self.name),
            ("Consent", self.consent),
            ("", self.expiry),
            ("", self.pictures),
            ("", row(self.alert, STRETCH, self.save_button)),
        )
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        for edit in (self.name, self.consent):
            edit.returnPressed.connect(self.save)
            edit.textChanged.connect(self._enable)
        for box in (self.alert, self.pictures, self.expiry.used):
            box.toggled.connect(self._enable)
        self.expiry.edit.dateChanged.connect(self._enable)

    def _changes(self) -> Values:
        """Only what was edited here, so that another window's change is not written over."""
        typed = {
            "new_name": self.name.text(),
            "consent": self.consent.text(),
            "expires": self.expiry.value(),
            "alert": self.alert.isChecked(),
            "pictures": self.pictures.isChecked(),
        }
        stored = _values_of(self.person) if self.person else typed
        return {key: value for key, value in typed.items() if value != stored[key]}

    def _enable(self) -> None:
        self.save_button.setEnabled(bool(self._changes()))

    def _ask_before_erasing_pictures(self, is_ticked: bool) -> None:
        if not is_ticked and self.person and self.person.pictures:
            self.pictures.setChecked(not agreed(self, "Erase", "Erase their pictures on saving?"))

    def _fill(self, values: Values) -> None:
        for edit, key in ((self.name, "new_name"), (self.consent, "consent")):
            if edit.text() != values.get(key, "") or not values:
                edit.setText(values.get(key, ""))
        self.expiry.show_day(values.get("expires"))
        self.alert.setChecked(values.get("alert", False))
        self.pictures.setChecked(values.get("pictures", False))
        self._enable()

    def show_person(self, person: Person | None) -> None:
        is_same = person and self.person and person.id == self.person.id
        if not is_same:
            self.save()
        edits = self._changes() if is_same else self.unsaved.get(person.id, {}) if person else {}
        self.person = person
        self._fill(_values_of(person) | edits if person else {})

    def drop(self) -> None:
        """Without saving."""
        self.person = None
        self._fill({})

    def save(self) -> None:
        person, changes = self.person, self._changes()
        if person is None:
            return
        if not changes:
            self.unsaved.pop(person.id, None)
            return

        def saved(_: object) -> None:
            if self.unsaved.get(person.id) == changes:
                del self.unsaved[person.id]
            if (
                self.person
                and self.person.id == person.id
                and self._changes().items() <= changes.items()
            ):
                self._fill(_values_of(self.person))  # A name is stored tidied.

        self.unsaved[person.id] = changes
        self._context.change(lambda gallery: gallery.people.edit_by_id(person.id, changes), saved)
