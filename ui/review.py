"""The Review page: groups of walks that wait for an answer."""

from functools import partial

from PyQt6.QtCore import QSize
from PyQt6.QtGui import QIcon
from PyQt6.QtWidgets import QCheckBox, QSizePolicy

from gaitwatch.live.views import GroupView
from gaitwatch.matching.verdict import LIKELY, NAMED
from gaitwatch.support.text import counted
from ui.answering import Answers
from ui.context import Context, Page
from ui.films import CHECKED, UNCHECKED, WalkList, film_of, portrait_of, thumbnail_of
from ui.rows import Row, Rows
from ui.theme import INFO, PLAIN, tone_of
from ui.widgets import STRETCH, Card, button, caption, column, label, note, panel, row
from ui.words import clock, direction_name, listed, when

QUEUE_WIDTH = 250  # Pixels
SHOWN_CANDIDATES, PORTRAIT = 3, QSize(36, 60)
LONGEST_CAPTION = 16  # Characters of a name on a button
HOW_IT_FILLS = (
    "Walks that look like an enrolled person wait here for a day, and others for two minutes. "
    "To teach a new camera, choose Start learning on the Site page: then all its walks wait."
)


def _proposed(group: GroupView) -> str | None:
    """A stranger's best candidate is only the least unlike, so "yes" is not offered for them."""
    return (
        group.candidates[0].name if group.candidates and group.status in (NAMED, LIKELY) else None
    )


class ReviewPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.group: GroupView | None = None
        self._place = 0  # In the queue, where the next group will be once this one is answered
        self.queue = Rows(self._describe, lambda group: group.id, "Nothing is waiting.")
        self.queue.chosen.connect(self._show)
        self.with_named = QCheckBox("Also show named walks")
        self.with_named.toggled.connect(self._move_on)
        self.learning = label(tone=INFO)
        self.heading, self.about, self.walks = label(heading=True), note(), WalkList(most_scale=2.0)
        self.walks.itemChanged.connect(lambda: self.answers.enable())
        self.answers = Answers(context, partial(self.walks.keys_that_are, CHECKED))
        self.answers.answered.connect(self._move_on)
        self.candidates = [button("", partial(self._pick, n)) for n in range(SHOWN_CANDIDATES)]
        evenly = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        evenly.setRetainSizeWhenHidden(True)
        for number, candidate in enumerate(self.candidates, 1):
            candidate.setIconSize(PORTRAIT)
            candidate.setMinimumHeight(PORTRAIT.height() + 14)  # So the answers never move.
            candidate.setSizePolicy(evenly)
            self.answers.on_key(str(number), candidate.click)
        self.enrol_button = button("Enrol as new… (E)", self._enrol)
        self.answers.on_key("E", self.enrol_button.click)
        question = column(
            self.heading,
            self.about,
            self.walks,
            row(label("Best candidates", wrap=False, tone=PLAIN), STRETCH, self.enrol_button),
            row(*self.candidates),
            self.answers,
            grow=self.walks,
        )
        left = column(self.learning, self.queue, self.with_named, grow=self.queue)
        card = Card(question)
        self.setLayout(row(panel(left, QUEUE_WIDTH), card, grow=card))
        context.queue_changed.connect(self.reload)
        context.status_changed.connect(self._show_learning)

    def _describe(self, group: GroupView) -> Row:
        name, last = _proposed(group), group.walks[-1]
        footage = self.context.queue.footage.get(last.id)
        return Row(
            title="Who is this?" if name is None else name + "?" * (group.status == LIKELY),
            detail=f"{counted(len(group.walks), 'walk')} · {clock(last.time)} · {group.camera}",
            chip=group.status,
            tone=tone_of(group.status),
            picture=thumbnail_of(film_of(footage)) if footage else None,
        )

    def _show_learning(self) -> None:
        names = [name for name in self.context.camera_names() if self.context.learning_until(name)]
        self.learning.setText(f"Learning: {listed(names)}. All walks there are held for a day.")
        self.learning.setVisible(bool(names))

    def reload(self) -> None:
        """A group that goes by itself leaves nothing selected, so no key answers for another."""
        groups, was_empty = self.context.queue.groups, not self.queue.items
        self.queue.fill([g for g in groups if g.status != NAMED or self.with_named.isChecked()])
        if self.queue.items and self.queue.item is None and (was_empty or not self.isVisible()):
            self.queue.choose(self.queue.items[0].id)
        self._show()
        self._show_learning()

    def _move_on(self) -> None:
        self.reload()
        if (groups := self.queue.items) and self.queue.item is None:
            self.queue.choose(groups[min(self._place, len(groups) - 1)].id)
        self.queue.setFocus()

    def go_to(self, walk: int) -> None:
        for group in self.context.queue.groups:
            if any(one.id == walk for one in group.walks):
                self.with_named.setChecked(self.with_named.isChecked() or group.status == NAMED)
                self.queue.choose(group.id)

    def _show_walks(self, group: GroupView | None) -> None:
        unticked = self.walks.keys_that_are(UNCHECKED)
        self.walks.clear()
        for walk in group.walks if group else []:
            text = f"{when(walk.time)}\n{walk.cause or direction_name(walk.direction)}"
            item = self.walks.add(
                partial(film_of, self.context.queue.footage[walk.id]), text, walk.id
            )
            item.setCheckState(UNCHECKED if walk.id in unticked else CHECKED)

    def _show_candidates(self, group: GroupView | None) -> None:
        candidates = group.candidates if group else []
        for number, shown in enumerate(self.candidates):
            shown.setEnabled(number < len(candidates))
            shown.setVisible(number < len(candidates))
            shown.setText("")
            shown.setIcon(QIcon())
        for number, (shown, one) in enumerate(zip(self.candidates, candidates, strict=False), 1):
            name = (
                one.name if len(one.name) <= LONGEST_CAPTION else f"{one.name[:LONGEST_CAPTION]}…"
            )
            shown.setText(f"{caption(name)}\n{one.score:.2f} ({number})")
            if portrait := portrait_of(self.context.gallery, one.id):
                shown.setIcon(QIcon(portrait))

    def _show(self) -> None:
        before, group = self.group, self.queue.item
        self.group, name = group, group and _proposed(group)
        if group is None:
            self.heading.setText("Choose a group" if self.queue.items else "Nothing to review")
            self.about.setText(HOW_IT_FILLS)
        else:
            self._place = self.queue.currentIndex().row()
            self.heading.setText(f"Is this {name}?" if name else "Who is this?")
            expires = min(walk.expires for walk in group.walks)
            several = " Untick any walk that is someone else's." * (len(group.walks) > 1)
            self.about.setText(f"On {group.camera}. Held until {when(expires)}.{several}")
        if group != before or group is None:
            self._show_walks(group)
            self._show_candidates(group)
        self.enrol_button.setEnabled(group is not None)
        self.answers.propose(group and group.id, name)

    def _pick(self, number: int) -> None:
        if self.group:
            self.answers.confirm(self.group.candidates[number].name)

    def _enrol(self) -> None:
        if walks := self.walks.keys_that_are(CHECKED):
            self.context.ask(lambda desk: desk.footage(walks), self.context.enrol_requested.emit)
