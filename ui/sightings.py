"""The Sightings page: every walk, to filter, correct and export."""

from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QAbstractTableModel, QDate, QModelIndex, Qt
from PyQt6.QtWidgets import QComboBox, QFileDialog, QHeaderView, QTableView

from gaitwatch.gallery.gallery import Gallery
from gaitwatch.gallery.sightings import PAGE, Filter, Sighting
from gaitwatch.outputs.records import save_csv
from gaitwatch.support.text import local_time
from ui.answering import Answers
from ui.banner import NEWS
from ui.context import Context, Page
from ui.films import WalkList, film_of, silhouette_film
from ui.theme import colour_of, tone_of
from ui.widgets import STRETCH, Card, OptionalDate, button, column, label, note, row
from ui.words import midnight, when

COLUMNS = ("Time", "Camera", "Person", "Status")
UNNAMED = "unnamed"  # In the filter, where a person's id would be
SIDE_WIDTH = 330  # Pixels
READ_AHEAD = 100  # Rows past the last one in use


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
        one = self.rows[index.row()]
        if role == Qt.ItemDataRole.ForegroundRole and COLUMNS[index.column()] == "Status":
            return colour_of(tone_of(one.status))
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return (local_time(one.time), one.camera, one.person or "", one.status)[index.column()]


def _offer(choice: QComboBox, entries: list[tuple[str, str | None]]) -> None:
    """Each entry is a text and its value. The choice stays, unless it is no longer offered."""
    if entries != [(choice.itemText(n), choice.itemData(n)) for n in range(choice.count())]:
        chosen = choice.currentData()
        choice.clear()
        for text, value in entries:
            choice.addItem(text, value)
        choice.setCurrentIndex(max(choice.findData(chosen), 0))


class SightingsPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.model = SightingsModel(context.gallery)
        self.sighting: Sighting | None = None
        self.person, self.camera = QComboBox(), QComboBox()
        self.since, self.until = (
            OptionalDate(text, QDate.currentDate()) for text in ("From", "To")
        )
        for choice in (self.person, self.camera):
            choice.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )
            choice.setMinimumContentsLength(9)
            choice.activated.connect(self.refilter)
        for day in (self.since, self.until):
            day.used.toggled.connect(self.refilter)
            day.edit.dateChanged.connect(self.refilter)
        self.table = self._new_table()
        self.heading, self.about, self.seen = (
            label(heading=True),
            note(),
            WalkList(lines=0, most_scale=2.0),
        )
        self.answers = Answers(context, self._answerable)
        self.answers.answered.connect(self.reload)
        side = Card(
            column(self.heading, self.about, self.seen, self.answers, grow=self.seen), SIDE_WIDTH
        )
        export = button("Export CSV…", self.ask_to_export)
        body = row(self.table, side, grow=self.table)
        filters = row(self.person, self.camera, self.since, self.until, STRETCH, export)
        self.setLayout(column(filters, body, grow=body))
        context.gallery_changed.connect(self.reload_if_shown)
        context.queue_changed.connect(self.reload_if_shown)

    def _new_table(self) -> QTableView:
        table = QTableView()
        table.setModel(self.model)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        table.setAlternatingRowColors(True)
        table.setShowGrid(False)
        table.setWordWrap(False)
        across, down, selection = (
            table.horizontalHeader(),
            table.verticalHeader(),
            table.selectionModel(),
        )
        assert across is not None and down is not None and selection is not None
        down.hide()
        across.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        across.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        across.setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        across.resizeSection(0, self.fontMetrics().horizontalAdvance(local_time(86_400)) + 18)
        selection.currentRowChanged.connect(
            lambda index, _: self._show(self.model.rows[index.row()] if index.isValid() else None)
        )
        return table

    def _filter(self) -> Filter:
        person, since, until = self.person.currentData(), self.since.value(), self.until.value()
        return Filter(
            person=None if person == UNNAMED else person,
            strangers=person == UNNAMED,
            camera=self.camera.currentData(),
            since=midnight(since) if since else None,
            until=midnight(until, days_later=1) if until else None,
        )

    def refilter(self) -> None:
        self.model.load(self._filter())
        self._show(None)

    def reload(self) -> None:
        """Take up new sightings, keeping the selection and the place in the list."""
        bar, chosen = self.table.verticalScrollBar(), self.sighting
        assert bar
        people = [(name, person) for person, name in self.context.roll.names.items()]
        _offer(self.person, [("Everyone", None), ("No name", UNNAMED), *people])
        cameras = self.context.gallery.sightings.cameras()
        _offer(self.camera, [("All cameras", None), *zip(cameras, cameras, strict=True)])
        place = bar.value()
        self.model.load(self._filter(), max(place, self.table.currentIndex().row()) + READ_AHEAD)
        rows = [n for n, one in enumerate(self.model.rows) if chosen and one.id == chosen.id]
        if rows:
            self.table.selectRow(rows[0])
        else:
            self._show(None)
        bar.setValue(place)

    def _answerable(self) -> list[int]:
        return [self.sighting.id] if self.sighting and self.seen.count() else []

    def _show(self, sighting: Sighting | None) -> None:
        self.sighting = sighting
        self.seen.clear()
        if sighting is None:
            self.heading.setText("Choose a sighting" if self.model.rows else "No sightings")
            self.about.clear()
        else:
            if footage := self.context.queue.footage.get(sighting.id):
                self.seen.add(partial(film_of, footage), "")
            elif stored := self.context.gallery.sightings.walk(sighting.id):
                self.seen.add(partial(silhouette_film, stored.silhouettes), "")
            self.heading.setText(f"Is this {sighting.person}?" if sighting.person else "No name")
            score = f" Score {sighting.score:.2f}." if sighting.score else ""
            kept = "" if self.seen.count() else " Only the time and the camera are kept."
            self.about.setText(f"On {sighting.camera}, {when(sighting.time)}.{score}{kept}")
        self.answers.propose(sighting and sighting.id, sighting.person if sighting else None)

    def ask_to_export(self) -> None:
        if path := QFileDialog.getSaveFileName(self, "Export", "sightings.csv", "CSV (*.csv)")[0]:
            self.export(Path(path))

    def export(self, path: Path) -> None:
        where = self.model.where
        self.context.read(
            lambda gallery: save_csv(Sighting, gallery.sightings.all(where), path),
            lambda _: self.context.said.emit(f"Exported to {path}.", NEWS),
        )
