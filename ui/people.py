"""The People page."""

from pathlib import Path
from typing import Any

from PyQt6.QtCore import QAbstractListModel, QDate, QModelIndex, Qt
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QCheckBox, QFileDialog, QFormLayout, QLineEdit, QListView, QWidget

from gaitwatch.embedding.embedding import VIEW_GROUPS, view_group
from gaitwatch.gallery.exports import export_person
from gaitwatch.gallery.people import Person
from gaitwatch.support.text import counted, name_key
from ui.context import Context
from ui.silhouettes import KEY, WalkList
from ui.widgets import STRETCH, OptionalDate, agreed, button, column, label, panel, row


class PeopleModel(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.people: list[Person] = []

    def show(self, people: list[Person]) -> None:
        self.beginResetModel()
        self.people = people
        self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.people)

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            person = self.people[index.row()]
            return (
                f"{person.name} · {'expired' if person.expired else counted(person.walks, 'walk')}"
            )
        return None


class PeoplePage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context, self.model = context, PeopleModel()
        self.person: Person | None = None
        self._everyone: list[Person] = []
        self._revision: object = ()
        self.search, self.list, self.count = QLineEdit(), QListView(), label()
        self.search.setPlaceholderText("Search")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self._filter)
        self.list.setUniformItemSizes(True)
        self.list.setModel(self.model)
        selection = self.list.selectionModel()
        assert selection
        selection.currentChanged.connect(
            lambda index, _: self._show(self.model.people[index.row()] if index.isValid() else None)
        )

        self.heading, self.views, self.walks = label(heading=True), label(), WalkList()
        self.name, self.consent = QLineEdit(), QLineEdit()
        self.expiry = OptionalDate("Stop recognising after", QDate.currentDate().addYears(1))
        self.alert = QCheckBox("Alert me when they are seen")
        self.save_button = button("Save changes", self._save)
        self.delete_button = button("Delete walk", self._delete_walk)
        self.forget_button = button("Forget this person…", self._forget)
        self.walks.itemSelectionChanged.connect(
            lambda: self.delete_button.setEnabled(bool(self.walks.selectedItems()))
        )
        form = QFormLayout()
        form.addRow("Name", self.name)
        form.addRow("Consent", self.consent)
        form.addRow("", self.expiry)
        form.addRow("", row(self.alert, STRETCH, self.save_button))
        actions = row(
            self.delete_button,
            STRETCH,
            button("Export their data…", self._export),
            self.forget_button,
        )
        self.details = panel(column(form, self.views, self.walks, actions, grow=self.walks))
        right = column(self.heading, self.details, grow=self.details)
        self.setLayout(
            row(panel(column(self.search, self.list, self.count), 280), right, grow=right)
        )
        context.gallery_changed.connect(self.reload)

    def showEvent(self, event: QShowEvent | None) -> None:
        self.reload()

    def reload(self) -> None:
        gallery = self.context.gallery
        if self.isVisible() and self._revision != (revision := gallery.store.meta("revision")):
            self._revision, self._everyone = revision, gallery.people.all()
            self._filter()

    def _filter(self) -> None:
        wanted, before = name_key(self.search.text()), self.person and self.person.id
        people = (
            [p for p in self._everyone if wanted in name_key(p.name)] if wanted else self._everyone
        )
        self.model.show(people)
        self.count.setText(counted(len(people), "person", "people"))
        if people:
            self.list.setCurrentIndex(
                self.model.index(next((i for i, p in enumerate(people) if p.id == before), 0))
            )
        else:
            self._show(None)

    def _show(self, person: Person | None) -> None:
        unchanged, self.person = person == self.person, person
        self.details.setEnabled(person is not None)
        self.delete_button.setEnabled(False)
        if person is None:
            self.heading.setText(
                "Nobody matches." if self._everyone else "Nobody is enrolled yet: go to Enrol."
            )
            for widget in (self.name, self.consent, self.views, self.walks):
                widget.clear()
            return
        self.heading.setText(person.name + (" (expired: not recognised)" if person.expired else ""))
        if not unchanged:  # A reload must not wipe what is being typed.
            self.name.setText(person.name)
            self.consent.setText(person.consent)
            self.expiry.show_day(person.expires)
            self.alert.setChecked(bool(person.alert))
        self.walks.show_enrolled(self.context.gallery, person.id)
        groups = {view_group(walk.view) for walk in self.context.gallery.walks.of(person.id)}
        covered, missing = (
            ", ".join(name for i, name in enumerate(VIEW_GROUPS) if (i in groups) == has) or "none"
            for has in (True, False)
        )
        self.views.setText(f"Views covered: {covered}.   Missing: {missing}.")

    def _save(self) -> None:
        assert self.person
        old, name, consent = self.person.name, self.name.text(), self.consent.text()
        expires, alert = self.expiry.value(), self.alert.isChecked()

        changes = {"consent": consent, "expires": expires, "alert": alert, "new_name": name}
        self.context.change(lambda gallery: gallery.people.edit(old, **changes))

    def _delete_walk(self) -> None:
        walk = self.walks.selectedItems()[0].data(KEY)
        if agreed(self, "Delete", "Delete this walk for good?"):
            self.context.change(lambda gallery: gallery.walks.delete(walk))

    def _export(self) -> None:
        assert self.person
        name = self.person.name
        if path := QFileDialog.getSaveFileName(self, "Export", "person.zip", "ZIP (*.zip)")[0]:
            self.context.change(
                lambda gallery: export_person(gallery, name, Path(path)),
                lambda _: self.context.said.emit(f"Exported to {path}.", "news"),
            )

    def _forget(self) -> None:
        assert self.person
        name = self.person.name
        if agreed(self, "Forget", self.context.gallery.forgetting_question(name)):
            self.context.change(
                lambda gallery: gallery.forget(name),
                lambda told: self.context.said.emit(f"Forgotten. {told}", "news"),
            )
