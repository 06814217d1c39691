"""On the Site page: retraining and calibration, retention and backups."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QComboBox, QDoubleSpinBox, QFileDialog, QProgressBar

from gaitwatch.gallery.backups import backup
from gaitwatch.gallery.gallery import Gallery
from gaitwatch.gallery.retention import DEFAULT_DAYS
from gaitwatch.site import calibration, retraining
from gaitwatch.support.progress import Progress
from ui.banner import NEWS
from ui.context import Context
from ui.tasks import Task
from ui.theme import BAD, GOOD, INFO, PLAIN
from ui.widgets import STRETCH, Card, agreed, button, column, label, note, panel, row, set_tone

RATES = {"1%": 0.01, "0.5%": 0.005, "0.1%": 0.001}  # Of strangers' walks that may be named
ABOUT_RETRAINING = "Retraining learns from confirmed walks. It switches only if it does better."
WORTHWHILE = "There are enough new walks for retraining to be worth a try."
LONGEST_DAYS = 36_500


class RecognitionCard(Card):
    offered = pyqtSignal()  # Retraining has become worthwhile.

    def __init__(self, context: Context) -> None:
        self._context = context
        self.task: Task | None = None
        self.is_worthwhile = False
        self.outcome, self.progress, self.rate = note(ABOUT_RETRAINING), QProgressBar(), QComboBox()
        self.progress.setTextVisible(False)
        self.rate.addItems(RATES)
        self.retrain_button = button("Retrain", self.retrain)
        self.calibrate_button = button("Calibrate", self._calibrate)
        self._working = panel(row(self.progress, button("Cancel", self._cancel)))
        rate = row(
            self.calibrate_button,
            label("to name at most", wrap=False),
            self.rate,
            label("of strangers", wrap=False),
            STRETCH,
        )
        heading = label("Recognition", heading=True)
        super().__init__(
            column(
                heading,
                row(self.retrain_button, STRETCH),
                rate,
                self.outcome,
                self._working,
                STRETCH,
            )
        )
        self._enable()
        context.people_changed.connect(self.consider)
        context.forgotten.connect(lambda: self._tell(ABOUT_RETRAINING, PLAIN))

    def _tell(self, text: str, tone: str) -> None:
        self.outcome.setText(text)
        set_tone(self.outcome, tone)

    def consider(self) -> None:
        recogniser = self._context.recogniser

        def is_worthwhile(_gallery: Gallery) -> bool:
            recogniser.refresh()
            return retraining.is_worthwhile(recogniser)

        def show(worthwhile: bool) -> None:
            before, self.is_worthwhile = self.is_worthwhile, worthwhile
            if worthwhile and not before and not self.task:
                self._tell(WORTHWHILE, INFO)
                self.offered.emit()

        self._context.read(is_worthwhile, show)

    def _enable(self) -> None:
        self._working.setVisible(self.task is not None)
        for action in (self.retrain_button, self.calibrate_button):
            action.setEnabled(self.task is None)

    def _cancel(self) -> None:
        if self.task:
            self.task.cancel()
            self._tell("Cancelled.", PLAIN)

    def _start(self, text: str, work: Callable[[Progress], str]) -> None:
        def run(task: Task) -> None:
            self._context.recogniser.refresh()
            task.produced.emit(work(task.progress))

        def ended() -> None:
            self.task = None
            self._enable()
            self.consider()

        if self.task:
            return
        self.task = task = Task(run)
        self._tell(text, PLAIN)
        self.progress.setValue(0)
        task.progressed.connect(lambda share: self.progress.setValue(round(100 * share)))
        task.produced.connect(lambda summary: self._tell(summary, GOOD))
        task.failed.connect(lambda message: self._tell(message, BAD))
        task.ended.connect(ended)
        self._context.run(task, quietly=True)
        self._enable()

    def retrain(self) -> None:
        recogniser = self._context.recogniser
        self._start(
            "Retraining…", lambda progress: retraining.retrain(recogniser, progress).summary
        )

    def _calibrate(self) -> None:
        recogniser, rate = self._context.recogniser, RATES[self.rate.currentText()]
        self._start(
            "Calibrating…",
            lambda progress: calibration.calibrate(recogniser, rate, progress).summary,
        )


class KeepingCard(Card):
    def __init__(self, context: Context) -> None:
        self._context = context
        self.days = QDoubleSpinBox()
        self.days.setRange(0.1, LONGEST_DAYS)
        self.days.setDecimals(1)
        self.days.setSuffix(" days")
        self.days.setValue(self._period() or DEFAULT_DAYS)
        self.save_button = button("Save", self._save)
        period = row(label("Keep sightings for", wrap=False), self.days, self.save_button, STRETCH)
        copies = row(
            button("Back up…", self._ask_to_back_up), note("The copy holds biometric data.")
        )
        copies.setStretch(1, 1)
        super().__init__(column(label("Data", heading=True), period, copies, STRETCH))

    def _period(self) -> float | None:
        return self._context.settings.retention_days or self._context.gallery.retention.days

    def _save(self) -> None:
        days, before = self.days.value(), self._period()
        question = f"Erase every sighting that is older than {days:g} days, now and from now on?"
        if (before is not None and days >= before) or agreed(self, "Erase", question):
            self._context.save_settings(retention_days=days)
            self._context.said.emit(f"Sightings are kept for {days:g} days.", NEWS)

    def _ask_to_back_up(self) -> None:
        if path := QFileDialog.getSaveFileName(self, "Back up", f"gallery-{date.today()}.sqlite")[
            0
        ]:
            self.back_up(Path(path))

    def back_up(self, path: Path) -> None:
        days = self._context.settings.retention_days
        self._context.read(
            lambda gallery: backup(gallery.store, path, days),
            lambda _: self._context.said.emit(f"Wrote {path}. Keep it safe.", NEWS),
        )
