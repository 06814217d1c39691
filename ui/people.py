"""The People page."""

from PyQt6.QtGui import QHideEvent

from gaitwatch.gallery.people import Person
from gaitwatch.site.readiness import needs
from gaitwatch.support.text import counted, name_key
from ui.context import Context, Page
from ui.films import portrait_of
from ui.person import PersonDetails
from ui.rows import Row, Rows
from ui.theme import BAD, DOUBT, GOOD
from ui.widgets import column, field, note, panel, row

LIST_WIDTH = 250  # Pixels


class PeoplePage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._everyone: list[Person] = []
        self.search, self.count = field("Search"), note()
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self._filter)
        self.list = Rows(self._describe, lambda person: person.id)
        self.details = PersonDetails(context)
        self.list.chosen.connect(lambda: self.details.show_person(self.list.item))
        left = panel(column(self.search, self.list, self.count), LIST_WIDTH)
        self.setLayout(row(left, self.details, grow=self.details))
        context.people_changed.connect(self.reload_if_shown)

    def _describe(self, person: Person) -> Row:
        gallery = self.context.gallery
        wanting = needs(person, gallery.walks.of(person.id))
        return Row(
            title=person.name,
            detail=" · ".join([counted(person.walks, "walk"), *wanting[:1]]),
            chip="expired" if person.expired else "to do" if wanting else "ready",
            tone=BAD if person.expired else DOUBT if wanting else GOOD,
            picture=portrait_of(gallery, person.id),
        )

    def reload(self) -> None:
        self._everyone = self.context.gallery.people.all()
        self._filter()

    def forget(self) -> None:
        self.details.keep_only(self.context.roll.names)
        self._everyone = self.context.gallery.people.all()
        self.search.setText("")
        self._filter()

    def hideEvent(self, event: QHideEvent | None) -> None:
        self.details.editor.save()

    def _filter(self) -> None:
        wanted, people = name_key(self.search.text()), self._everyone
        if wanted:
            people = [person for person in people if wanted in name_key(person.name)]
        self.list.empty = "Nobody matches." if self._everyone else "Nobody is enrolled yet."
        self.list.fill(people)
        self.count.setText(counted(len(people), "person", "people"))
        if people and self.list.item is None:
            self.list.choose(people[0].id)
        else:
            self.details.show_person(self.list.item)
