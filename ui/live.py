"""The Live page: cameras in a grid, and the selected person."""

import math
from collections.abc import Sequence

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QGridLayout,
    QLineEdit,
    QListWidget,
    QProgressBar,
    QWidget,
)

from gaitwatch.live.camera_run import FrameSink
from gaitwatch.live.events import Event
from gaitwatch.matching.snapshot import Shown
from gaitwatch.site.cameras import Camera
from gaitwatch.site.settings import load_settings
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.text import clean_name, local_time, name_key
from gaitwatch.walks.walk import Walk
from ui.context import Context
from ui.silhouettes import pixmap_of
from ui.tile import Tile
from ui.widgets import STRETCH, button, column, label, panel, row, view_name

REFRESH_MS = 40
NOBODY_SELECTED = "Click a person in a picture."


class CameraDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Add camera")
        self.source, self.name = QLineEdit("0"), QLineEdit()
        self.source.setMinimumWidth(320)
        self.name.setPlaceholderText("Front door")
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow(
            label(
                "A camera's number (0 is the first), an rtsp:// or http:// address, "
                "or a video file."
            )
        )
        form.addRow("Source", row(self.source, button("File…", self._browse)))
        form.addRow("Name", self.name)
        form.addRow(buttons)

    def _browse(self) -> None:
        self.source.setText(
            QFileDialog.getOpenFileName(self, "Video file")[0] or self.source.text()
        )


