"""The Visits page: who came today, when each person was last seen, and their visits."""

import itertools
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from PyQt6.QtWidgets import QComboBox, QFileDialog

from gaitwatch.gallery.gallery import Gallery
from gaitwatch.gallery.sightings import Filter, Sighting
from gaitwatch.outputs.records import save_csv
from gaitwatch.site.visits import Visit, visits_in
from gaitwatch.support.text import counted
from ui.banner import NEWS
from ui.context import Context, Page
from ui.films import portrait_of
from ui.rows import Row, Rows
from ui.theme import GOOD, PLAIN
from ui.widgets import STRETCH, button, column, label, note, panel, row
from ui.words import clock, midnight, when

PERIODS = {"Today": 0, "The last 7 days": 6, "All that is kept": None}  # Days before today
MOST_LISTED = 500  # Visits. An export has them all.
LIST_WIDTH = 300  # Pixels


@dataclass(frozen=True)
class LastSeen:
    person: str | None  # An id, or None for the row of everyone
    name: str
    sighting: Sighting | None


@dataclass(frozen=True)
class Found:
    people: list[LastSeen]
    unnamed_today: int
    visits: list[Visit]


def _find(gallery: Gallery, where: Filter) -> Found:
    with gallery.store.reading():
        names, last = gallery.people.names(), gallery.sightings.last_of_each()
    by_name = {sighting.person: sighting for sighting in last}
    people = [LastSeen(person, name, by_name.get(name)) for person, name in names.items()]
    people.sort(key=lambda one: -one.sighting.time if one.sighting else 0)
    visits = list(itertools.islice(visits_in(gallery, where), MOST_LISTED))
    return Found(people, gallery.sightings.unnamed_since(midnight(date.today())), visits)


def _came_today(seen: LastSeen) -> bool:
    return seen.sighting is not None and seen.sighting.time >= midnight(date.today())


class VisitsPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._is_reading = self._is_outdated = False
        self._ids: dict[str, str | None] = {}  # By name
        self.headline, self.unnamed = label(heading=True, wrap=False), note()
        self.people = Rows(self._describe_person, lambda seen: seen.person)
        self.people.chosen.connect(self.reload)
        self.visits = Rows(
            self._describe_visit, lambda visit: (visit.person, visit.first), "No visits."
        )
        self.period = QComboBox()
        self.period.addItems(PERIODS)
        self.period.currentIndexChanged.connect(self.reload)
        export = button("Export CSV…", self._export)
        top = row(column(self.headline, self.unnamed), STRETCH, self.period, export)
        body = row(panel(column(self.people), LIST_WIDTH), self.visits, grow=self.visits)
        self.setLayout(column(top, body, grow=body))
        context.gallery_changed.connect(self.reload_if_shown)

    def _describe_person(self, seen: LastSeen) -> Row:
        if seen.person is None:
            return Row(seen.name, "All visits")
        last = seen.sighting
        return Row(
            title=seen.name,
            detail=f"Last seen {when(last.time)} · {last.camera}" if last else "Not seen",
            chip="came today" if _came_today(seen) else "",
            tone=GOOD,
            picture=portrait_of(self.context.gallery, seen.person),
        )

    def _describe_visit(self, visit: Visit) -> Row:
        until = f" to {clock(visit.last)}" if clock(visit.last) != clock(visit.first) else ""
        person = self._ids.get(visit.person)
        return Row(
            title=visit.person,
            detail=f"{when(visit.first)}{until} · {', '.join(visit.cameras)}",
            chip=counted(visit.sightings, "walk"),
            tone=PLAIN,
            picture=portrait_of(self.context.gallery, person) if person else None,
        )

    def _filter(self) -> Filter:
        days, chosen = PERIODS[self.period.currentText()], self.people.item
        since = None if days is None else midnight(date.today(), -days)
        return Filter(person=chosen and chosen.person, since=since)

    def reload(self) -> None:
        """One reading at a time, and one more if anything changed meanwhile."""
        self._is_outdated = self._is_reading
        if not self._is_reading:
            self._is_reading, where = True, self._filter()
            self.context.read(lambda gallery: _find(gallery, where), self._show, self._ended)

    def _ended(self) -> None:
        self._is_reading = False
        if self._is_outdated:
            self.reload()

    def forget(self) -> None:
        self.people.fill([])
        self.visits.fill([])
        self.reload()

    def _show(self, found: Found) -> None:
        self._ids = {seen.name: seen.person for seen in found.people}
        came = sum(map(_came_today, found.people))
        self.headline.setText(
            f"{counted(came, 'person', 'people') if came else 'Nobody enrolled'} came today"
        )
        self.unnamed.setText(f"{counted(found.unnamed_today, 'walk')} today had no name.")
        self.people.fill([LastSeen(None, "Everyone", None), *found.people])
        self.visits.fill(found.visits)
        if self.people.item is None:
            self.people.choose(None)

    def _export(self) -> None:
        where = self._filter()
        if path := QFileDialog.getSaveFileName(self, "Export", "visits.csv", "CSV (*.csv)")[0]:
            self.context.read(
                lambda gallery: save_csv(Visit, visits_in(gallery, where), Path(path)),
                lambda _: self.context.said.emit(f"Exported to {path}.", NEWS),
            )
