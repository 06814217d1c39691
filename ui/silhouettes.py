"""Walks as playable silhouettes."""

import cv2
from PyQt6.QtCore import QSize, Qt, QTimer
from PyQt6.QtGui import QHideEvent, QIcon, QPixmap, QShowEvent
from PyQt6.QtWidgets import QListView, QListWidget, QListWidgetItem

from gaitwatch.gallery.gallery import Gallery
from gaitwatch.segmenting import HEIGHT, WIDTH
from gaitwatch.support.arrays import Array
from gaitwatch.support.text import counted
from ui.widgets import image_of, view_name

ZOOM = 2
FRAME_MS = 100
KEY = Qt.ItemDataRole.UserRole


def pixmap_of(silhouette: Array, photo: Array | None = None) -> QPixmap:
    """A silhouette, enlarged, with a photo of the walker beside it if there is one."""
    picture = cv2.resize(silhouette, None, fx=ZOOM, fy=ZOOM)
    if photo is not None:
        width = min(round(photo.shape[1] * HEIGHT * ZOOM / photo.shape[0]), WIDTH * ZOOM)
        beside = cv2.resize(photo, (max(width, 1), HEIGHT * ZOOM))
        picture = cv2.hconcat([beside, cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)])
    return QPixmap.fromImage(image_of(picture))


class WalkList(QListWidget):
    """Each walk plays in a loop while it is on screen."""

    def __init__(self, with_photos: bool = False) -> None:
        super().__init__()
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        width, lines = WIDTH * ZOOM * (1 + with_photos), 3 + with_photos
        self.setIconSize(QSize(width, HEIGHT * ZOOM))
        self.setWordWrap(True)
        self.setSpacing(8 * with_photos)
        self._cell = QSize(
            width + (28 if with_photos else 72), HEIGHT * ZOOM + lines * self.fontMetrics().height()
        )
        self._walks: list[tuple[Array, Array | None]] = []
        self._frame = 0
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance)

    def clear(self) -> None:
        self._walks = []
        super().clear()

    def add(
        self, silhouettes: Array, text: str, key: object = None, photo: Array | None = None
    ) -> QListWidgetItem:
        item = QListWidgetItem(QIcon(pixmap_of(silhouettes[0], photo)), text, self)
        item.setData(KEY, key)
        item.setSizeHint(self._cell)
        self._walks.append((silhouettes, photo))
        return item

    def show_enrolled(self, gallery: Gallery, person: str, most: int = 200) -> None:
        """Show a person's newest walks."""
        self.clear()
        for walk in gallery.walks.of(person)[-most:]:
            if (silhouettes := gallery.walks.silhouettes(walk.id)) is not None:
                origin = "enrolled" if walk.sighting is None else "confirmed"
                self.add(
                    silhouettes,
                    f"{view_name(walk.view)}\n{counted(walk.frames, 'frame')}, {origin}",
                    walk.id,
                )

    def _advance(self) -> None:
        self._frame += 1
        for index, (walk, photo) in enumerate(self._walks):
            item = self.item(index)
            if item and self.visualItemRect(item).intersects(self.rect()):
                item.setIcon(QIcon(pixmap_of(walk[self._frame % len(walk)], photo)))

    def showEvent(self, event: QShowEvent | None) -> None:
        self._timer.start(FRAME_MS)

    def hideEvent(self, event: QHideEvent | None) -> None:
        self._timer.stop()