class LivePage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.tiles: list[Tile] = []
        self._chosen: tuple[Tile, int] | None = None
        self._listed: list[Event] = []
        self._grid = QGridLayout()
        self.empty = panel(
            column(
                STRETCH,
                row(STRETCH, label("No camera yet", heading=True, wrap=False), STRETCH),
                row(STRETCH, button("Add camera…", self.ask_for_camera), STRETCH),
                STRETCH,
            )
        )
        self.silhouette, self.state, self.details = label(), label(heading=True), label()
        self.silhouette.setFixedSize(88, 128)
        self.details.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.details.setMinimumHeight(7 * self.fontMetrics().height())
        self.progress = QProgressBar()
        self.progress.setTextVisible(False)
        self.progress.setMaximumHeight(8)
        self.enrol_button = button("Enrol this person…", self._enrol_selected)
        self.recent = QListWidget()
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.itemActivated.connect(self._enrol_recent)
        self.recent_button = button("Enrol from this walk…", self._enrol_recent)
        side = column(
            row(self.silhouette, self.state, grow=self.state),
            self.progress,
            self.details,
            self.enrol_button,
            label("Just seen", heading=True),
            self.recent,
            self.recent_button,
            grow=self.recent,
        )
        cameras = column(self.empty, self._grid)
        self.setLayout(row(cameras, panel(side, 270), grow=cameras))
        self.timer = QTimer(self)
        self.timer.timeout.connect(self._refresh)
        self.timer.start(REFRESH_MS)

    def show_camera(
        self, camera: Camera, saved: bool, scene: str | None = None, sinks: Sequence[FrameSink] = ()
    ) -> Tile:
        tile = Tile(self.context.service, camera, saved, scene, sinks)
        tile.removed.connect(lambda: self._remove(tile))
        tile.zone_changed.connect(lambda: self._remember(tile))
        tile.picture.clicked.connect(lambda track: self._choose(tile, track))
        self.tiles.append(tile)
        self._arrange()
        return tile

    def ask_for_camera(self) -> None:
        dialog = CameraDialog(self)
        if dialog.exec() and (source := dialog.source.text().strip()):
            self.add_camera(source, dialog.name.text())

    def add_camera(self, source: str, name: str = "") -> Tile:
        saved = load_settings(self.context.gallery.home).cameras
        taken = [camera.name for camera in [*saved, *(tile.camera for tile in self.tiles)]]
        if name_key(name) in map(name_key, taken):
            raise GaitwatchError(f"There is a camera called {name} already. Choose another name.")
        camera = (
            Camera(name=clean_name(name), source=source)
            if name.strip()
            else Camera.unnamed(source, taken)
        )
        tile = self.show_camera(camera, saved=True)
        self._remember(tile)
        return tile

    def toggle_pause(self) -> None:
        for tile in self.tiles:
            tile.toggle_pause()

    def set_blur(self, blur: bool) -> None:
        for tile in self.tiles:
            tile.set_blur(blur)

    def _remember(self, tile: Tile, keep: bool = True) -> None:
        cameras = {
            camera.name: camera for camera in load_settings(self.context.gallery.home).cameras
        }
        cameras[tile.camera.name] = tile.camera.anchored()
        if not keep:
            del cameras[tile.camera.name]
        self.context.save_settings(cameras=list(cameras.values()))
        tile.saved = keep

    def _remove(self, tile: Tile) -> None:
        if tile.saved:
            self._remember(tile, keep=False)
        self.context.service.remove(tile.camera.name)
        self.tiles.remove(tile)
        self._grid.removeWidget(tile)
        tile.deleteLater()
        self._chosen = None
        self._arrange()

    def _arrange(self) -> None:
        columns = math.ceil(math.sqrt(len(self.tiles)))
        for index, tile in enumerate(self.tiles):
            self._grid.removeWidget(tile)
            self._grid.addWidget(tile, *divmod(index, columns))
        for index in range(self._grid.columnCount()):
            self._grid.setColumnStretch(index, int(index < columns))
        self.empty.setVisible(not self.tiles)

    def _choose(self, tile: Tile, track: int | None) -> None:
        self._chosen = None if track is None else (tile, track)

    def selected(self) -> tuple[Tile, Shown] | None:
        """The person who was clicked or, once they have gone, the one with the longest walk."""
        everyone = [(t, p) for t in self.tiles if t.run.snapshot for p in t.run.snapshot.people]
        for tile, person in everyone:
            if self._chosen == (tile, person.track):
                return tile, person
        return max(everyone, key=lambda pair: len(pair[1].walk.frames), default=None)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        chosen, person = self.selected() or (None, None)
        for tile in self.tiles:
            tile.picture.selected = person.track if person and tile is chosen else None
            tile.refresh()
        self._show_person(person)
        self._list_recent()

    def _show_person(self, person: Shown | None) -> None:
        self.state.setText(person.label if person else "Nobody in view")
        self.progress.setValue(
            round(100 * (1 if person.named else person.progress)) if person else 0
        )
        self.enrol_button.setEnabled(bool(person and person.walk.is_long_enough))
        if person and person.silhouette is not None:
            self.silhouette.setPixmap(pixmap_of(person.silhouette))
        else:
            self.silhouette.clear()
        lines = [person.reason.remedy] if person and person.reason else []
        if person and person.verdict:
            lines = [f"{view_name(person.view).capitalize()}. Best candidates:"]
            lines += [f"{c.score:.2f}  {c.name}" for c in person.verdict.candidates] or [
                "Nobody is enrolled."
            ]
        self.details.setText("\n".join(lines) if person else NOBODY_SELECTED)

    def _list_recent(self) -> None:
        events = [e for tile in self.tiles for e in tile.run.recent.copy()]
        events.sort(key=lambda event: -event.time)
        self.recent_button.setEnabled(bool(self.recent.selectedItems()))
        if list(map(id, events)) != list(map(id, self._listed)):
            picked = self._picked()
            self._listed = events
            self.recent.clear()
            for event in events:
                who = event.result.person or event.result.status
                self.recent.addItem(f"{local_time(event.time)[11:]}  {who} · {event.camera}")
                if event is picked:
                    self.recent.setCurrentRow(self.recent.count() - 1)

    def _picked(self) -> Event | None:
        return self._listed[self.recent.currentRow()] if self.recent.selectedItems() else None

    def _request(self, walk: Walk, camera: str) -> None:
        self.context.enrol_requested.emit(
            walk.copy(), camera, self.context.service.cameras[camera].scene
        )

    def _enrol_selected(self) -> None:
        if found := self.selected():
            self._request(found[1].walk, found[0].camera.name)

    def _enrol_recent(self) -> None:
        if event := self._picked():
            self._request(event.result.walk, event.camera)
