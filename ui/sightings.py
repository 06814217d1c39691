"""The Sightings page: a timeline to filter, review and export."""

from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QAbstractTableModel, QDate, QModelIndex, Qt
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QHeaderView, QTableView, QWidget

from gaitwatch.gallery.gallery import Gallery
from gaitwatch.gallery.sightings import PAGE, Filter, Sighting
from gaitwatch.outputs.records import write_csv
from gaitwatch.support.files import replacing
from gaitwatch.support.text import local_time
from ui.context import Context
from ui.silhouettes import WalkList
from ui.widgets import STRETCH, OptionalDate, button, column, label, panel, row

COLUMNS = ("Time", "Camera", "Person", "Score", "Status")
EVERYONE, STRANGERS = 0, 1


class SightingsModel(QAbstractTableModel):
    """Reads a page at a time as the table scrolls."""

    def __init__(self, gallery: Gallery) -> None:
        super().__init__()
        self._gallery, self._more = gallery, False
        self.where = Filter()
        self.rows: list[Sighting] = []

    def load(self, where: Filter, least: int = 1) -> None:
        self.beginResetModel()
        self.where, self.rows, self._more = where, [], True
        while self._more and len(self.rows) < least:
            self.rows += self._next_page()
        self.endResetModel()

    def _next_page(self) -> list[Sighting]:
        page = self._gallery.sightings.page(self.where, self.rows[-1] if self.rows else None)
        self._more = len(page) == PAGE
        return page

    def canFetchMore(self, parent: QModelIndex) -> bool:
        return self._more

    def fetchMore(self, parent: QModelIndex) -> None:
        if page := self._next_page():
            self.beginInsertRows(QModelIndex(), len(self.rows), len(self.rows) + len(page) - 1)
            self.rows += page
            self.endInsertRows()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        wanted = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return COLUMNS[section] if wanted else None

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        s = self.rows[index.row()]
        score = "" if s.score is None else f"{s.score:.2f}"
        return (local_time(s.time), s.camera, s.person or "", score, s.status)[index.column()]


