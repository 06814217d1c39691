"""The Alerts page: their history, and when they are given."""

from PyQt6.QtCore import QTime
from PyQt6.QtWidgets import QCheckBox, QDoubleSpinBox, QListWidget, QListWidgetItem, QTimeEdit

from gaitwatch.gallery import alerts
from gaitwatch.gallery.alerts import Alert
from gaitwatch.site.settings import Alerting
from gaitwatch.support.text import name_key
from ui.context import Context, Page
from ui.films import CHECKED, UNCHECKED
from ui.rows import Row, Rows
from ui.theme import BAD, INFO, WARN
from ui.widgets import STRETCH, Card, button, column, label, note, row
from ui.words import when

TONES = {alerts.PERSON: INFO, alerts.STRANGER: WARN, alerts.CAMERA: BAD}
USUAL_HOURS = "22:00-06:00"  # Offered when hours are first chosen
TIME = "HH:mm"
SIDE_WIDTH = 300  # Pixels


def _describe(alert: Alert) -> Row:
    new = "" if alert.seen else "New · "
    return Row(alert.text, new + when(alert.time), alert.kind, TONES[alert.kind])


class AlertsPage(Page):
    """A change to a rule is saved as it is made."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._is_filling = False
        self.history = Rows(_describe, lambda alert: alert.id, "There has been no alert.")
        self.seen_button = button("Mark all as seen", self._mark_seen)
        self.strangers = QCheckBox("Any stranger")
        self.dead = QCheckBox("A camera that stops, at any hour")
        self.desktop = QCheckBox("Also as a desktop notification")
        self.timed, self.start, self.end = QCheckBox("Only from"), QTimeEdit(), QTimeEdit()
        self.cooldown = QDoubleSpinBox()
        self.cooldown.setRange(0, 24 * 60)
        self.cooldown.setDecimals(1)
        self.cooldown.setSuffix(" min")
        self.cooldown.setKeyboardTracking(False)
        self.cooldown.valueChanged.connect(self._save)
        self.cameras = QListWidget()
        self.cameras.itemChanged.connect(self._save)
        for box in (self.strangers, self.dead, self.desktop, self.timed):
            box.toggled.connect(self._save)
        for edit in (self.start, self.end):
            edit.setDisplayFormat(TIME)
            edit.setKeyboardTracking(False)
            edit.timeChanged.connect(self._save)
        rules = column(
            label("Alert me to", heading=True),
            self.strangers,
            self.dead,
            note("A person: tick that on the People page."),
            label("When", heading=True),
            row(self.timed, self.start, label("to", wrap=False), self.end, STRETCH),
            row(label("Not again within", wrap=False), self.cooldown, STRETCH),
            self.desktop,
            label("Where", heading=True),
            note("With none ticked, on every camera."),
            self.cameras,
            grow=self.cameras,
        )
        top = row(label("History", heading=True), STRETCH, self.seen_button)
        left = column(top, self.history, grow=self.history)
        self.setLayout(row(left, Card(rules, SIDE_WIDTH), grow=left))
        context.gallery_changed.connect(self._list_if_shown)
        context.settings_changed.connect(self.reload_if_shown)

    def _list(self) -> None:
        self.history.fill(self.context.gallery.alerts.latest())
        self.seen_button.setEnabled(any(not alert.seen for alert in self.history.items))

    def _list_if_shown(self) -> None:
        if self.isVisible():
            self._list()

    def _mark_seen(self) -> None:
        newest = self.history.items[0].id
        self.context.change(lambda gallery: gallery.alerts.mark_seen(newest))

    def _camera_items(self) -> list[QListWidgetItem]:
        return [item for item in map(self.cameras.item, range(self.cameras.count())) if item]

    def _offer_cameras(self, chosen: list[str]) -> None:
        """One that is chosen is listed even if it has gone, or it could not be unticked."""
        saved = (camera.name for camera in self.context.settings.cameras)
        names = list({name_key(name): name for name in [*saved, *chosen]}.values())
        if names != [item.text() for item in self._camera_items()]:
            self.cameras.clear()
            self.cameras.addItems(names)
        for item in self._camera_items():
            item.setCheckState(CHECKED if item.text() in chosen else UNCHECKED)

    def reload(self) -> None:
        self._list()
        rules, self._is_filling = self.context.settings.alerts, True
        self.strangers.setChecked(self.context.settings.alert_strangers)
        self.dead.setChecked(rules.dead_cameras)
        self.desktop.setChecked(rules.desktop)
        self.cooldown.setValue(rules.cooldown_minutes)
        self.timed.setChecked(rules.hours is not None)
        hours = (rules.hours or USUAL_HOURS).split("-")
        for edit, text in zip((self.start, self.end), hours, strict=True):
            edit.setTime(QTime.fromString(text, TIME))
            edit.setEnabled(rules.hours is not None)
        self._offer_cameras(rules.cameras)
        self._is_filling = False

    def _save(self) -> None:
        if self._is_filling:
            return
        hours = "-".join(edit.time().toString(TIME) for edit in (self.start, self.end))
        rules = Alerting(
            cooldown_minutes=self.cooldown.value(),
            hours=hours if self.timed.isChecked() else None,
            cameras=[item.text() for item in self._camera_items() if item.checkState() == CHECKED],
            dead_cameras=self.dead.isChecked(),
            desktop=self.desktop.isChecked(),
        )
        self.context.save_settings(alerts=rules, alert_strangers=self.strangers.isChecked())
