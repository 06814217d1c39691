"""Running several cameras, and the housekeeping that they share."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from gaitwatch.live.camera_run import CameraRun, Event, FrameSink
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.site.settings import Camera
from gaitwatch.sources.feeds import FileFeed
from gaitwatch.support.errors import explain

log = logging.getLogger("gaitwatch")
TICK_S = 0.5
TIDY_EVERY_S = 60.0


class Service:
    """Runs cameras until it is closed. `player` plays files in real time, for a window."""

    def __init__(self, recogniser: Recogniser, player: bool = False) -> None:
        self.recogniser, self.player = recogniser, player
        self.cameras: dict[str, CameraRun] = {}
        self.listeners: list[Callable[[Event], None]] = []
        self._announcing, self._closing = threading.Lock(), threading.Event()
        self._retired: list[CameraRun] = []
        self._told: dict[str, tuple[str, str]] = {}
        self._warned = ("", 0.0)
        self._mqtt = None
        if recogniser.settings.mqtt:
            from gaitwatch.outputs.mqtt import Publisher

            self._mqtt = mqtt = Publisher(recogniser.settings.mqtt)
            self.listeners.append(lambda event: mqtt.sighting(event.record()))
        with self.surviving():
            recogniser.refresh()
            recogniser.gallery.store.audit("run start", recogniser.model.hash, recogniser.provider)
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
        run = CameraRun(self, camera, scene, saved, sinks)
        self.cameras = self.cameras | {camera.name: run}
        run.thread.start()
        return run

    def remove(self, name: str) -> None:
        self.cameras[name].feed.stop()
        self._retired = [r for r in (*self._retired, self.cameras[name]) if r.thread.is_alive()]
        self.cameras = {key: run for key, run in self.cameras.items() if key != name}

    def announce(self, event: Event) -> None:
        with self._announcing:
            for listener in self.listeners:
                listener(event)

    def _warn(self, message: str) -> None:
        if message != self._warned[0] or time.monotonic() - self._warned[1] > 10 * TIDY_EVERY_S:
            self._warned = (message, time.monotonic())
            log.warning(message)

    @contextmanager
    def surviving(self) -> Iterator[None]:
        """A full disk or a busy gallery is reported, and recognition goes on."""
        try:
            yield
        except Exception as error:
            log.debug("Gallery fault", exc_info=True)
            self._warn(explain(error))

    def _tell_states(self) -> None:
        for name, run in self.cameras.items():
            run.tick()
            now, before = (run.state, run.problem), self._told.get(name, ("", ""))
            if now != before:
                self._told[name] = now
                if run.error:
                    log.error(run.error, extra={"camera": name})
                elif run.problem:
                    is_file = isinstance(run.feed, FileFeed)
                    state = "" if is_file else f"{name} is {run.state}. "
                    log.warning(state + run.problem, extra={} if is_file else {"camera": name})
                elif before[1]:
                    log.info(f"{name} is {run.state} again.")
                if self._mqtt:
                    self._mqtt.camera_state(name, run.state)

    def _keep_house(self) -> None:
        tidied = time.monotonic()
        while not self._closing.wait(TICK_S):
            self._tell_states()
            if self._mqtt and self._mqtt.problem:
                self._warn(self._mqtt.problem)
            with self.surviving():
                self.recogniser.refresh()
                if time.monotonic() - tidied > TIDY_EVERY_S:
                    tidied = time.monotonic()
                    self.recogniser.gallery.tidy(self.recogniser.settings.retention_days)

    def close(self) -> None:
        self._closing.set()
        runs = [*self.cameras.values(), *self._retired]
        for run in runs:
            run.feed.stop()
        deadline = time.monotonic() + 1.2
        for thread in [self._housekeeper, *(run.thread for run in runs)]:
            thread.join(max(deadline - time.monotonic(), 0))
        self._tell_states()
        if self._mqtt:
            self._mqtt.close()
        with self.surviving():
            self.recogniser.gallery.store.audit("run end", self.recogniser.model.hash)
