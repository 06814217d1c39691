"""The main window: four pages, menus, and the banner for errors and alerts."""

import logging
from collections.abc import Callable
from functools import partial

from PyQt6.QtGui import QAction, QCloseEvent, QKeySequence
from PyQt6.QtWidgets import QApplication, QMainWindow, QMenu, QMessageBox, QTabWidget, QWidget

from gaitwatch.live.events import Event
from gaitwatch.live.faults import log
from gaitwatch.matching.verdict import STRANGER
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.support.text import counted, local_time
from ui.context import Context
from ui.enrol import EnrolPage
from ui.live import LivePage
from ui.people import PeoplePage
from ui.sightings import SightingsPage
from ui.widgets import Banner, button, column, label, panel, row

FIRST_START = (
    "Nobody is enrolled yet, so everyone is a stranger. Enrol a person who has agreed to it, from "
    "clips of them walking or from a walk that a camera has just seen."
)
ABOUT = (
    "Gaitwatch recognises enrolled people by how they walk.\n\nA match is a candidate until you "
    "confirm it. Biometric identification is regulated: use it on your own premises, with "
    "consent.\n\nFree software under the GNU AGPL, version 3."
)


class _ToBanner(logging.Handler):
    def __init__(self, context: Context) -> None:
        super().__init__(logging.WARNING)
        self._context = context

    def emit(self, record: logging.LogRecord) -> None:
        if not hasattr(record, "camera"):  # A camera's own trouble shows on its tile.
            self._context.said.emit(record.getMessage(), "error")


class Window(QMainWindow):
    def __init__(self, recogniser: Recogniser) -> None:
        super().__init__()
        self.setWindowTitle("Gaitwatch")
        self.resize(1200, 740)
        self.context = context = Context(recogniser)
        self.banner, self.tabs, self.status = Banner(), QTabWidget(), label(wrap=False)
        self.live, self.people = LivePage(context), PeoplePage(context)
        self.enrol, self.sightings = EnrolPage(context), SightingsPage(context)
        for name, page in (
            ("Live", self.live),
            ("People", self.people),
            ("Enrol", self.enrol),
            ("Sightings", self.sightings),
        ):
            self.tabs.addTab(page, name)
        advice = label(FIRST_START)
        self.first_start = panel(
            row(advice, button("Enrol someone…", self._enrol_clips), grow=advice)
        )
        centre = QWidget()
        centre.setLayout(column(self.banner, self.first_start, self.tabs, grow=self.tabs))
        self.setCentralWidget(centre)
        if bar := self.statusBar():
            bar.addPermanentWidget(self.status)
        self._build_menus()

        context.said.connect(self.banner.say)
        context.sighted.connect(self._alert)
        context.gallery_changed.connect(self._summarise)
        context.enrol_requested.connect(lambda *_: self.tabs.setCurrentWidget(self.enrol))
        self._handler = _ToBanner(context)
        log.addHandler(self._handler)
        self._closed = False
        self._summarise()

    def _action(self, menu: QMenu, text: str, keys: str, act: Callable[[], object]) -> QAction:
        action = QAction(text, self)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(lambda: act())
        menu.addAction(action)
        return action

    def _switch(self, menu: QMenu, text: str, keys: str, setting: str) -> QAction:
        action = self._action(
            menu, text, keys, lambda: self.context.save_settings(**{setting: action.isChecked()})
        )
        action.setCheckable(True)
        action.setChecked(getattr(self.context.recogniser.settings, setting))
        return action

    def _build_menus(self) -> None:
        file, view, about = menus = [QMenu(title, self) for title in ("&File", "&View", "&Help")]
        self._action(file, "Add &camera…", "Ctrl+N", self.live.ask_for_camera)
        self._action(file, "&Enrol from clips…", "Ctrl+O", self._enrol_clips)
        self._action(file, "E&xport sightings…", "Ctrl+E", self.sightings.ask_to_export)
        file.addSeparator()
        self._action(file, "&Quit", "Ctrl+Q", self.close)
        for index in range(self.tabs.count()):
            self._action(
                view,
                f"&{self.tabs.tabText(index)}",
                f"Ctrl+{index + 1}",
                partial(self.tabs.setCurrentIndex, index),
            )
        self._action(view, "&Find person", "Ctrl+F", self._find)
        view.addSeparator()
        self._action(
            view,
            "Pa&use or play files",
            "Ctrl+P",
            self.live.toggle_pause,
        )
        self.blur = self._switch(view, "&Blur strangers", "Ctrl+B", "blur_strangers")
        self.blur.toggled.connect(self.live.set_blur)
        self.alert_strangers = self._switch(view, "&Alert on any stranger", "", "alert_strangers")
        self._action(
            view,
            "Full scree&n",
            "F11",
            lambda: self.showNormal() if self.isFullScreen() else self.showFullScreen(),
        )
        self._action(
            about, "&About Gaitwatch", "F1", lambda: QMessageBox.about(self, "Gaitwatch", ABOUT)
        )
        if bar := self.menuBar():
            for menu in menus:
                bar.addMenu(menu)

    def _enrol_clips(self) -> None:
        self.tabs.setCurrentWidget(self.enrol)
        self.enrol.pick()

    def _find(self) -> None:
        self.tabs.setCurrentWidget(self.people)
        self.people.search.setFocus()

    def _summarise(self) -> None:
        people, recogniser = self.context.gallery.people.count(), self.context.recogniser
        self.first_start.setVisible(not people)
        segmenter = {"yolo": "YOLO", "motion": "Motion"}[recogniser.settings.segmenter]
        self.status.setText(
            f"{counted(people, 'person', 'people')} enrolled · {segmenter} silhouettes · "
            f"running on {recogniser.provider} "
        )

    def _alert(self, event: Event) -> None:
        name = event.result.person
        if name:
            person = self.context.gallery.people.find(name)
            wanted = bool(person and person.alert)
        else:
            wanted = (
                event.result.final
                and event.result.status == STRANGER
                and self.alert_strangers.isChecked()
            )
        if wanted:
            self.banner.say(
                f"{local_time(event.time)[11:]}  {name or 'A stranger'} was seen on "
                f"{event.camera}.",
                "alert",
            )
            QApplication.alert(self)
            QApplication.beep()

    def closeEvent(self, event: QCloseEvent | None) -> None:
        if not self._closed:
            self._closed = True
            self.live.timer.stop()
            log.removeHandler(self._handler)
            self.context.close()
