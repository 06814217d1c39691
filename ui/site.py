"""The Site page: the cameras' health, and everything that keeps a site running."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from PyQt6.QtWidgets import QPushButton

from gaitwatch.support.text import counted, name_key
from gaitwatch.tracking.reasons import USABLE, Reason
from ui.broker import BrokerCard
from ui.cameras import CameraActions
from ui.context import Context, Page
from ui.rows import Row, Rows
from ui.theme import BAD, PLAIN, tone_of
from ui.upkeep import KeepingCard, RecognitionCard
from ui.widgets import STRETCH, Card, button, column, label, row, scrolling, set_tone
from ui.words import when

NOT_WATCHED = "not watched"
MOST_ROWS_SHOWN = 4


@dataclass(frozen=True)
class Health:
    name: str
    state: str
    trouble: str
    learning_until: float | None
    tracks: Counter[str]
    known: int  # People who have a walk from it
    enrolled: int

    @property
    def summary(self) -> str:
        parts = [f"has walks of {self.known} of {counted(self.enrolled, 'person', 'people')}"]
        if self.tracks:
            parts.append(
                f"{self.tracks[USABLE]:,} of {counted(self.tracks.total(), 'track')} gave a walk"
            )
        if self.learning_until:
            parts.insert(0, f"learning until {when(self.learning_until)}")
        return " · ".join(parts)

    @property
    def remedy(self) -> str:
        """For the commonest reason why its tracks gave no walk."""
        count, reason = max(((self.tracks[r.label], r) for r in Reason), key=lambda pair: pair[0])
        return (
            f"{counted(count, 'track')} gave no walk: {reason.label}. {reason.remedy}"
            if count
            else ""
        )


def _describe(camera: Health) -> Row:
    detail = f"⚠ {camera.trouble}" if camera.trouble else camera.summary
    return Row(camera.name, detail, camera.state, tone_of(camera.state))


class SitePage(Page):
    def __init__(self, context: Context, actions: CameraActions) -> None:
        super().__init__(context)
        self._actions = actions
        self._tracks: dict[str, Counter[str]] = {}
        self._known: dict[str, int] = {}
        self.cameras = Rows(_describe, lambda camera: camera.name, "No camera yet.")
        self.cameras.chosen.connect(self._show_chosen)
        self.details = label()
        self.edit_button = self._for_chosen("Edit or rename…", actions.edit)
        self.cameras.activated.connect(self.edit_button.click)
        self.learn_button = self._for_chosen("Start learning…", actions.toggle_learning)
        self.remove_button = self._for_chosen("Remove…", actions.remove)
        add = button("Add camera…", actions.add, primary=True)
        buttons = row(add, STRETCH, self.learn_button, self.edit_button, self.remove_button)
        cameras = Card(column(label("Cameras", heading=True), self.cameras, self.details, buttons))
        self.recognition, self.keeping = RecognitionCard(context), KeepingCard(context)
        self.broker = BrokerCard(context)
        lower = row(column(self.recognition, self.keeping), self.broker)
        lower.setStretch(0, 1)
        lower.setStretch(1, 1)
        self.setLayout(column(scrolling(column(cameras, lower, STRETCH))))
        context.gallery_changed.connect(self.reload_if_shown)
        context.settings_changed.connect(self._list)
        context.status_changed.connect(self._list)

    def _for_chosen(self, text: str, action: Callable[[str], None]) -> QPushButton:
        return button(text, lambda: action(self.cameras.item.name))

    def _health(self, name: str) -> Health:
        watched = next((camera for camera in self.context.cameras if camera.name == name), None)
        return Health(
            name=name,
            state=watched.state if watched else NOT_WATCHED,
            trouble=f"{watched.problem} {watched.advice}".strip() if watched else "",
            learning_until=self.context.learning_until(name),
            tracks=self._tracks.get(name, Counter()),
            known=self._known.get(name_key(name), 0),
            enrolled=len(self.context.roll.names),
        )

    def reload(self) -> None:
        gallery = self.context.gallery
        self._tracks, self._known = (
            gallery.sightings.track_outcomes(),
            gallery.walks.people_by_scene(),
        )
        self._list()

    def _list(self) -> None:
        cameras = list(map(self._health, self.context.camera_names()))
        if cameras != self.cameras.items:
            self.cameras.fill(cameras)
            if cameras and self.cameras.item is None:
                self.cameras.choose(cameras[0].name)
        rows = min(max(len(cameras), 1), MOST_ROWS_SHOWN + 0.5)  # Half a row shows that it scrolls.
        self.cameras.setFixedHeight(round(rows * self.cameras.row_height()) + 4)
        self._show_chosen()

    def _show_chosen(self) -> None:
        camera: Health | None = self.cameras.item
        for action in (self.edit_button, self.learn_button, self.remove_button):
            action.setEnabled(camera is not None)
        self.details.setText(camera.trouble or camera.remedy if camera else "")
        set_tone(self.details, BAD if camera and camera.trouble else PLAIN)
        self.learn_button.setText(self._actions.learning_caption(camera.name if camera else ""))