class SightingsPage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context, self.model = context, SightingsModel(context.gallery)
        self.sighting: Sighting | None = None
        self._people: list[str] = []
        self._revision: object = ()
        self.person, self.camera = QComboBox(), QComboBox()
        self.since, self.until = (
            OptionalDate(text, QDate.currentDate()) for text in ("From", "To")
        )
        for choice in (self.person, self.camera):
            choice.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )
            choice.setMinimumContentsLength(14)
            choice.activated.connect(self.refilter)
        for day in (self.since, self.until):
            day.used.toggled.connect(self.refilter)
            day.edit.dateChanged.connect(self.refilter)

        self.table = QTableView()
        self.table.setModel(self.model)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.table.setAlternatingRowColors(True)
        self.table.setShowGrid(False)
        across, down, selection = (
            self.table.horizontalHeader(),
            self.table.verticalHeader(),
            self.table.selectionModel(),
        )
        assert across is not None and down is not None and selection is not None
        down.hide()
        across.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        across.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        across.setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        across.resizeSection(0, self.fontMetrics().horizontalAdvance(local_time(86_400)) + 28)
        selection.currentRowChanged.connect(
            lambda index, _: self._show(self.model.rows[index.row()] if index.isValid() else None)
        )

        self.heading, self.seen, self.enrolled = label(heading=True), WalkList(), WalkList()
        self.seen.setFixedWidth(175)
        self.keep = QCheckBox("Add a confirmed walk to their walks")
        self.confirm_button = button("Confirm", self._confirm)
        self.reject_button = button("Not this person", self._reject)
        walks = row(column(label("Seen"), self.seen), column(label("Enrolled"), self.enrolled))
        review = column(
            self.heading, walks, self.keep, row(self.confirm_button, self.reject_button), grow=walks
        )
        filters = row(
            self.person,
            self.camera,
            self.since,
            self.until,
            STRETCH,
            button("Export CSV…", self.ask_to_export),
        )
        body = row(self.table, panel(review, 380), grow=self.table)
        self.setLayout(column(filters, body, grow=body))
        context.gallery_changed.connect(self.reload)

    def showEvent(self, event: QShowEvent | None) -> None:
        self.reload()

    def _offer_choices(self) -> None:
        gallery = self.context.gallery
        if self._revision != (revision := gallery.store.meta("revision")):
            chosen, people = self._filter().person, gallery.people.all()
            index = (
                min(max(self.person.currentIndex(), EVERYONE), STRANGERS)
                if not chosen
                else EVERYONE
            )
            self._revision, self._people = revision, [person.id for person in people]
            self.person.clear()
            self.person.addItems(["Everyone", "Strangers", *(person.name for person in people)])
            self.person.setCurrentIndex(
                self._people.index(chosen) + 2 if chosen in self._people else index
            )
        if not self.camera.count():
            self.camera.addItem("All cameras")
        for camera in gallery.sightings.cameras():
            if self.camera.findData(camera) < 0:
                self.camera.addItem(camera, camera)

    def _filter(self) -> Filter:
        def midnight(day: OptionalDate, later: int) -> float | None:
            value = day.value()
            return datetime.combine(value + timedelta(later), time()).timestamp() if value else None

        index = self.person.currentIndex()
        person = self._people[index - 2] if index > STRANGERS else None
        return Filter(
            person,
            index == STRANGERS,
            self.camera.currentData(),
            midnight(self.since, 0),
            midnight(self.until, 1),
        )

    def refilter(self) -> None:
        self.model.load(self._filter())
        self._show(None)

    def reload(self) -> None:
        """Take up new sightings, keeping the selection and the place in the list."""
        bar, chosen = self.table.verticalScrollBar(), self.sighting
        if not self.isVisible() or not bar:
            return
        place = bar.value()
        self._offer_choices()
        self.model.load(self._filter(), max(place, self.table.currentIndex().row()) + 100)
        rows = [i for i, s in enumerate(self.model.rows) if chosen and s.id == chosen.id]
        if rows:
            self.table.selectRow(rows[0])
        else:
            self._show(None)
        bar.setValue(place)

    def _show(self, sighting: Sighting | None) -> None:
        gallery, self.sighting = self.context.gallery, sighting
        person = gallery.people.find(sighting.person) if sighting and sighting.person else None
        for widget in (self.confirm_button, self.reject_button, self.keep):
            widget.setEnabled(person is not None)
        self.seen.clear()
        self.enrolled.clear()
        if sighting is None:
            self.heading.setText("Select a sighting." if self.model.rows else "No sightings.")
        elif person is None:
            self.heading.setText("A stranger: only the time and camera are kept.")
        else:
            self.heading.setText(f"Is this {person.name}?")
            if (silhouettes := gallery.sightings.silhouettes(sighting.id)) is not None:
                self.seen.add(silhouettes, f"{local_time(sighting.time)[11:]}\n{sighting.status}")
            self.enrolled.show_enrolled(gallery, person.id, most=12)

    def _confirm(self) -> None:
        assert self.sighting
        sighting, keep = self.sighting.id, self.keep.isChecked()
        self.context.change(lambda gallery: gallery.sightings.confirm(sighting, keep))

    def _reject(self) -> None:
        assert self.sighting
        sighting = self.sighting.id
        self.context.change(lambda gallery: gallery.sightings.reject(sighting))

    def ask_to_export(self) -> None:
        if path := QFileDialog.getSaveFileName(self, "Export", "sightings.csv", "CSV (*.csv)")[0]:
            self.export(Path(path))

    def export(self, path: Path) -> None:
        where = self.model.where

        def write(gallery: Gallery) -> None:
            # The byte-order mark is how a spreadsheet knows the names are UTF-8.
            with (
                replacing(path) as partial,
                partial.open("w", encoding="utf-8-sig", newline="") as file,
            ):
                write_csv(gallery.sightings.all(where), file)

        self.context.change(write, lambda _: self.context.said.emit(f"Exported to {path}.", "news"))
