"""Beside the cameras: the person who was clicked, and the walks that have just ended."""

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QProgressBar, QWidget

from gaitwatch.live.views import GroupView, PersonView, WalkView
from gaitwatch.matching.verdict import NAMED
from gaitwatch.segmenting import HEIGHT, WIDTH
from ui.context import Context
from ui.films import film_of, pixmap_of, shaded, thumbnail_of
from ui.rows import Row, Rows
from ui.theme import tone_of
from ui.widgets import Card, OneLine, button, column, label, note, row
from ui.words import clock, direction_name

MOST_JUST_SEEN = 30
SHOWN_CANDIDATES = 3
Seen = tuple[GroupView, WalkView]


class ChosenPerson(Card):
    """The choice is of one track, and never passes to anyone else."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.run: int | None = None
        self.track: int | None = None
        self.silhouette, self.state, self.details = label(wrap=False), OneLine(), note()
        self.silhouette.setFixedSize(54, 90)
        self.silhouette.setScaledContents(True)
        self.state.setStyleSheet("font-weight: bold")
        self.details.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.details.setFixedHeight(self.silhouette.height() - self.details.fontMetrics().height())
        self.progress = QProgressBar()
        self.progress.setTextVisible(False)
        self.enrol_button = button("Enrol this person…", self._enrol)
        words = column(self.state, self.details)
        super().__init__(
            column(row(self.silhouette, words, grow=words), self.progress, self.enrol_button)
        )
        self.choose(None, None)

    def choose(self, run: int | None, track: int | None) -> None:
        self.run, self.track = run, track
        self.silhouette.setPixmap(pixmap_of(shaded(np.zeros((HEIGHT, WIDTH), np.uint8))))
        self.state.say("Nobody chosen")
        self.details.setText("Click a person in a picture.")
        self.progress.setValue(0)
        self.enrol_button.setEnabled(False)

    def follow(self, run: int, people: list[PersonView]) -> None:
        if run != self.run:
            return
        person = next((person for person in people if person.track == self.track), None)
        if person is None:
            has_walk = self.enrol_button.isEnabled()
            self.state.say("Out of view")
            self.details.setText(
                "Their walk can still be enrolled." if has_walk else "They gave no walk."
            )
            return
        self.state.say(person.label)
        self.progress.setValue(round(100 * person.progress))
        if person.has_walk:
            self.enrol_button.setEnabled(True)
        if person.silhouette:
            silhouette = np.frombuffer(person.silhouette, np.uint8).reshape(HEIGHT, WIDTH)
            self.silhouette.setPixmap(pixmap_of(shaded(silhouette)))
        scores = [f"{one.score:.2f}  {one.name}" for one in person.candidates[:SHOWN_CANDIDATES]]
        lines = [direction_name(person.direction), *scores] if person.direction else scores
        self.details.setText("\n".join(lines) or person.remedy)

    def _enrol(self) -> None:
        run, track, context = self.run, self.track, self._context
        if run is not None and track is not None:
            context.ask(
                lambda desk: desk.footage_of_track(run, track), context.enrol_requested.emit
            )


class JustSeen(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._shown: object = None
        self.rows = Rows(self._describe, lambda seen: seen[1].id, "Walks appear here as they end.")
        self.review_button = button("Review…", self._review)
        self.enrol_button = button("Enrol…", self._enrol)
        self.rows.chosen.connect(self._enable)
        self.rows.activated.connect(self._review)
        buttons = row(self.review_button, self.enrol_button)
        layout = column(label("Just seen", heading=True), self.rows, buttons, grow=self.rows)
        layout.setContentsMargins(0, 4, 0, 0)
        self.setLayout(layout)

    def _describe(self, seen: Seen) -> Row:
        group, walk = seen
        is_named, footage = walk.status == NAMED, self._context.queue.footage.get(walk.id)
        colour = is_named or not self._context.settings.blur_strangers
        return Row(
            title=group.candidates[0].name if is_named and group.candidates else "No name",
            detail=f"{clock(walk.time)} · {group.camera}",
            chip=walk.status,
            tone=tone_of(walk.status),
            picture=thumbnail_of(film_of(footage, colour)) if footage else None,
        )

    def reload(self) -> None:
        groups = self._context.queue.groups
        if self._shown != (shown := (groups, self._context.settings.blur_strangers)):
            self._shown = shown
            seen = [(group, walk) for group in groups for walk in group.walks]
            self.rows.fill(sorted(seen, key=lambda one: -one[1].id)[:MOST_JUST_SEEN])
            self._enable()

    def _enable(self) -> None:
        for action in (self.review_button, self.enrol_button):
            action.setEnabled(self.rows.item is not None)

    def _review(self) -> None:
        if seen := self.rows.item:
            self._context.review_requested.emit(seen[1].id)

    def _enrol(self) -> None:
        context = self._context
        if seen := self.rows.item:
            context.ask(lambda desk: desk.footage([seen[1].id]), context.enrol_requested.emit)
