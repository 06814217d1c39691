"""Adding, editing and removing a camera, and setting it to learn."""

from PyQt6.QtWidgets import QWidget

from gaitwatch.gallery.learning import USUAL_DAYS
from gaitwatch.site.cameras import Camera
from ui.camera_dialog import CameraDialog
from ui.context import Context
from ui.widgets import agreed

LEARNING = (
    "For {days:g} days, every walk before {name} is held in memory for a day, with a small "
    "picture, so that you can say who it was. That includes strangers. Nothing of them is written "
    "to disk."
)


class CameraActions:
    def __init__(self, context: Context, parent: QWidget) -> None:
        self._context = context
        self._parent = parent

    def add(self) -> None:
        CameraDialog(self._context, None, self._parent).open()

    def edit(self, name: str) -> None:
        def show(camera: Camera) -> None:
            CameraDialog(self._context, camera, self._parent).open()

        saved = [camera for camera in self._context.settings.cameras if camera.name == name]
        runs = [camera.run for camera in self._context.cameras if camera.name == name]
        if saved:
            show(saved[0])
        elif runs:
            self._context.ask(lambda desk: desk.camera(runs[0]), show)

    def remove(self, name: str) -> None:
        question = (
            f"Remove {name}, with its address, password and zone? "
            "Its sightings, and the walks that it filmed, are kept."
        )
        if agreed(self._parent, "Remove", question):
            self._context.ask(lambda desk: desk.remove_camera(name))

    def learning_caption(self, name: str) -> str:
        return "Stop learning" if self._context.learning_until(name) else "Start learning…"

    def toggle_learning(self, name: str) -> None:
        if self._context.learning_until(name):
            self._context.change(lambda gallery: gallery.learning.stop(name))
        elif agreed(self._parent, "Start learning", LEARNING.format(days=USUAL_DAYS, name=name)):
            self._context.change(lambda gallery: gallery.learning.start(name))
