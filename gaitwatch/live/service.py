"""Running several cameras, and the housekeeping that they share."""

import threading
import time
from collections.abc import Callable, Sequence

from gaitwatch.live.camera_run import CameraRun, FrameSink
from gaitwatch.live.events import Event
from gaitwatch.live.faults import Faults, log
from gaitwatch.matching.matcher import Matcher
from gaitwatch.site.cameras import Camera
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.sources.feeds import FileFeed

TICK_S = 0.5
TIDY_EVERY_S = 3600.0  # Each erasure rebuilds the gallery's file.
CLOSING_S = 1.2  # The longest wait for cameras to stop


class Service:
    """Runs cameras until it is closed. `player` plays files in real time, for a window."""

    def __init__(self, recogniser: Recogniser, player: bool = False) -> None:
        self.recogniser = recogniser
        self.player = player
        self.cameras: dict[str, CameraRun] = {}
        self.listeners: list[Callable[[Event], None]] = []
        self.faults = Faults()
        self._announcing = threading.Lock()
        self._closing = threading.Event()
        self._retired: list[CameraRun] = []
        self._told: dict[str, tuple[str, str]] = {}  # Each camera's state and problem
        self._swept_for: Matcher | None = None
        self._mqtt = None
        if recogniser.settings.mqtt:
            from gaitwatch.outputs.mqtt import Publisher

            self._mqtt = mqtt = Publisher(recogniser.settings.mqtt)
            self.listeners.append(lambda event: mqtt.sighting(event.record()))
        with self.faults.survived():
            recogniser.refresh()
            recogniser.gallery.store.audit("run start", recogniser.model.hash, recogniser.provider)
        self._tidy()
        self._housekeeper = threading.Thread(
            target=self._keep_house, name="gaitwatch-house", daemon=True
        )
        self._housekeeper.start()

    def add(
        self,
        camera: Camera,
        scene: str | None = None,
        saved: bool = False,
        sinks: Sequence[FrameSink] = (),
    ) -> CameraRun:
        """Start a camera. A `saved` one that cannot be reached is tried for ever."""
        run = CameraRun(self, camera, scene or camera.own_scene(saved), saved, sinks)
        self.cameras = self.cameras | {camera.name: run}
        run.thread.start()
        return run

    def remove(self, name: str) -> None:
        removed = self.cameras[name]
        removed.feed.stop()
        self._retired = [run for run in (*self._retired, removed) if run.thread.is_alive()]
        self.cameras = {key: run for key, run in self.cameras.items() if key != name}

    def announce(self, event: Event) -> None:
        with self._announcing:
            for listener in self.listeners:
                with self.faults.survived():
                    listener(event)

    def _tell_state(self, name: str, run: CameraRun) -> None:
        state, problem = run.state, run.problem
        before = self._told.get(name, ("", ""))
        if (state, problem) == before:
            return
        self._told[name] = (state, problem)
        if run.error:
            log.error(run.error, extra={"camera": name})
        elif problem and isinstance(run.feed, FileFeed):
            log.warning(problem)
        elif problem:
            log.warning(f"{name} is {state}. {problem}", extra={"camera": name})
        elif before[1]:
            log.info(f"{name} is {state} again.")
        if self._mqtt:
            self._mqtt.camera_state(name, state)

    def _tell_states(self) -> None:
        for name, run in self.cameras.items():
            run.tick()
            self._tell_state(name, run)

    def _tidy(self) -> None:
        self._tidied_at = time.monotonic()
        with self.faults.survived():
            if reason := self.recogniser.tidy().held_back:
                self.faults.warn(reason)

    def _take_up_changes(self) -> None:
        """Whoever has been forgotten goes from memory too."""
        self.recogniser.refresh()
        matcher = self.recogniser.matcher
        if matcher is not self._swept_for:
            self._swept_for = matcher
            people = {person for person, _ in matcher.enrolled.people}
            for run in self.cameras.values():
                run.keep_only(people)

    def _keep_house(self) -> None:
        while not self._closing.wait(TICK_S):
            self._tell_states()
            self.recogniser.scene_learner.forget_old()
            if self._mqtt and self._mqtt.problem:
                self.faults.warn(self._mqtt.problem)
            with self.faults.survived():
                self._take_up_changes()
            if time.monotonic() - self._tidied_at > TIDY_EVERY_S:
                self._tidy()

    def close(self) -> None:
        self._closing.set()
        runs = [*self.cameras.values(), *self._retired]
        for run in runs:
            run.feed.stop()
        deadline = time.monotonic() + CLOSING_S
        for thread in [self._housekeeper, *(run.thread for run in runs)]:
            thread.join(max(deadline - time.monotonic(), 0))
        self._tell_states()
        if self._mqtt:
            self._mqtt.close()
        with self.faults.survived():
            self.recogniser.gallery.store.audit("run end", self.recogniser.model.hash)
