"""The main window: its pages, its status line, and the banner for errors, alerts and news."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QCloseEvent
from PyQt6.QtWidgets import (
    QApplication,
    QDialog,
    QMainWindow,
    QMenu,
    QStatusBar,
    QTabWidget,
    QWidget,
)

from gaitwatch.live.alerting import DOWN
from gaitwatch.live.attachment import Attachment
from gaitwatch.matching.verdict import NAMED
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.support.text import counted
from ui.alerts import AlertsPage
from ui.banner import ALERT, NEWS, Banner
from ui.cameras import CameraActions
from ui.context import Context
from ui.enrol import EnrolPage
from ui.following import RecordSink
from ui.live import LivePage
from ui.menus import Menus
from ui.notifying import Notifier
from ui.people import PeoplePage
from ui.review import ReviewPage
from ui.sightings import SightingsPage
from ui.site import SitePage
from ui.theme import BAD, DARK, INFO, PLAIN, apply_theme, look, program_icon
from ui.upkeep import WORTHWHILE
from ui.visits import VisitsPage
from ui.widgets import OneLine, button, label, set_tone, small_button
from ui.words import clock

STOPPED = "The service has stopped, so no camera is watched. This window waits for it."
MOST_AT_ONCE = 5  # New alerts that are announced together
SEGMENTERS = {"yolo": "YOLO", "motion": "motion"}


class Window(QMainWindow):
    def __init__(
        self, recogniser: Recogniser, attachment: Attachment, on_record: RecordSink | None = None
    ) -> None:
        super().__init__()
        self.context = context = Context(recogniser, attachment, on_record)
        self._closed = False
        self._apply_theme()
        self.setWindowTitle("Gaitwatch")
        self.setWindowIcon(program_icon())
        self.resize(1200, 760)
        self.cameras = CameraActions(context, self)
        self.live, self.review = LivePage(context, self.cameras), ReviewPage(context)
        self.visits, self.sightings = VisitsPage(context), SightingsPage(context)
        self.people, self.enrol = PeoplePage(context), EnrolPage(context)
        self.alerts, self.site = AlertsPage(context), SitePage(context, self.cameras)
        self.pages: dict[str, QWidget] = {
            "Live": self.live,
            "Review": self.review,
            "Visits": self.visits,
            "Sightings": self.sightings,
            "People": self.people,
            "Enrol": self.enrol,
            "Alerts": self.alerts,
            "Site": self.site,
        }
        self.tabs = self._new_tabs()
        self.setCentralWidget(self.tabs)
        self.setStatusBar(self._new_status_bar())
        self.banner = Banner(self, self.status)
        self.menus = Menus(self)
        self._notifier = Notifier(self)
        self._last_alert = max((alert.id for alert in context.gallery.alerts.latest(1)), default=0)

        context.said.connect(self.banner.say)
        context.forgotten.connect(self._forget)
        context.settings_changed.connect(self._apply_theme)
        context.gallery_changed.connect(self._alert)
        for signal in (context.gallery_changed, context.status_changed, context.queue_changed):
            signal.connect(self._summarise)
        context.enrol_requested.connect(lambda: self.tabs.setCurrentWidget(self.enrol))
        context.review_requested.connect(self._review_walk)
        self.site.recognition.offered.connect(self._offer_retraining)
        self._count_unseen()
        context.start()
        self.site.recognition.consider()

    def _new_tabs(self) -> QTabWidget:
        tabs, logo = QTabWidget(), label(wrap=False)
        for title, page in self.pages.items():
            tabs.addTab(page, title)
        logo.setPixmap(self.windowIcon().pixmap(24, 24))
        logo.setContentsMargins(10, 0, 6, 6)
        tabs.setCornerWidget(logo, Qt.Corner.TopLeftCorner)
        return tabs

    def _new_status_bar(self) -> QStatusBar:
        bar = QStatusBar()
        bar.setSizeGripEnabled(False)
        bar.setContentsMargins(8, 0, 4, 0)
        bar.setMinimumHeight(
            2 * self.fontMetrics().height() + 6
        )  # Room for its button, or a banner
        self.status, self.learning = OneLine(PLAIN), label(wrap=False, tone=INFO)
        self.host_button = button("Watch the cameras from here", self.context.host)
        self.host_button.hide()
        self.theme_button = small_button("◐", "Light or dark", self._switch_theme)
        bar.addWidget(self.status, 1)
        for widget in (self.host_button, self.learning, self.theme_button):
            bar.addPermanentWidget(widget)
        return bar

    def _apply_theme(self) -> None:
        apply_theme(self.context.settings.theme)

    def _switch_theme(self) -> None:
        self.context.save_settings(theme="light" if look() is DARK else "dark")

    def _review_walk(self, walk: int) -> None:
        self.tabs.setCurrentWidget(self.review)
        self.review.go_to(walk)

    def _offer_retraining(self) -> None:
        def retrain() -> None:
            self.tabs.setCurrentWidget(self.site)
            self.site.recognition.retrain()

        self.banner.say(WORTHWHILE, NEWS, ("Retrain", retrain))

    def _badge(self, title: str, count: int) -> None:
        self.tabs.setTabText(
            self.tabs.indexOf(self.pages[title]), f"{title} ({count})" if count else title
        )

    def _count_unseen(self) -> None:
        self._badge("Alerts", self.context.gallery.alerts.unseen())

    def _summarise(self) -> None:
        context, status, attachment = (
            self.context,
            self.context.status,
            self.context.following.attachment,
        )
        self._badge("Review", sum(group.status != NAMED for group in context.queue.groups))
        self._badge("Site", sum(bool(c.advice) or c.state in DOWN for c in context.cameras))
        learning = sum(bool(context.learning_until(name)) for name in context.camera_names())
        self.learning.setText(f"● {counted(learning, 'camera')} learning" if learning else "")
        self.host_button.setVisible(attachment is None)
        set_tone(self.status, PLAIN if attachment else BAD)
        if not (status and attachment):
            self.status.say("" if attachment else STOPPED)
            return
        where = (
            "Watching stops when this window closes"
            if attachment.service
            else "Attached to the service"
        )
        people = counted(len(context.roll.names), "person", "people")
        self.status.say(
            f"{where} · {people} enrolled · {SEGMENTERS[status.segmenter]} on {status.provider}"
        )

    def _alert(self) -> None:
        self._count_unseen()
        new = [
            a for a in self.context.gallery.alerts.latest(MOST_AT_ONCE) if a.id > self._last_alert
        ]
        if not new:
            return
        self._last_alert = new[0].id
        more = f" And {len(new) - 1} more." if len(new) > 1 else ""
        offer = ("History", lambda: self.tabs.setCurrentWidget(self.alerts))
        self.banner.say(f"{clock(new[0].time)}  {new[0].text}{more}", ALERT, offer)
        QApplication.alert(self)
        QApplication.beep()
        for alert in new if self.context.settings.alerts.desktop else []:
            self._notifier.tell(alert)

    def _forget(self) -> None:
        """A message, a question or a menu that is open may hold the name."""
        self.banner.dismiss()
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        for menu in self.findChildren(QMenu):
            menu.close()

    def closeEvent(self, event: QCloseEvent | None) -> None:
        if not self._closed:
            self._closed = True
            self.people.details.editor.save()
            self.context.close()
