"""Walks as moving pictures: in colour where there is any, and otherwise as silhouettes."""

from collections.abc import Callable, Hashable
from functools import cache

import cv2
import numpy as np
from PyQt6.QtCore import QSize, Qt, QTimer
from PyQt6.QtGui import QHideEvent, QIcon, QImage, QPixmap, QResizeEvent, QShowEvent
from PyQt6.QtWidgets import QListView, QListWidget, QListWidgetItem

from gaitwatch.gallery.coverage import StoredWalk
from gaitwatch.gallery.gallery import Gallery
from gaitwatch.gallery.walks import unpack
from gaitwatch.live.filming import HEIGHT, WIDTH
from gaitwatch.live.views import Footage
from gaitwatch.support.arrays import Array

FRAME_MS = 100
MOST_FRAMES = 40  # Of a walk's silhouettes that are played
KEY, PICTURES = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1
SPACING, TICK_BOX = 4, 30  # Pixels
TEXT_WIDTH = 9  # Line heights
CHECKED, UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
BACKDROP, FIGURE = np.array((66, 52, 42)), np.array((244, 236, 230))  # BGR, for silhouettes
_SHADES = np.linspace(BACKDROP, FIGURE, 256).astype(np.uint8)
Film = list[Array]  # BGR pictures of one size


def image_of(pixels: Array) -> QImage:
    """BGR pixels as an image that owns its memory."""
    height, width = pixels.shape[:2]
    return QImage(pixels.tobytes(), width, height, 3 * width, QImage.Format.Format_BGR888).copy()


def pixmap_of(pixels: Array) -> QPixmap:
    return QPixmap.fromImage(image_of(pixels))


def decoded(jpeg: bytes | None) -> Array | None:
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) if jpeg else None


def shaded(silhouette: Array) -> Array:
    return _SHADES[cv2.resize(silhouette, (WIDTH, HEIGHT)).astype(np.uint8)]


def silhouette_film(silhouettes: Array, photo: Array | None = None) -> Film:
    """With the walker's photo beside it, if there is one."""
    film = list(map(shaded, silhouettes[:MOST_FRAMES]))
    if photo is None:
        return film
    width = np.clip(round(photo.shape[1] * HEIGHT / photo.shape[0]), 1, WIDTH)
    beside = cv2.resize(photo, (width, HEIGHT))
    return [np.hstack([beside, frame]) for frame in film]


def film_of(footage: Footage, colour: bool = True) -> Film:
    strip = decoded(footage.strip) if colour else None
    if strip is None:
        return silhouette_film(unpack(footage.silhouettes))
    return np.hsplit(strip, footage.frames)


def stored_film(gallery: Gallery, walk: StoredWalk) -> Film:
    silhouettes = gallery.walks.silhouettes(walk.id)
    photo = decoded(gallery.walks.picture(walk.id))
    return [] if silhouettes is None else silhouette_film(silhouettes, photo)


def thumbnail_of(film: Film) -> QPixmap | None:
    return pixmap_of(film[len(film) // 2]) if film else None


def portrait_of(gallery: Gallery, person: str) -> QPixmap | None:
    """Their picture, if they agreed to one, and otherwise a silhouette."""
    if (photo := decoded(gallery.walks.portrait(person))) is not None:
        return pixmap_of(photo)
    for walk in gallery.walks.of(person)[:1]:
        if (silhouettes := gallery.walks.silhouettes(walk.id)) is not None:
            return pixmap_of(shaded(silhouettes[len(silhouettes) // 2]))
    return None


class WalkList(QListWidget):
    """Each walk plays in a loop while it is on screen, and is not read until it is."""

    def __init__(self, scale: float = 1.0, lines: int = 2, most_scale: float = 0.0) -> None:
        """With `most_scale`, the pictures grow to fill the list's height."""
        super().__init__()
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setSpacing(SPACING)
        self._scales = (scale, max(scale, most_scale))
        self._text_height = lines * self.fontMetrics().height() + 3 * SPACING
        self._height = round(scale * HEIGHT)
        self.setIconSize(QSize(2 * self._height, self._height))
        self.setMinimumHeight(self._height + self._text_height + 3 * SPACING)
        self._films: list[Callable[[], Film]] = []
        self._frame = 0
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance)
        self.itemDoubleClicked.connect(self._toggle)

    def clear(self) -> None:
        self._films = []
        super().clear()

    def add(
        self, film: Callable[[], Film], text: str, key: Hashable = None, wide: bool = False
    ) -> QListWidgetItem:
        """`wide` leaves room for a photo beside silhouettes."""
        item = QListWidgetItem(text, self)
        item.setData(KEY, key)
        item.setData(PICTURES, 2 if wide else 1)
        self._fit(item)
        self._films.append(cache(film))
        QTimer.singleShot(0, self._draw)
        return item

    def _fit(self, item: QListWidgetItem) -> None:
        pictures = item.data(PICTURES) * self._height * WIDTH // HEIGHT
        width = max(pictures + TICK_BOX, TEXT_WIDTH * self.fontMetrics().height())
        item.setSizeHint(QSize(width, self._height + self._text_height))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        room = (self.height() - self._text_height - 3 * SPACING) / HEIGHT
        self._height = round(HEIGHT * float(np.clip(room, *self._scales)))
        self.setIconSize(QSize(2 * self._height, self._height))
        for item in self.entries():
            self._fit(item)
        super().resizeEvent(event)

    def entries(self) -> list[QListWidgetItem]:
        return [item for item in map(self.item, range(self.count())) if item]

    def keys_that_are(self, state: Qt.CheckState) -> list[int]:
        tickable = (i for i in self.entries() if i.data(Qt.ItemDataRole.CheckStateRole) is not None)
        return [item.data(KEY) for item in tickable if item.checkState() == state]

    def _toggle(self, item: QListWidgetItem) -> None:
        if item.data(Qt.ItemDataRole.CheckStateRole) is not None:
            item.setCheckState(UNCHECKED if item.checkState() == CHECKED else CHECKED)

    def _advance(self) -> None:
        self._frame += 1
        self._draw()

    def _draw(self) -> None:
        if not self.isVisible():
            return
        self.blockSignals(True)  # A new picture is no change to the item.
        for item, film_of_item in zip(self.entries(), self._films, strict=True):
            if self.visualItemRect(item).intersects(self.rect()) and (film := film_of_item()):
                picture = pixmap_of(film[self._frame % len(film)])
                smooth = Qt.TransformationMode.SmoothTransformation
                icon = QIcon(scaled := picture.scaledToHeight(self._height, smooth))
                icon.addPixmap(scaled, QIcon.Mode.Selected)  # Or Qt would tint it.
                item.setIcon(icon)
        self.blockSignals(False)

    def showEvent(self, event: QShowEvent | None) -> None:
        self._timer.start(FRAME_MS)

    def hideEvent(self, event: QHideEvent | None) -> None:
        self._timer.stop()
