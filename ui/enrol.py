"""The Enrol page: clips or a live walk in, a person in the gallery out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from PyQt6.QtCore import QDate, Qt
from PyQt6.QtGui import QDragEnterEvent, QDropEvent, QShowEvent
from PyQt6.QtWidgets import QComboBox, QFileDialog, QFormLayout, QLineEdit, QProgressBar, QWidget

from gaitwatch.gallery.gallery import Gallery
from gaitwatch.matching.verdict import Result
from gaitwatch.site.clips import ClipWalks
from gaitwatch.site.enrolment import sole_walker
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.text import clean_name, counted, name_key
from gaitwatch.walks.walk import Walk
from ui.context import Context
from ui.silhouettes import WalkList
from ui.tasks import Task
from ui.widgets import STRETCH, OptionalDate, agreed, button, column, label, panel, row, view_name

HINT = "Drop video clips here, or pick them. Then tick the walks that belong to the person."
CHECKED, UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


@dataclass(frozen=True)
class Offer:
    result: Result
    view: float | None
    photo: Array | None  # Shown only to choose by, and never stored
    ticked: bool
    scene: str | None  # Known for a live walk


class EnrolPage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.offers: list[Offer] = []
        self.task: Task | None = None
        self.setAcceptDrops(True)
        self.walks, self.notes = WalkList(with_photos=True), label()
        self.walks.itemChanged.connect(self._update)
        self.walks.itemDoubleClicked.connect(
            lambda item: item.setCheckState(UNCHECKED if item.checkState() == CHECKED else CHECKED)
        )
        # A dark theme draws an empty tick box all but invisibly.
        self.walks.setStyleSheet("QListView::indicator:unchecked { border: 1px solid gray }")
        self.progress = QProgressBar()
        self.cancel_button = button("Cancel", lambda: self.task.cancel() if self.task else None)
        self.pick_button = button("Pick clips…", self.pick)
        self.name, self.consent, self.scene = QLineEdit(), QLineEdit(), QComboBox()
        self.name.textChanged.connect(self._update)
        self.consent.setPlaceholderText("How and when they agreed")
        self.expiry = OptionalDate("Expires", QDate.currentDate().addYears(1))
        self.warning = label()
        self.enrol_button = button("Enrol", self._enrol)
        form = QFormLayout()
        form.addRow("Name", self.name)
        form.addRow("Consent", self.consent)
        form.addRow("Filmed by", self.scene)
        form.addRow(self.expiry)
        side = column(
            label("Who is it?", heading=True), form, self.warning, self.enrol_button, STRETCH
        )
        hint = label(HINT)
        left = column(
            row(hint, self.pick_button, button("Clear", self.clear), grow=hint),
            self.walks,
            self.notes,
            row(self.progress, self.cancel_button),
            grow=self.walks,
        )
        self.setLayout(row(left, panel(side, 320), grow=left))
        context.enrol_requested.connect(self._offer_live)
        self._update()

    def showEvent(self, event: QShowEvent | None) -> None:
        chosen = self.scene.currentText()
        self.scene.clear()
        self.scene.addItem("another camera", "")
        for name, run in self.context.service.cameras.items():
            self.scene.addItem(name, run.scene)
        self.scene.setCurrentText(chosen)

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

    def _offers_in(self, found: ClipWalks, scene: str | None) -> list[Offer]:
        recogniser = self.context.recogniser
        ticked = sole_walker(recogniser, found)
        return [
            Offer(
                r,
                r.walk.embedding(recogniser.model).view,
                found.pictures.get(r.walk.track),
                ticked,
                scene,
            )
            for r in found.results
        ]

    def add_clips(self, clips: Sequence[str]) -> None:
        def advance(task: Task, done: int, share: float) -> None:
            task.progress((done + share) / len(clips))

        def find(task: Task) -> None:
            for done, clip in enumerate(clips):
                try:
                    task.progress(done / len(clips))
                    found = self.context.recogniser.walks_in(
                        clip, progress=partial(advance, task, done)
                    )
                    task.produced.emit((self._offers_in(found, None), found.warning))
                except GaitwatchError as error:
                    task.produced.emit(([], str(error)))

        self._start(Task(find))

    def _offer_live(self, walk: Walk, camera: str, scene: str) -> None:
        def judge(task: Task) -> None:
            result = Result.of(camera, walk, self.context.recogniser.judge(walk, scene))
            task.produced.emit((self._offers_in(ClipWalks(camera, [result]), scene), ""))

        self._start(Task(judge))

    def _start(self, task: Task) -> None:
        def ended() -> None:
            self.task = None
            self._update()

        self.task = task
        self.progress.setValue(0)
        task.progressed.connect(lambda share: self.progress.setValue(round(100 * share)))
        task.produced.connect(lambda made: self._add(*made))
        task.ended.connect(ended)
        self.context.start(task)
        self._update()

    def _add(self, offers: list[Offer], note: str) -> None:
        for offer in offers:
            result = offer.result
            lines = [
                result.source.replace("\\", "/").rpartition("/")[2],
                f"{result.start_s:.1f} to {result.end_s:.1f} s, {view_name(offer.view)}",
                f"Looks like {result.person}" if result.person else "",
            ]
            self.offers.append(offer)
            item = self.walks.add(
                result.walk.silhouettes, "\n".join(lines).strip(), photo=offer.photo
            )
            item.setCheckState(CHECKED if offer.ticked else UNCHECKED)
        if offers and not offers[0].ticked:
            note += (
                f" {offers[0].result.source}: more than one person may walk in it, "
                "so nothing is ticked."
            )
        self.notes.setText(f"{self.notes.text()}\n{note.strip()}".strip())

    def clear(self) -> None:
        self.offers = []
        self.walks.clear()
        self.notes.clear()
        self._update()

    def ticked(self) -> list[Offer]:
        items = map(self.walks.item, range(self.walks.count()))
        return [
            o
            for o, item in zip(self.offers, items, strict=False)
            if item and item.checkState() == CHECKED
        ]

    def _update(self) -> None:
        ticked, name = self.ticked(), name_key(self.name.text())
        others = sorted(
            {
                o.result.person
                for o in ticked
                if o.result.person and name_key(o.result.person) != name
            }
        )
        self.warning.setText(
            f"⚠ A ticked walk already looks like {', '.join(others)}." if others else ""
        )
        self.enrol_button.setText(f"Enrol {counted(len(ticked), 'walk')}" if ticked else "Enrol")
        self.enrol_button.setEnabled(bool(ticked and name and not self.task))
        self.pick_button.setEnabled(not self.task)
        for widget in (self.progress, self.cancel_button):
            widget.setVisible(self.task is not None)

    def _enrol(self) -> None:
        name, ticked, recogniser = (
            clean_name(self.name.text()),
            self.ticked(),
            self.context.recogniser,
        )
        if self.warning.text() and not agreed(
            self, "Enrol anyway", f"{self.warning.text()} Enrol it as {name}?"
        ):
            return
        consent, expires, scene = (
            self.consent.text() or None,
            self.expiry.value(),
            self.scene.currentData(),
        )

        def store(_gallery: Gallery) -> int:
            walks = [(offer.result.walk, offer.scene or scene or "") for offer in ticked]
            return recogniser.enroll_filmed(name, walks, consent, expires)

        def done(new: int) -> None:
            self.clear()
            self.name.clear()
            self.consent.clear()
            self.expiry.show_day(None)
            self.context.said.emit(f"Enrolled {counted(new, 'new walk')} of {name}.", "news")

        self.context.change(store, done)
