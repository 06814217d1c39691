"""Running several cameras, and the housekeeping that they share."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from gaitwatch.gallery.labels import gives_away
from gaitwatch.gallery.people import Roll
from gaitwatch.live.alerting import Alerter
from gaitwatch.live.camera_run import CameraRun, FrameSink
from gaitwatch.live.events import Event
from gaitwatch.live.faults import Faults, log
from gaitwatch.matching.matcher import Matcher
from gaitwatch.site.broker import Mqtt
from gaitwatch.site.cameras import Camera
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.site.review import Review
from gaitwatch.sources.address import ANY_FILE
from gaitwatch.sources.feeds import FileFeed
from gaitwatch.support.text import numbered

if TYPE_CHECKING:
    from gaitwatch.outputs.mqtt import Publisher

TICK_S = 0.5
TIDY_EVERY_S = 3600.0  # Each erasure rebuilds the gallery's file.
CLOSING_S = 1.2  # The longest wait for cameras to stop


class Service:
    """Runs cameras until it is closed. `player` plays files in real time, for a window.

    A `guest` does not own its home: it publishes sightings, and never a status.
    """

    def __init__(self, recogniser: Recogniser, player: bool = False, guest: bool = False) -> None:
        self.recogniser = recogniser
        self.player = player
        self.cameras: dict[str, CameraRun] = {}  # Replaced whole, so that any thread can read it
        self.faults = Faults()
        self.review = Review(recogniser)
        self.mqtt: Publisher | None = None
        self._alerter = Alerter(recogniser)
        self.listeners: list[Callable[[Event], None]] = [self._alerter.saw, self._publish]
        self._guest = guest
        self._announcing = threading.Lock()
        self._changing = threading.RLock()  # Held to change `cameras`, or to tell their states
        self._closing = threading.Event()
        self._retired: list[CameraRun] = []
        self._told: dict[str, tuple[str, str]] = {}  # Each camera's state and problem
        self._roll = Roll(recogniser.gallery.people)
        self._swept_for: Matcher | None = None
        self.use_broker(recogniser.settings.mqtt)
        with self.faults.survived():
            recogniser.refresh()
            recogniser.gallery.store.audit("run start", recogniser.model.hash, recogniser.provider)
        self.tidy()
        self._housekeeper = threading.Thread(
            target=self._keep_house, name="gaitwatch-house", daemon=True
        )
        self._housekeeper.start()

    def use_broker(self, broker: Mqtt | None) -> None:
        with self._changing:
            before, self.mqtt = self.mqtt, None
            if before:
                before.close()
            if broker:
                from gaitwatch.outputs.mqtt import Publisher

                self.mqtt = Publisher(broker, guest=self._guest)
                for name, (state, _) in self._told.items():
                    self._publish_state(name, state)

    def _publish(self, event: Event) -> None:
        if mqtt := self.mqtt:
            mqtt.sighting(event.record())

    def _publish_state(self, name: str, state: str) -> None:
        if self.mqtt and not self._guest:
            self.mqtt.camera_state(name, state)

    def add(
        self,
        camera: Camera,
        scene: str | None = None,
        saved: bool = False,
        sinks: Sequence[FrameSink] = (),
        player: bool = False,
    ) -> CameraRun:
        """Start a camera. A `saved` one that cannot be reached is tried for ever."""
        scene = scene or camera.own_scene(saved)
        run = CameraRun(self, camera, scene, saved, sinks, player or self.player)
        with self._changing:
            run.thread.start()
            self.cameras = self.cameras | {camera.name: run}
        return run

    def _unlist(self, name: str) -> CameraRun:
        with self._changing:
            run = self.cameras[name]
            self.cameras = {key: other for key, other in self.cameras.items() if key != name}
            if self._told.pop(name, None) and self.mqtt and not self._guest:
                self.mqtt.camera_removed(name)
        return run

    def remove(self, name: str) -> None:
        with self._changing:
            removed = self._unlist(name)
            removed.feed.stop()
            self._retired = [run for run in (*self._retired, removed) if run.thread.is_alive()]

    def announce(self, event: Event) -> None:
        with self._announcing:
            for listener in self.listeners.copy():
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
        self._publish_state(name, state)

    def _tell_states(self) -> None:
        with self._changing:
            for name, run in self.cameras.items():
                run.tick()
                self._tell_state(name, run)

    def tidy(self) -> None:
        self._tidied_at = time.monotonic()
        with self.faults.survived():
            if reason := self.recogniser.tidy().held_back:
                self.faults.warn(reason)

    def _forget_files_spelling(self, name: str) -> None:
        """A file that is still playing must not bring its name back to the screen or the log."""
        with self._changing:
            for run in self.cameras.values():
                if gives_away(run.scene, name):
                    run.scene = ""
                if gives_away(run.camera.name, name):
                    self._unlist(run.camera.name)
                    label = numbered(ANY_FILE, self.cameras)
                    run.camera = run.camera.model_copy(update={"name": label})
                    self.cameras = self.cameras | {label: run}
        self.recogniser.gallery.forget_files_spelling(name)

    def _take_up_changes(self) -> None:
        """Whoever has been forgotten goes from memory too."""
        self.recogniser.refresh()
        matcher = self.recogniser.matcher
        if matcher is not self._swept_for:
            self._swept_for = matcher
            people = {person for person, _ in matcher.enrolled.people}
            for run in self.cameras.values():
                run.keep_only(people)
            for name in self._roll.forgotten():
                self.faults.forget_recent()
                self._forget_files_spelling(name)

    def _watch_for_dead_cameras(self) -> None:
        self._alerter.check({name: run.state for name, run in self.cameras.items()})

    def _keep_house(self) -> None:
        while not self._closing.wait(TICK_S):
            self._tell_states()
            self.recogniser.scene_learner.forget_old()
            if (mqtt := self.mqtt) and mqtt.problem:
                self.faults.warn(mqtt.problem)
            for chore in (self._take_up_changes, self.review.update, self._watch_for_dead_cameras):
                with self.faults.survived():
                    chore()
            if time.monotonic() - self._tidied_at > TIDY_EVERY_S:
                self.tidy()

    def close(self) -> None:
        self._closing.set()
        runs = [*self.cameras.values(), *self._retired]
        for run in runs:
            run.feed.stop()
        deadline = time.monotonic() + CLOSING_S
        for thread in [self._housekeeper, *(run.thread for run in runs)]:
            thread.join(max(deadline - time.monotonic(), 0))
        self._tell_states()
        self.use_broker(None)
        with self.faults.survived():
            self.recogniser.gallery.store.audit("run end", self.recogniser.model.hash)
