"""The Enrol page: clips or a camera's walks in, a person in the gallery out."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from PyQt6.QtCore import QDate, QStringListModel, Qt
from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QCheckBox, QComboBox, QCompleter, QFileDialog, QProgressBar

from gaitwatch.gallery.gallery import Gallery
from gaitwatch.live.views import Footage
from gaitwatch.site.enrolling import Consent, Ticked, enrol, resembled
from gaitwatch.site.readiness import WAYS, lacking
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.text import clean_name, counted, name_key
from ui.answering import accepts_lookalike
from ui.banner import NEWS
from ui.context import Context, Page
from ui.films import CHECKED, UNCHECKED, WalkList
from ui.offers import Offer, offer_of, offers_in
from ui.person_editor import PICTURES
from ui.tasks import Task
from ui.theme import BAD, DOUBT, GOOD, PLAIN
from ui.widgets import (
    STRETCH,
    Card,
    OptionalDate,
    button,
    column,
    field,
    form,
    label,
    note,
    row,
    set_tone,
)
from ui.words import listed

HINT = (
    "Film the person walking towards the camera, away from it and across its view, best with the "
    "camera that will watch for them. Drop the clips here, and tick the walks that are theirs."
)
SIDE_WIDTH = 300  # Pixels


class EnrolPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.offers: list[Offer] = []
        self.task: Task | None = None
        self._forgettings = 0  # What a task found before the last one is not shown.
        self.setAcceptDrops(True)
        self.walks, self.notes = WalkList(scale=0.85, lines=3), label(tone=DOUBT)
        self.walks.itemChanged.connect(self._update)
        self.progress = QProgressBar()
        self.progress.setTextVisible(False)
        self.cancel_button = button("Cancel", self._cancel)
        self.pick_button = button("Pick clips…", self.pick)
        self.name, self.consent = (
            field("New, or enrolled already"),
            field("How and when they agreed"),
        )
        self._names = QStringListModel(self)
        completer = QCompleter(self._names, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.name.setCompleter(completer)
        self.name.textChanged.connect(self._update)
        self.consent.textChanged.connect(self._update)
        self.scene, self.pictures = QComboBox(), QCheckBox(PICTURES)
        self.scene.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.expiry = OptionalDate("Expires", QDate.currentDate().addYears(1))
        self.ways = {way: label(wrap=False) for way in WAYS}
        self.warning = label(tone=BAD)
        self.enrol_button = button("Enrol", self._enrol, primary=True)
        side = column(
            label("Who is it?", heading=True),
            form(("Name", self.name), ("Consent", self.consent), ("Filmed by", self.scene)),
            self.expiry,
            self.pictures,
            label("Their walks", heading=True),
            *self.ways.values(),
            self.warning,
            STRETCH,
            self.enrol_button,
        )
        actions = row(
            self.pick_button,
            button("Clear", self.clear),
            STRETCH,
            self.progress,
            self.cancel_button,
        )
        left = column(note(HINT), actions, self.walks, self.notes, grow=self.walks)
        self.setLayout(row(left, Card(side, SIDE_WIDTH), grow=left))
        context.enrol_requested.connect(self._offer_footage)
        context.people_changed.connect(self.reload_if_shown)
        self._update()

    def reload(self) -> None:
        chosen = self.scene.currentText()
        self.scene.clear()
        self.scene.addItem("another camera", "")
        scenes = {camera.name: camera.scene for camera in self.context.cameras}
        for name in self.context.camera_names():
            if scene := scenes.get(name, name):
                self.scene.addItem(name, scene)
        self.scene.setCurrentText(chosen)
        self._names.setStringList(list(self.context.roll.names.values()))
        self._update()

    def forget(self) -> None:
        """Any offer may be of them, or named after them."""
        self._cancel()
        self._forgettings += 1
        self._reset()
        self.reload()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and (data := event.mimeData()) and data.hasUrls() and not self.task:
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (data := event.mimeData()):
            self.add_clips([url.toLocalFile() for url in data.urls() if url.isLocalFile()])

    def pick(self) -> None:
        if not self.task and (
            clips := QFileDialog.getOpenFileNames(self, "Clips of the person walking")[0]
        ):
            self.add_clips(clips)

    def add_clips(self, clips: Sequence[str]) -> None:
        recogniser = self.context.recogniser

        def advance(task: Task, done: int, share: float) -> None:
            task.progress((done + share) / len(clips))

        def find(task: Task) -> None:
            for done, clip in enumerate(clips):
                try:
                    task.progress(done / len(clips))
                    found = recogniser.walks_in(clip, progress=partial(advance, task, done))
                    found = found.fit_to_enrol()
                    task.produced.emit((offers_in(recogniser, found), found.warning))
                except GaitwatchError as error:
                    task.produced.emit(([], str(error)))

        self._start(Task(find))

    def _offer_footage(self, footage: list[Footage]) -> None:
        """What was ticked before may be someone else's, so it is unticked."""
        flaws = sorted({one.flaw for one in footage} - {""})
        remark = f"A walk is too poor to enrol: {listed(flaws)}." if flaws else ""

        def judge(task: Task) -> None:
            offers = [offer_of(self.context.recogniser, one) for one in footage if not one.flaw]
            task.produced.emit((offers, remark))

        for item in self.walks.entries():
            item.setCheckState(UNCHECKED)
        self._start(Task(judge))

    def _start(self, task: Task) -> None:
        forgettings = self._forgettings

        def add(made: tuple[list[Offer], str]) -> None:
            if forgettings == self._forgettings:
                self._add(*made)

        def ended() -> None:
            if self.task is task:
                self.task = None
            self._update()

        self.task = task
        self.progress.setValue(0)
        task.progressed.connect(lambda share: self.progress.setValue(round(100 * share)))
        task.produced.connect(add)
        task.ended.connect(ended)
        self.context.run(task)
        self._update()

    def _cancel(self) -> None:
        if self.task:
            self.task.cancel()

    def _add(self, offers: list[Offer], remark: str) -> None:
        for offer in offers:
            self.offers.append(offer)
            item = self.walks.add(offer.film.copy, offer.text, len(self.offers) - 1, wide=True)
            item.setCheckState(CHECKED if offer.ticked else UNCHECKED)
        if offers and not offers[0].ticked:
            remark += (
                f" {offers[0].origin}: more than one person may walk in it, so nothing is ticked."
            )
        self.notes.setText(f"{self.notes.text()}\n{remark.strip()}".strip())

    def clear(self) -> None:
        self.walks.clear()
        self.offers = []
        self.notes.clear()
        self._update()

    def _reset(self) -> None:
        self.clear()
        self.name.setText("")
        self.consent.setText("")
        self.pictures.setChecked(False)
        self.expiry.show_day(None)

    def ticked(self) -> list[Offer]:
        return [self.offers[number] for number in self.walks.keys_that_are(CHECKED)]

    def _update(self) -> None:
        ticked, typed, person = self.ticked(), name_key(self.name.text()), None
        with suppress(GaitwatchError):  # What is typed may be no name yet.
            person = self.context.gallery.people.find(self.name.text())
        stored = self.context.gallery.walks.of(person.id) if person else []
        missing = lacking([*(offer.view for offer in ticked), *(walk.view for walk in stored)])
        for way, shown in self.ways.items():
            shown.setText(f"○ {way}: still needed" if way in missing else f"✓ {way}")
            set_tone(shown, PLAIN if way in missing else GOOD)
        others = sorted(
            {o.looks_like for o in ticked if o.looks_like and name_key(o.looks_like) != typed}
        )
        warnings = [f"⚠ A ticked walk already looks like {listed(others)}."] if others else []
        if typed and not (self.consent.text().strip() or (person and person.consent)):
            warnings.append("⚠ There is no consent note.")
        self.warning.setText("\n".join(warnings))
        self.enrol_button.setText(f"Enrol {counted(len(ticked), 'walk')}" if ticked else "Enrol")
        self.enrol_button.setEnabled(bool(ticked and typed and not self.task))
        self.pick_button.setEnabled(not self.task)
        for widget in (self.progress, self.cancel_button):
            widget.setVisible(self.task is not None)

    def _enrol(self) -> None:
        context, name, offers = self.context, clean_name(self.name.text()), self.ticked()
        scene = self.scene.currentData() or ""
        ticked = [Ticked(offer.walk, offer.scene or scene, offer.still) for offer in offers]
        consent = Consent(
            self.consent.text() or None, self.expiry.value(), self.pictures.isChecked()
        )

        def store(_gallery: Gallery) -> int:
            new = enrol(context.recogniser, name, ticked, consent)
            for sighting in (offer.sighting for offer in offers if offer.sighting):
                with suppress(GaitwatchError):  # The service may have let go of it by now.
                    context.following.desk.confirm([sighting], name)
            return new

        def done(new: int) -> None:
            self._reset()
            stored = context.gallery.walks.of(context.gallery.people.get(name).id)
            missing = lacking(walk.view for walk in stored)
            more = f" Still needed: a walk {listed(missing)}." if missing else ""
            context.said.emit(f"Enrolled {counted(new, 'new walk')} of {name}.{more}", NEWS)

        def ask(others: list[str]) -> None:
            if accepts_lookalike(self, "Enrol anyway", others, name):
                context.change(store, done)

        self.enrol_button.setEnabled(False)
        walks = [one.walk for one in ticked]
        context.read(lambda _: resembled(context.recogniser, name, walks), ask, self._update)
