"""A camera's picture, with outlines, states and its zone."""

from dataclasses import dataclass

import cv2
import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QResizeEvent,
)
from PyQt6.QtWidgets import QWidget

from gaitwatch.matching.snapshot import Shown, Snapshot
from gaitwatch.outputs.drawing import colour_of, outlines_of, with_strangers_blurred
from gaitwatch.support.arrays import Array
from ui.widgets import image_of

BACKDROP, ZONE = QColor(16, 18, 22), QColor(255, 230, 90)


@dataclass(frozen=True)
class Prepared:
    snapshot: Snapshot
    image: QImage
    outlines: list[list[Array]]  # For each person


class Picture(QWidget):
    clicked = pyqtSignal(object)  # The track under the pointer, or None

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(200, 120)
        self.prepared: Prepared | None = None
        self.blur = False
        self.selected: int | None = None
        self.zone: list[tuple[float, float]] = []
        self.draft: list[tuple[float, float]] | None = None  # The corners of a zone being drawn
        self.message = ""
        self._room = (640.0, 480.0)

    def prepare(self, snapshot: Snapshot) -> None:
        """Scale and blur. Cameras call this on their own threads, so it touches no widget."""
        width, height = snapshot.frame.size
        scale = min(self._room[0] / width, self._room[1] / height, 1.0)
        image = cv2.resize(
            snapshot.frame.image, (max(round(width * scale), 1), max(round(height * scale), 1))
        )
        if self.blur:
            image = with_strangers_blurred(snapshot, image)
        self.prepared = Prepared(
            snapshot, image_of(image), [outlines_of(p) for p in snapshot.people]
        )

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._room = (
            self.width() * self.devicePixelRatioF(),
            self.height() * self.devicePixelRatioF(),
        )

    def area(self) -> QRectF:
        """Where the frame is drawn."""
        width, height = self.prepared.snapshot.frame.size if self.prepared else (4, 3)
        scale = min(self.width() / width, self.height() / height)
        area = QRectF(0, 0, width * scale, height * scale)
        area.moveCenter(QRectF(self.rect()).center())
        return area

    def _polygon(self, fractions: Array) -> QPolygonF:
        area = self.area()
        points = fractions * (area.width(), area.height()) + (area.left(), area.top())
        return QPolygonF([QPointF(x, y) for x, y in points.tolist()])

    def _paint_person(
        self, painter: QPainter, person: Shown, outlines: list[Array], size: tuple[int, int]
    ) -> None:
        colour = QColor(*colour_of(person))
        painter.setPen(QPen(colour, 3.5 if person.track == self.selected else 1.6))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for outline in outlines:
            painter.drawPolygon(self._polygon(outline / size))
        box = self._polygon(person.box.reshape(2, 2) / size).boundingRect()
        metrics = painter.fontMetrics()
        text = metrics.elidedText(person.label, Qt.TextElideMode.ElideMiddle, 220)
        tag = QRectF(0, 0, metrics.horizontalAdvance(text) + 10, metrics.height() + 2)
        tag.moveTo(
            min(max(box.center().x() - tag.width() / 2, 0), self.width() - tag.width()),
            max(box.top() - tag.height() - 4, 0),
        )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawRoundedRect(tag, 3, 3)
        painter.setPen(Qt.GlobalColor.black)
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter, prepared = QPainter(self), self.prepared
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        painter.fillRect(self.rect(), BACKDROP)
        if prepared:
            painter.drawImage(self.area(), prepared.image)
            for person, outlines in zip(prepared.snapshot.people, prepared.outlines, strict=True):
                self._paint_person(painter, person, outlines, prepared.snapshot.frame.size)
        if corners := self.zone if self.draft is None else self.draft:
            polygon = self._polygon(np.array(corners))
            painter.setPen(QPen(ZONE, 2, Qt.PenStyle.DashLine))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawPolygon(polygon)
            painter.setPen(QPen(ZONE, 7))
            painter.drawPoints(polygon)
        if self.message:
            painter.fillRect(self.rect(), QColor(0, 0, 0, 170))
            painter.setPen(Qt.GlobalColor.white)
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect().adjusted(16, 8, -16, -8), flags, self.message)
        painter.end()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        assert event
        area = self.area()
        x = min(max((event.position().x() - area.left()) / area.width(), 0.0), 1.0)
        y = min(max((event.position().y() - area.top()) / area.height(), 0.0), 1.0)
        if self.draft is not None:
            self.draft.append((round(x, 3), round(y, 3)))
        elif self.prepared:
            point = np.array((x, y)) * self.prepared.snapshot.frame.size
            under = (
                p.track
                for p in self.prepared.snapshot.people
                if (p.box[:2] - 8 <= point).all() and (point <= p.box[2:] + 8).all()
            )
            self.clicked.emit(next(under, None))
        self.update()
