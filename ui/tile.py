"""One camera in the grid: its picture, state and controls."""

from collections.abc import Sequence

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QFrame, QSizePolicy, QSlider

from gaitwatch.live.camera_run import FrameSink
from gaitwatch.live.service import Service
from gaitwatch.site.cameras import Camera
from gaitwatch.sources.feeds import (
    CONNECTING,
    ENDED,
    LIVE,
    OFFLINE,
    PLAYING,
    RECONNECTING,
    FileFeed,
)
from ui.picture import Picture
from ui.widgets import button, column, label, row, small_button

STEPS = 1000


class Tile(QFrame):
    removed = pyqtSignal()
    zone_changed = pyqtSignal()

    def __init__(
        self,
        service: Service,
        camera: Camera,
        saved: bool,
        scene: str | None,
        sinks: Sequence[FrameSink],
    ) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.camera, self.saved, self.picture = camera, saved, Picture()
        self.picture.zone, self.picture.blur = (
            camera.zone,
            service.recogniser.settings.blur_strangers,
        )
        self.run = service.add(camera, scene, saved, [self.picture.prepare, *sinks])
        self.title = label(wrap=False)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.zone_button = small_button("Zone", "Draw the zone to watch", self._draw_zone)
        self.pause_button = button("Pause", self.toggle_pause)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, STEPS)
        self.slider.setPageStep(STEPS // 10)
        self.slider.setTracking(False)
        self.slider.valueChanged.connect(self._seek)
        self.clock = label(wrap=False)
        header = row(
            self.title,
            self.zone_button,
            small_button("×", "Remove this camera", self.removed.emit),
            grow=self.title,
        )
        controls = row(self.pause_button, self.slider, self.clock, grow=self.slider)
        layout = column(header, self.picture, controls, grow=self.picture)
        layout.setContentsMargins(6, 6, 6, 6)
        self.setLayout(layout)
        self.file = self.run.feed if isinstance(self.run.feed, FileFeed) else None
        for control in (self.pause_button, self.slider, self.clock):
            control.setVisible(self.file is not None)
        self._drawn: object = None

    def toggle_pause(self) -> None:
        if self.file and self.file.state == ENDED:
            self.file.paused = False
            self.file.seek(0)
        elif self.file:
            self.file.paused = not self.file.paused

    def _seek(self, step: int) -> None:
        if self.file:
            self.file.seek(step / STEPS * self.file.duration)

    def _draw_zone(self) -> None:
        draft, self.picture.draft = self.picture.draft, [] if self.picture.draft is None else None
        self.zone_button.setText("Done" if draft is None else "Zone")
        if draft is not None:
            self.picture.zone = self.camera.zone = draft if len(draft) >= 3 else []
            self.zone_changed.emit()
        self.picture.update()

    def set_blur(self, blur: bool) -> None:
        self.picture.blur = blur
        if self.run.snapshot:
            self.picture.prepare(self.run.snapshot)

    def refresh(self) -> None:
        run, picture = self.run, self.picture
        state, snapshot = run.state, run.snapshot
        rate = f" · {run.fps:.0f} fps" if state in (LIVE, PLAYING) and run.fps else ""
        hint = "Click the corners of the floor to watch"
        self.title.setText(f"{self.camera.name} · {state}{rate}" if picture.draft is None else hint)
        down = state in (CONNECTING, RECONNECTING, OFFLINE)
        picture.message = f"{state.capitalize()}\n{run.problem}".strip() if down else ""
        if self.file and snapshot:
            self.pause_button.setText(
                "Replay" if state == ENDED else "Play" if self.file.paused else "Pause"
            )
            self.clock.setText(f"{snapshot.frame.time:.0f} / {self.file.duration:.0f} s")
            if self.file.duration and not self.slider.isSliderDown():
                self.slider.blockSignals(True)
                self.slider.setValue(round(STEPS * snapshot.frame.time / self.file.duration))
                self.slider.blockSignals(False)
        if self._drawn != (drawn := (id(picture.prepared), picture.message)):
            self._drawn = drawn
            picture.update()
