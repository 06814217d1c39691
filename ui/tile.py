"""One camera in the grid: its picture, state and controls."""

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QMenu, QSlider, QToolButton

from gaitwatch.live.alerting import DOWN
from gaitwatch.live.desk import Desk
from gaitwatch.live.views import CameraView, Wanted
from gaitwatch.sources.feeds import ENDED, LIVE, PLAYING
from ui.cameras import CameraActions
from ui.context import Context
from ui.picture import Corners, Picture
from ui.theme import INFO, PLAIN, tone_of
from ui.widgets import (
    Card,
    OneLine,
    agreed,
    button,
    column,
    label,
    panel,
    row,
    set_tone,
    small_button,
)

STEPS = 1000
LEAST_CORNERS = 3
ROOM_FOR_A_RATE = 380  # Pixels


class Tile(Card):
    enlarged = pyqtSignal()

    def __init__(self, context: Context, actions: CameraActions, camera: CameraView) -> None:
        self.context, self.camera = context, camera
        self.picture = Picture()
        self.title, self.state = OneLine(), label(wrap=False)
        self.title.setStyleSheet("font-weight: bold")
        self.learning = label("learning", wrap=False, tone=INFO)
        self.enlarge_button = small_button(
            "⤢", "Enlarge, or go back (Esc)", lambda: self.enlarged.emit()
        )
        more = small_button("⋯", "Edit, zone, learning and removal", lambda: None)
        header = row(
            self.title, self.learning, self.state, self.enlarge_button, more, grow=self.title
        )

        self.pause_button = small_button("❚❚", "Pause or play", self.toggle_pause)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, STEPS)
        self.slider.setPageStep(STEPS // 10)
        self.slider.setTracking(False)
        self.slider.valueChanged.connect(self._seek)
        self.clock = label(wrap=False, tone=PLAIN)
        self._player = panel(row(self.pause_button, self.slider, self.clock, grow=self.slider))

        self.save_zone_button = button("Save zone", self._save_draft, primary=True)
        hint = OneLine(PLAIN)
        hint.say("Click the corners of the floor to watch.")
        cancel = button("Cancel", self.stop_drawing)
        self._drawing = panel(row(hint, self.save_zone_button, cancel, grow=hint))

        layout = column(header, self.picture, self._player, self._drawing, grow=self.picture)
        super().__init__(layout)
        layout.setContentsMargins(7, 5, 7, 6)
        layout.setSpacing(4)
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(lambda: self._fill_menu(actions))
        more.setMenu(self.menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.picture.double_clicked.connect(self.enlarged)
        self.picture.drawn.connect(self._show_controls)
        self.show_state(camera)

    def _fill_menu(self, actions: CameraActions) -> None:
        menu, name = self.menu, self.camera.name
        menu.clear()
        menu.addAction("Edit or rename…", lambda: actions.edit(name))
        menu.addAction(actions.learning_caption(name), lambda: actions.toggle_learning(name))
        menu.addAction("Draw a zone", self.start_drawing)
        if self.camera.zone:
            menu.addAction("Remove the zone…", self.remove_zone)
        menu.addSeparator()
        menu.addAction("Remove this camera…", lambda: actions.remove(name))

    def wanted(self) -> Wanted:
        size = self.picture.size() * self.devicePixelRatioF()
        blur = self.context.settings.blur_strangers
        return Wanted(self.camera.run, size.width(), size.height(), blur)

    def toggle_pause(self) -> None:
        run = self.camera.run
        if self.camera.playback:
            self.context.ask(lambda desk: desk.toggle_pause(run))

    def _seek(self, step: int) -> None:
        run = self.camera.run
        if playback := self.camera.playback:
            self.context.ask(lambda desk: desk.seek(run, step / STEPS * playback.duration_s))

    def start_drawing(self) -> None:
        self.picture.draft = []
        self._show_controls()

    def stop_drawing(self) -> None:
        """The zone stays as it was."""
        self.picture.draft = None
        self._show_controls()

    def _save_zone(self, zone: Corners) -> None:
        run = self.camera.run

        def save(desk: Desk) -> None:
            camera = desk.camera(run)
            desk.save_camera(camera.name, camera.corrected(zone=zone))

        self.context.ask(save)

    def _save_draft(self) -> None:
        if draft := self.picture.draft:
            self._save_zone(draft)
        self.stop_drawing()

    def remove_zone(self) -> None:
        if agreed(self, "Remove", "Remove the zone, and watch the whole picture?"):
            self._save_zone([])

    def _show_controls(self) -> None:
        draft = self.picture.draft
        self._drawing.setVisible(draft is not None)
        self._player.setVisible(draft is None and self.camera.playback is not None)
        self.save_zone_button.setEnabled(len(draft or []) >= LEAST_CORNERS)
        self.picture.update()

    def show_state(self, camera: CameraView) -> None:
        self.camera, picture = camera, self.picture
        self.title.say(camera.name)
        has_rate = camera.state in (LIVE, PLAYING) and camera.fps and self.width() > ROOM_FOR_A_RATE
        self.state.setText(f"● {camera.state}" + (f" · {camera.fps:.0f} fps" if has_rate else ""))
        set_tone(self.state, tone_of(camera.state))
        self.learning.setVisible(self.context.learning_until(camera.name) is not None)
        is_down = camera.state in DOWN
        picture.message = (
            f"{camera.state.capitalize()}\n{camera.problem}".strip() if is_down else ""
        )
        picture.advice, picture.zone = camera.advice or camera.problem, camera.zone
        if playback := camera.playback:
            self.pause_button.setText(
                "↻" if camera.state == ENDED else "▶" if playback.paused else "❚❚"
            )
            self.clock.setText(f"{playback.position_s:.0f} / {playback.duration_s:.0f} s")
            if playback.duration_s and not self.slider.isSliderDown():
                self.slider.blockSignals(True)
                self.slider.setValue(round(STEPS * playback.position_s / playback.duration_s))
                self.slider.blockSignals(False)
        self._show_controls()
