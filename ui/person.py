"""One person: their consent, how ready each camera is for them, and their walks."""

from collections.abc import Container, Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFileDialog, QGridLayout, QWidget

from gaitwatch.gallery.coverage import DIRECTIONS, StoredWalk
from gaitwatch.gallery.exports import export_person
from gaitwatch.gallery.people import Person
from gaitwatch.site.forgetting import forget
from gaitwatch.site.readiness import lacking, odd_ones_out, on_camera
from gaitwatch.support.text import counted, name_key
from ui.banner import NEWS
from ui.context import Context
from ui.films import KEY, WalkList, stored_film
from ui.person_editor import PersonEditor
from ui.theme import BAD, DOUBT, GOOD, PLAIN, colour_of
from ui.widgets import (
    STRETCH,
    Card,
    OneLine,
    agreed,
    button,
    column,
    label,
    row,
    scrolling,
    set_tone,
)
from ui.words import day_name, direction_name, listed

ODD = "⚠ odd one out"


class Readiness(QWidget):
    """A person's walks by camera and direction. They are named best where they have one."""

    def __init__(self) -> None:
        super().__init__()
        self.grid = QGridLayout(self)
        self.grid.setContentsMargins(0, 0, 0, 0)
        self.grid.setColumnStretch(0, 1)
        self.grid.setHorizontalSpacing(16)

    def show_walks(self, walks: Sequence[StoredWalk], cameras: Sequence[str]) -> None:
        while (entry := self.grid.takeAt(0)) and (old := entry.widget()):
            old.setParent(None)
        if not cameras:
            return
        self.grid.addWidget(label("Walks by camera", wrap=False, tone=PLAIN), 0, 0)
        for place, direction in enumerate(DIRECTIONS, 1):
            self.grid.addWidget(label(direction_name(direction), wrap=False, tone=PLAIN), 0, place)
        for line, camera in enumerate(cameras, 1):
            counts, name = on_camera(walks, camera), OneLine()
            name.say(camera)
            self.grid.addWidget(name, line, 0)
            for place, count in enumerate((counts[direction] for direction in DIRECTIONS), 1):
                cell = label(
                    f"✓ {count}" if count else "none", wrap=False, tone=GOOD if count else PLAIN
                )
                self.grid.addWidget(cell, line, place, Qt.AlignmentFlag.AlignCenter)


class PersonDetails(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._shown: object = None
        self.heading, self.lacks, self.odd = label(heading=True), label(), label(tone=BAD)
        self.editor, self.readiness = PersonEditor(context), Readiness()
        self.walks = WalkList(scale=0.7, lines=4)
        self.delete_button = button("Delete walk…", self._delete_walk)
        self.forget_button = button("Forget…", self._forget)
        self.walks.itemSelectionChanged.connect(
            lambda: self.delete_button.setEnabled(bool(self.walks.selectedItems()))
        )
        walks = Card(column(self.lacks, self.readiness, self.odd, self.walks, grow=self.walks))
        cards = scrolling(column(Card(column(self.heading, self.editor)), walks, grow=walks))
        export = button("Export their data…", self._export)
        layout = column(cards, row(self.delete_button, STRETCH, export, self.forget_button))
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    @property
    def person(self) -> Person | None:
        return self.editor.person

    def keep_only(self, people: Container[str]) -> None:
        editor = self.editor
        editor.unsaved = {key: edit for key, edit in editor.unsaved.items() if key in people}
        if self.person and self.person.id not in people:
            editor.drop()

    def show_person(self, person: Person | None) -> None:
        self.editor.show_person(person)
        self.setEnabled(person is not None)
        expired = " (expired: not recognised)" if person and person.expired else ""
        self.heading.setText(person.name + expired if person else "Nobody is chosen")
        walks = self._context.gallery.walks.of(person.id) if person else []
        cameras = self._context.camera_names() if person else []
        if self._shown != (shown := (person, walks, cameras)):
            self._shown = shown
            self._show_walks(person, walks, cameras)

    def _show_walks(
        self, person: Person | None, walks: list[StoredWalk], cameras: list[str]
    ) -> None:
        gallery, ways = self._context.gallery, lacking(walk.view for walk in walks)
        wanted = (
            f"Still needed: a walk {listed(ways)}."
            if ways
            else "✓ Has walked towards, away and across."
        )
        self.lacks.setText(wanted if person else "")
        set_tone(self.lacks, DOUBT if ways else GOOD)
        self.readiness.show_walks(walks, cameras)
        self.walks.clear()
        self.odd.hide()
        self.delete_button.setEnabled(False)
        spelt = {name_key(camera): camera for camera in cameras}
        for walk in reversed(walks):
            camera = spelt.get(walk.scene, walk.scene) or "from a clip"
            text = "\n".join((direction_name(walk.direction), day_name(walk.seen_at), camera))
            has_photo = gallery.walks.picture(walk.id) is not None
            self.walks.add(partial(stored_film, gallery, walk), text, walk.id, has_photo)
        if person:
            self._context.read(lambda _: self._find_odd(person), self._flag)

    def _find_odd(self, person: Person) -> set[int]:
        recogniser = self._context.recogniser
        recogniser.refresh()
        return odd_ones_out(recogniser.matcher, person.id)

    def _flag(self, odd: set[int]) -> None:
        flagged = [item for item in self.walks.entries() if item.data(KEY) in odd]
        for item in flagged:
            item.setText(f"{item.text().removesuffix(chr(10) + ODD)}\n{ODD}")
            item.setForeground(colour_of(BAD))
        if flagged:
            self.odd.setText(
                f"⚠ {counted(len(flagged), 'walk')} unlike the others from that camera. It may be "
                "another outfit, or another person: if so, delete it."
            )
            self.odd.show()

    def _delete_walk(self) -> None:
        walk = self.walks.selectedItems()[0].data(KEY)
        if agreed(self, "Delete", "Delete this walk for good?"):
            self._context.change(lambda gallery: gallery.walks.delete(walk))

    def _export(self) -> None:
        assert self.person
        person, name = self.person.id, self.person.name
        path = QFileDialog.getSaveFileName(self, "Export", "person.zip", "ZIP (*.zip)")[0]
        if path and person in self._context.roll.names:  # They may have been forgotten meanwhile.
            self._context.change(
                lambda gallery: export_person(gallery, name, Path(path)),
                lambda _: self._context.said.emit(f"Exported to {path}.", NEWS),
            )

    def _forget(self) -> None:
        assert self.person
        name = self.person.name
        if agreed(self, "Forget", self._context.gallery.forgetting_question(name)):
            self._context.change(
                lambda gallery: forget(gallery, name),
                lambda told: self._context.said.emit(f"Forgotten. {told}", NEWS),
            )
