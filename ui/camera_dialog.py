"""A camera's keys. It is tried before it is saved."""

from PyQt6.QtWidgets import QComboBox, QDialog, QDoubleSpinBox, QFileDialog, QLineEdit, QWidget

from gaitwatch.site.cameras import Camera
from gaitwatch.site.health import PROBLEM, Finding, try_camera
from gaitwatch.sources.address import is_stream, shown
from gaitwatch.sources.devices import ask_permission
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.text import numbered
from gaitwatch.support.toml import validated
from ui.context import Context
from ui.tasks import Task
from ui.theme import BAD, GOOD, PLAIN
from ui.widgets import STRETCH, button, column, field, form, note, row, set_tone

TURNS = {0: "No", 90: "90° clockwise", 180: "180°", 270: "90° anticlockwise"}
NOT_CONNECTION = {"name", "zone"}  # Changing these needs no new test.


class CameraDialog(QDialog):
    def __init__(self, context: Context, camera: Camera | None, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Edit camera" if camera else "Add camera")
        self.setMinimumWidth(540)
        self._context, self._before = context, camera
        self._accepted = camera  # The last connection that was tested, or that is in use
        self._is_closed = False
        self._tasks = 0  # That are running. The dialog must outlive them.
        self.fields = {
            "name": field("Front door"),
            "source": field("0, rtsp://camera.local/stream, or a video file"),
            "username": field(),
            "password": field(secret=True),
            "aspect": field("As it comes, or such as 16:9"),
            "certificate": field("SHA-256 fingerprint, for a self-signed camera"),
        }
        self.rotate, self.fps = QComboBox(), QDoubleSpinBox()
        for degrees, text in TURNS.items():
            self.rotate.addItem(text, degrees)
        self.fps.setRange(0, 1000)
        self.fps.setSpecialValueText("By its own clock")
        self.outcome = note("Saving tries the camera first.")
        self.outcome.setMinimumHeight(3 * self.fontMetrics().height())
        self.test_button = button("Test", lambda: self._test(then_save=False))
        self.save_button = button("Save", self._save, primary=True)
        self.save_button.setDefault(True)
        self.reveal_button = button("Show", self._reveal)
        self.reveal_button.hide()
        lines = form(
            ("Name", self.fields["name"]),
            (
                "Source",
                row(self.fields["source"], self.reveal_button, button("File…", self._browse)),
            ),
            ("User", self.fields["username"]),
            ("Password", self.fields["password"]),
            ("Certificate", self.fields["certificate"]),
            ("Turn the picture", self.rotate),
            ("True shape", self.fields["aspect"]),
            ("Frames a second", self.fps),
        )
        buttons = row(self.test_button, STRETCH, button("Cancel", self.reject), self.save_button)
        self.setLayout(column(lines, self.outcome, buttons))
        if camera:
            self._show(camera)
        for edit in self.fields.values():
            edit.textEdited.connect(lambda: self.save_button.setText("Save"))
        self.finished.connect(self._let_go)

    def _show(self, camera: Camera) -> None:
        for key, edit in self.fields.items():
            edit.setText(getattr(camera, key) or "")
        self.rotate.setCurrentIndex(self.rotate.findData(camera.rotate))
        self.fps.setValue(camera.fps or 0)
        if is_stream(camera.source) and shown(camera.source) != camera.source:
            self.fields["source"].setEchoMode(QLineEdit.EchoMode.Password)  # It may hold one.
            self.reveal_button.show()

    def _reveal(self) -> None:
        self.fields["source"].setEchoMode(QLineEdit.EchoMode.Normal)
        self.reveal_button.hide()

    def _let_go(self) -> None:
        self._is_closed = True
        for edit in self.fields.values():
            edit.setText("")
        self.outcome.clear()
        self._count_tasks(0)

    def _browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Video file")[0]:
            self.fields["source"].setText(path)

    def _tell(self, text: str, tone: str) -> None:
        self.outcome.setText(text)
        set_tone(self.outcome, tone)

    def _camera(self) -> Camera | None:
        """None, and the mistake is shown, if what was typed is no camera."""
        typed = {key: edit.text().strip() or None for key, edit in self.fields.items()}
        keys: dict[str, object] = {
            **(self._before.model_dump() if self._before else {}),
            **typed,
            "name": typed["name"] or numbered("Camera", self._context.camera_names()),
            "password": self.fields["password"].text() or None,
            "rotate": self.rotate.currentData(),
            "fps": self.fps.value() or None,
        }
        try:
            if not typed["source"]:
                raise GaitwatchError("Give a source: 0 for the first camera, an address or a file.")
            return validated(Camera, keys, "Not saved")
        except GaitwatchError as error:
            self._tell(str(error), BAD)
            return None

    def _count_tasks(self, change: int) -> None:
        self._tasks += change
        self.test_button.setEnabled(not self._tasks)
        self.save_button.setEnabled(not self._tasks)
        if self._is_closed and not self._tasks:
            self.deleteLater()

    def _start(self, task: Task) -> None:
        """What goes wrong is shown here, where it can be put right."""
        self._count_tasks(1)
        task.failed.connect(lambda message: self._tell(message, BAD))
        task.ended.connect(lambda: self._count_tasks(-1))
        self._context.run(task, quietly=True)

    def _test(self, then_save: bool) -> None:
        if not (camera := self._camera()):
            return

        def tested(finding: Finding) -> None:
            level, text = finding
            works = level != PROBLEM
            self._accepted = camera
            self._tell(f"It works: {text}" if works else text, GOOD if works else BAD)
            self.save_button.setText("Save" if works else "Save anyway")
            if works and then_save and not self._is_closed:
                self._store(camera)

        self._tell("Trying the camera…", PLAIN)
        ask_permission(camera.described())
        task = Task(lambda task: task.produced.emit(try_camera(camera)))
        task.produced.connect(tested)
        self._start(task)

    def _store(self, camera: Camera) -> None:
        following, old = self._context.following, self._before.name if self._before else None

        def store(task: Task) -> None:
            following.desk.save_camera(old, camera)
            following.poll()
            task.produced.emit(None)

        task = Task(store)
        task.produced.connect(lambda _: self.accept())
        self._start(task)

    def _save(self) -> None:
        if not (camera := self._camera()):
            return
        accepted = self._accepted and self._accepted.model_dump(exclude=NOT_CONNECTION)
        if camera.model_dump(exclude=NOT_CONNECTION) == accepted:
            self._store(camera)
        else:
            self._test(then_save=True)
