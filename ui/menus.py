"""The window's menus, and their keys."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PyQt6.QtGui import QAction, QActionGroup, QKeySequence
from PyQt6.QtWidgets import QMenu, QMessageBox

if TYPE_CHECKING:
    from ui.window import Window

THEMES = {"system": "As the &system", "light": "&Light", "dark": "&Dark"}
ABOUT = (
    "Gaitwatch recognises enrolled people by how they walk.\n\nA match is a candidate until you "
    "confirm it. Biometric identification is regulated: use it on your own premises, with "
    "consent.\n\nFree software under the GNU AGPL, version 3."
)


def _action(menu: QMenu, text: str, keys: str, act: Callable[[], object]) -> QAction:
    action = QAction(text, menu)
    action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: act())
    menu.addAction(action)
    return action


class Menus:
    def __init__(self, window: "Window") -> None:
        self._window = window
        bar = window.menuBar()
        assert bar
        file, view, about = menus = [QMenu(title, window) for title in ("&File", "&View", "&Help")]
        for menu in menus:
            bar.addMenu(menu)
        _action(file, "Add &camera…", "Ctrl+N", window.cameras.add)
        _action(file, "&Enrol from clips…", "Ctrl+O", self._enrol_clips)
        _action(file, "E&xport sightings…", "Ctrl+E", window.sightings.ask_to_export)
        file.addSeparator()
        _action(file, "&Quit", "Ctrl+Q", window.close)
        for number, (title, page) in enumerate(window.pages.items(), 1):
            _action(view, title, f"Ctrl+{number}", partial(window.tabs.setCurrentWidget, page))
        _action(view, "&Find person", "Ctrl+F", self._find)
        view.addSeparator()
        _action(view, "Pa&use or play files", "Ctrl+P", window.live.toggle_pause)
        self.blur = _action(view, "&Blur strangers", "Ctrl+B", self._save_blur)
        self.blur.setCheckable(True)
        self.themes = self._theme_actions(view)
        _action(view, "Full scree&n", "F11", self._toggle_full_screen)
        _action(
            about, "&About Gaitwatch", "F1", lambda: QMessageBox.about(window, "Gaitwatch", ABOUT)
        )
        window.context.settings_changed.connect(self._tick)
        self._tick()

    def _theme_actions(self, view: QMenu) -> dict[str, QAction]:
        menu, group, actions = QMenu("&Theme", view), QActionGroup(view), {}
        view.addMenu(menu)
        for theme, text in THEMES.items():
            save = partial(self._window.context.save_settings, theme=theme)
            actions[theme] = action = _action(menu, text, "", save)
            action.setCheckable(True)
            group.addAction(action)
        return actions

    def _tick(self) -> None:
        settings = self._window.context.settings
        self.blur.setChecked(settings.blur_strangers)
        self.themes[settings.theme].setChecked(True)

    def _save_blur(self) -> None:
        self._window.context.save_settings(blur_strangers=self.blur.isChecked())

    def _enrol_clips(self) -> None:
        self._window.tabs.setCurrentWidget(self._window.enrol)
        self._window.enrol.pick()

    def _find(self) -> None:
        self._window.tabs.setCurrentWidget(self._window.people)
        self._window.people.search.setFocus()

    def _toggle_full_screen(self) -> None:
        if self._window.isFullScreen():
            self._window.showNormal()
        else:
            self._window.showFullScreen()
