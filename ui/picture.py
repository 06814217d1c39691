"""A camera's picture, with outlines, labels and its zone."""

from collections.abc import Iterator

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PyQt6.QtWidgets import QWidget

from gaitwatch.live.views import PersonView, PictureView
from gaitwatch.matching.snapshot import COLLECTING, UNUSABLE
from gaitwatch.outputs.drawing import COLOURS
from gaitwatch.support.arrays import Array
from ui.films import image_of

BACKDROP, ZONE = QColor(16, 18, 22), QColor(255, 230, 90)
CROWD = 4  # Among more people than this, only verdicts and the chosen person have labels.
MOST_LIFTS = 5  # Lines by which a label may move to be clear of the others
WIDEST_LABEL, NEAR = 180, 8  # Pixels. A click this near to a box chooses its person.
Corners = list[tuple[float, float]]


class Picture(QWidget):
    clicked = pyqtSignal(object)  # The track under the pointer, or None
    double_clicked = pyqtSignal()
    drawn = pyqtSignal()  # The draft has gained a corner.

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(120, 110)
        self.image: QImage | None = None
        self.people: list[PersonView] = []
        self.selected: int | None = None
        self.zone: Corners = []
        self.draft: Corners | None = None  # The corners of a zone being drawn
        self.message = ""  # It covers the picture.
        self.advice = ""  # It lies along the picture's foot.

    def take(self, picture: PictureView) -> None:
        pixels = np.frombuffer(picture.pixels, np.uint8).reshape(picture.height, picture.width, 3)
        self.image, self.people = image_of(pixels), picture.people
        self.update()

    def area(self) -> QRectF:
        """Where the frame is drawn."""
        width, height = (self.image.width(), self.image.height()) if self.image else (4, 3)
        scale = min(self.width() / width, self.height() / height)
        area = QRectF(0, 0, width * scale, height * scale)
        area.moveCenter(QRectF(self.rect()).center())
        return area

    def _polygon(self, fractions: Array) -> QPolygonF:
        area = self.area()
        points = fractions.reshape(-1, 2) * (area.width(), area.height()) + (area.x(), area.y())
        return QPolygonF([QPointF(x, y) for x, y in points.tolist()])

    def box_of(self, person: PersonView) -> QRectF:
        return self._polygon(np.array(person.box)).boundingRect()

    def _text_of(self, person: PersonView) -> str:
        return self.fontMetrics().elidedText(
            person.label, Qt.TextElideMode.ElideMiddle, WIDEST_LABEL
        )

    def _places_for(self, person: PersonView) -> Iterator[QRectF]:
        """Above the head and then higher, and failing that below the feet."""
        box, metrics = self.box_of(person), self.fontMetrics()
        width, height = metrics.horizontalAdvance(self._text_of(person)) + 10, metrics.height() + 2
        left = min(max(box.center().x() - width / 2, 0), self.width() - width)
        steps = [(height + 2) * lift for lift in range(MOST_LIFTS)]
        tops = [box.top() - height - 4 - step for step in steps]
        tops += [box.bottom() + 4 + step for step in steps] + [box.top() + step for step in steps]
        return (QRectF(left, t, width, height) for t in tops if 0 <= t <= self.height() - height)

    def labels(self) -> list[tuple[PersonView, QRectF]]:
        """None covers another. The chosen person and then the named get the first places."""

        def rank(person: PersonView) -> tuple[bool, int, int]:
            return person.track != self.selected, list(COLOURS).index(person.kind), person.track

        placed: list[tuple[PersonView, QRectF]] = []
        for person in sorted(self.people, key=rank):
            says_little = person.kind in (COLLECTING, UNUSABLE) and person.track != self.selected
            if says_little and len(self.people) > CROWD:
                continue
            places = self._places_for(person)
            free = (tag for tag in places if not any(tag.intersects(taken) for _, taken in placed))
            if tag := next(free, None):
                placed.append((person, tag))
        return placed

    def _paint_people(self, painter: QPainter) -> None:
        labels = self.labels()
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for person in self.people:
            width = 3.5 if person.track == self.selected else 1.6
            painter.setPen(QPen(QColor(*COLOURS[person.kind]), width))
            for outline in person.outlines:
                painter.drawPolygon(self._polygon(np.frombuffer(outline, "f4")))
        for person, tag in labels:
            box = self.box_of(person)
            painter.setPen(QPen(QColor(*COLOURS[person.kind]), 1.2))
            painter.drawLine(
                tag.center(),
                QPointF(box.center().x(), box.top() if tag.top() < box.bottom() else box.bottom()),
            )
        for person, tag in labels:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(*COLOURS[person.kind]))
            painter.drawRoundedRect(tag, 4, 4)
            painter.setPen(Qt.GlobalColor.black)
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, self._text_of(person))

    def _paint_zone(self, painter: QPainter, corners: Corners) -> None:
        polygon = self._polygon(np.array(corners))
        painter.setPen(QPen(ZONE, 2, Qt.PenStyle.DashLine))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPolygon(polygon)
        painter.setPen(QPen(ZONE, 7))
        painter.drawPoints(polygon)

    def _paint_words(self, painter: QPainter) -> None:
        text, shade = self.message or self.advice, self.rect()
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        if not self.message:
            needed = painter.boundingRect(shade.adjusted(8, 0, -8, 0), flags, text)
            shade.setTop(max(self.height() - needed.height() - 8, 0))
        painter.fillRect(shade, QColor(0, 0, 0, 185))
        painter.setPen(Qt.GlobalColor.white if self.message else ZONE)
        painter.drawText(shade.adjusted(8, 0, -8, 0), flags, text)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.fillRect(self.rect(), BACKDROP)
            if self.image:
                painter.drawImage(self.area(), self.image)
                self._paint_people(painter)
            if corners := self.zone if self.draft is None else self.draft:
                self._paint_zone(painter, corners)
            if self.message or self.advice:
                self._paint_words(painter)

    def _track_at(self, point: QPointF) -> int | None:
        """A label's person, or else the one whose middle is nearest."""
        for person, tag in self.labels():
            if tag.contains(point):
                return person.track
        boxes = {p.track: self.box_of(p).adjusted(-NEAR, -NEAR, NEAR, NEAR) for p in self.people}
        under = [track for track, box in boxes.items() if box.contains(point)]
        return min(under, key=lambda t: (boxes[t].center() - point).manhattanLength(), default=None)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        assert event
        if self.draft is None:
            self.clicked.emit(self._track_at(event.position()))
        else:
            area, point = self.area(), event.position()
            x, y = (point.x() - area.x()) / area.width(), (point.y() - area.y()) / area.height()
            self.draft.append((round(min(max(x, 0), 1), 3), round(min(max(y, 0), 1), 3)))
            self.drawn.emit()
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        if self.draft is None:
            self.double_clicked.emit()
