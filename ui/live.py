"""The Live page: cameras in a grid, the chosen person, and who has just been seen."""

import math

from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QHideEvent, QKeySequence, QResizeEvent, QShortcut
from PyQt6.QtWidgets import QGridLayout

from gaitwatch.live.views import PictureView
from ui.cameras import CameraActions
from ui.context import Context, Page
from ui.passing import ChosenPerson, JustSeen
from ui.tile import Tile
from ui.widgets import STRETCH, Card, button, column, label, note, panel, row, scrolling

SIDE_WIDTH, LEAST_TILE_WIDTH = 240, 260  # Pixels. With too many cameras for that, the grid scrolls.
TILE_SHAPE = 1.3  # Width over height, with its controls


class LivePage(Page):
    def __init__(self, context: Context, cameras: CameraActions) -> None:
        super().__init__(context)
        self.tiles: dict[int, Tile] = {}  # By run
        self.enlarged: Tile | None = None
        self._cameras = cameras
        self._grid = QGridLayout()
        self._empty_heading = label(heading=True, wrap=False)
        self._add_button = button("Add camera…", cameras.add, primary=True)
        centred = (self._empty_heading, self._add_button)
        self.empty = Card(column(STRETCH, *(row(STRETCH, w, STRETCH) for w in centred), STRETCH))
        self.chosen, self.just_seen = ChosenPerson(context), JustSeen(context)
        self.first_start = note("Nobody is enrolled yet, so everyone is a stranger. See Enrol.")
        side = column(self.first_start, self.chosen, self.just_seen, grow=self.just_seen)
        self._area = scrolling(column(self.empty, self._grid))
        self.setLayout(row(self._area, panel(side, SIDE_WIDTH), grow=self._area))
        QShortcut(QKeySequence("Esc"), self).activated.connect(self._escape)
        context.status_changed.connect(self.reload)
        context.people_changed.connect(self.reload)
        context.settings_changed.connect(self.reload)
        context.queue_changed.connect(self.just_seen.reload)
        context.following.pictures.connect(self._take_pictures)

    def tile(self, name: str) -> Tile | None:
        return next((tile for tile in self.tiles.values() if tile.camera.name == name), None)

    def _add_tile(self, tile: Tile) -> None:
        tile.enlarged.connect(lambda: self.enlarge(None if self.enlarged else tile))
        tile.picture.clicked.connect(lambda track: self.choose(tile, track))
        self.tiles[tile.camera.run] = tile

    def _drop_tile(self, run: int) -> None:
        tile = self.tiles.pop(run)
        if self.enlarged is tile:
            self.enlarged = None
        if self.chosen.run == run:
            self.chosen.choose(None, None)
        self._grid.removeWidget(tile)
        tile.title.say("")
        tile.hide()
        tile.deleteLater()

    def reload(self) -> None:
        cameras = {camera.run: camera for camera in self.context.cameras}
        is_changed = cameras.keys() != self.tiles.keys()
        for run in self.tiles.keys() - cameras.keys():
            self._drop_tile(run)
        for run, camera in cameras.items():
            if run not in self.tiles:
                self._add_tile(Tile(self.context, self._cameras, camera))
            self.tiles[run].show_state(camera)
        if is_changed:
            self._arrange()
        self._empty_heading.setText(
            "No camera yet" if self.context.status else "Nothing is watched"
        )
        self._add_button.setVisible(self.context.status is not None)
        self.first_start.setVisible(not self.context.roll.names)
        self.just_seen.reload()
        self._want_pictures()

    def forget(self) -> None:
        for tile in self.tiles.values():
            tile.picture.people = []
        self.chosen.choose(None, None)
        self.reload()

    def _want_pictures(self) -> None:
        shown = (tile for tile in self.tiles.values() if tile.isVisible())
        self.context.following.wanted = [tile.wanted() for tile in shown]

    def hideEvent(self, event: QHideEvent | None) -> None:
        self.context.following.wanted = []

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._arrange()

    def _columns_for(self, tiles: int) -> int:
        """The number that makes the pictures largest."""

        def tile_width(columns: int) -> float:
            height = self._area.height() / math.ceil(tiles / columns)
            return min(self._area.width() / columns, TILE_SHAPE * height)

        most = min(tiles, self._area.width() // LEAST_TILE_WIDTH)
        return max(range(1, most + 1), key=tile_width, default=1)

    def _arrange(self) -> None:
        shown = [self.enlarged] if self.enlarged else list(self.tiles.values())
        columns = self._columns_for(len(shown))
        for tile in self.tiles.values():
            self._grid.removeWidget(tile)
        for index, tile in enumerate(shown):
            self._grid.addWidget(tile, *divmod(index, columns))
        for tile in self.tiles.values():
            tile.setVisible(tile in shown)
        for index in range(self._grid.columnCount()):
            self._grid.setColumnStretch(index, int(index < columns))
        for index in range(self._grid.rowCount()):
            self._grid.setRowStretch(index, int(index * columns < len(shown)))
        self.empty.setVisible(not shown)
        QTimer.singleShot(0, self._want_pictures)  # Once the tiles have their sizes

    def enlarge(self, tile: Tile | None) -> None:
        self.enlarged = tile
        self._arrange()

    def _escape(self) -> None:
        drawing = [tile for tile in self.tiles.values() if tile.picture.draft is not None]
        for tile in drawing:
            tile.stop_drawing()
        if not drawing:
            self.enlarge(None)

    def toggle_pause(self) -> None:
        for tile in self.tiles.values():
            tile.toggle_pause()

    def choose(self, chosen: Tile, track: int | None) -> None:
        for tile in self.tiles.values():
            tile.picture.selected = track if tile is chosen else None
            tile.picture.update()
        self.chosen.choose(None if track is None else chosen.camera.run, track)
        self.chosen.follow(chosen.camera.run, chosen.picture.people)

    def _take_pictures(self, pictures: list[PictureView]) -> None:
        for picture in pictures:
            if self.isVisible() and (tile := self.tiles.get(picture.run)):
                tile.picture.take(picture)
                self.chosen.follow(picture.run, picture.people)
