"""Colours, the light and the dark look, and the program's icon."""

from dataclasses import dataclass

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QIcon, QPainter, QPalette, QPen, QPixmap, QPolygonF
from PyQt6.QtWidgets import QApplication

from gaitwatch.gallery.sightings import CANDIDATE, CONFIRMED
from gaitwatch.matching import verdict
from gaitwatch.sources import feeds

GOOD, DOUBT, WARN, BAD, INFO, PLAIN = "good", "doubt", "warn", "bad", "info", "plain"
_TONE_OF = {
    **dict.fromkeys((verdict.NAMED, CANDIDATE, CONFIRMED, feeds.LIVE, feeds.PLAYING), GOOD),
    verdict.LIKELY: DOUBT,
    verdict.STRANGER: WARN,
    feeds.CONNECTING: INFO,
    feeds.RECONNECTING: BAD,
    feeds.OFFLINE: BAD,
}
ACCENT = "#2563eb"


@dataclass(frozen=True)
class Look:
    page: str
    card: str
    line: str
    text: str
    quiet: str  # Text that matters less
    chosen: str
    tones: dict[str, str]  # Each is legible as text on `card`.


LIGHT = Look(
    page="#f1f3f6",
    card="#ffffff",
    line="#d3d8e0",
    text="#1b2230",
    quiet="#5b6575",
    chosen="#dce8ff",
    tones={GOOD: "#13753a", DOUBT: "#806300", WARN: "#b44a00", BAD: "#c0261d", INFO: "#1d55c9"},
)
DARK = Look(
    page="#15181e",
    card="#20252e",
    line="#3a424f",
    text="#e7eaf0",
    quiet="#9ea8b8",
    chosen="#283c63",
    tones={GOOD: "#5ad68a", DOUBT: "#f2d24b", WARN: "#ffa165", BAD: "#ff8178", INFO: "#82b1ff"},
)
_SHEET = """
QTabWidget::pane {{ border: 0; border-top: 1px solid {line} }}
QTabBar::tab {{ padding: 9px 11px; color: {quiet}; border-bottom: 3px solid transparent }}
QTabBar::tab:selected {{ color: {text}; border-color: {accent} }}
QTabBar::tab:hover {{ color: {text} }}
Card, QListView, QTableView {{ background: {card}; border: 1px solid {line}; border-radius: 7px }}
Card QListView {{ border: 0 }}
QScrollArea {{ border: 0 }}
QScrollBar:vertical {{ width: 12px; background: transparent }}
QScrollBar::handle:vertical {{
    background: {line}; border-radius: 4px; margin: 2px; min-height: 30px }}
QScrollBar::add-line:vertical, QScrollBar::sub-line:vertical {{ height: 0 }}
QScrollBar::add-page:vertical, QScrollBar::sub-page:vertical {{ background: transparent }}
QHeaderView::section {{ background: {card}; color: {quiet}; border: 0; padding: 5px 3px }}
QPushButton {{
    background: {card}; border: 1px solid {line}; border-radius: 6px; padding: 6px 11px }}
QPushButton:hover, QPushButton:focus {{ border-color: {accent} }}
QPushButton:pressed, QToolButton:hover {{ background: {chosen} }}
QPushButton[primary=true]:enabled {{ background: {accent}; border-color: {accent}; color: white }}
QToolButton {{ border: 0; border-radius: 4px; padding: 1px 5px }}
QToolButton::menu-indicator {{ image: none }}
QLineEdit {{ border: 1px solid {line}; border-radius: 5px; padding: 4px; background: {card} }}
QLineEdit:focus {{ border-color: {accent} }}
QAbstractSpinBox QLineEdit {{ border: 0; padding: 0; background: transparent }}
QCheckBox::indicator:unchecked, QListView::indicator:unchecked {{
    border: 1px solid {quiet}; border-radius: 2px }}
QProgressBar {{ border: 0; border-radius: 3px; background: {line}; max-height: 6px }}
QProgressBar::chunk {{ border-radius: 3px; background: {accent} }}
QLabel[tone=plain] {{ color: {quiet} }}
"""


def look() -> Look:
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def tone_of(status: str) -> str:
    """For the status of a verdict, a sighting or a camera."""
    return _TONE_OF.get(status, PLAIN)


def colour_of(tone: str) -> QColor:
    return QColor(look().tones.get(tone, look().quiet))


def _palette(chosen: Look) -> QPalette:
    role, palette = QPalette.ColorRole, QPalette(QColor(chosen.card), QColor(chosen.page))
    texts = (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText)
    colours = dict.fromkeys(texts, chosen.text) | {
        role.Base: chosen.card,
        role.ToolTipBase: chosen.card,
        role.AlternateBase: chosen.page,
        role.Highlight: chosen.chosen,
        role.PlaceholderText: chosen.quiet,
    }
    for part, colour in colours.items():
        palette.setColor(part, QColor(colour))
    faded = QColor(chosen.quiet)
    faded.setAlphaF(0.6)
    for part in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, part, faded)
    return palette


def apply_theme(theme: str) -> None:
    """`theme` is light, dark or system."""
    app, hints = QApplication.instance(), QApplication.styleHints()
    assert isinstance(app, QApplication) and hints
    follows_dark = theme == "system" and hints.colorScheme() == Qt.ColorScheme.Dark
    chosen = DARK if theme == "dark" or follows_dark else LIGHT
    tones = (f"QLabel[tone={tone}] {{ color: {colour} }}" for tone, colour in chosen.tones.items())
    sheet = _SHEET.format(accent=ACCENT, **vars(chosen)) + "\n".join(tones)
    if sheet != app.styleSheet():
        app.setStyleSheet("")
        app.setStyle("Fusion")
        app.setPalette(_palette(chosen))
        app.setStyleSheet(sheet)


# A walker in a square of 64 units: the trunk with one leg, the other leg, and both arms.
_LIMBS = (
    [(33, 23), (30, 36), (38, 44), (41, 54)],
    [(30, 36), (27, 46), (19, 53)],
    [(21, 35), (24, 27), (33, 23), (38, 31), (45, 34)],
)


def program_icon() -> QIcon:
    picture = QPixmap(256, 256)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(4, 4)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(ACCENT))
        painter.drawRoundedRect(QRectF(1, 1, 62, 62), 14, 14)
        painter.setBrush(Qt.GlobalColor.white)
        painter.drawEllipse(QPointF(35, 13), 5, 5)
        rounded = (Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)
        painter.setPen(QPen(QColor("white"), 5, *rounded))
        for limb in _LIMBS:
            painter.drawPolyline(QPolygonF([QPointF(*joint) for joint in limb]))
    return QIcon(picture)
