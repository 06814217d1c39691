"""One camera at work: from its feed, through the pipeline, to sightings and events."""

import hashlib
import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from gaitwatch.matching.scenes import SceneLearner
from gaitwatch.matching.verdict import Result
from gaitwatch.pipeline import Pipeline, Snapshot
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.site.settings import Camera
from gaitwatch.sources.feeds import OFFLINE, FileFeed, device_index, open_feed
from gaitwatch.sources.video import is_stream
from gaitwatch.support.errors import explain
from gaitwatch.support.text import (
    MOST_NAME_CHARACTERS,
    iso_time,
    name_key,
    printable,
    without_password,
)
from gaitwatch.support.threads import ahead
from gaitwatch.tracking.follower import USABLE, Followed, Follower
from gaitwatch.walks.walk import Walk

log = logging.getLogger("gaitwatch")
REMEMBER_S, MOST_REMEMBERED = 120.0, 30  # Ended walks stay in memory, so that they can be enrolled.
FrameSink = Callable[[Snapshot], None]  # Called on the camera's thread


@dataclass(frozen=True)
class Event:
    """A result as `run` reports it."""

    result: Result
    camera: str
    time: float
    sighting: int | None  # None if the gallery could not be written

    def record(self) -> dict[str, Any]:
        return self.result.record() | {
            "camera": self.camera,
            "time": iso_time(self.time),
            "sighting": self.sighting,
        }


def camera_for(source: str, taken: list[str]) -> Camera:
    """Name a source that was given without a name."""
    index = device_index(source)
    name = without_password(source) if is_stream(source) else Path(source).name or "camera"
    name = printable(name if index is None else f"camera {index}")[-(MOST_NAME_CHARACTERS - 6) :]
    used = set(map(name_key, taken))
    numbered = (name if n == 1 else f"{name} ({n})" for n in range(1, len(taken) + 2))
    return Camera(name=next(n for n in numbered if name_key(n) not in used), source=source)


class Host(Protocol):
    """What a camera needs of the service that runs it."""

    recogniser: Recogniser
    player: bool

    def announce(self, event: Event) -> None: ...

    def surviving(self) -> AbstractContextManager[None]: ...


class CameraRun:
    """One camera's thread. Other threads only read its attributes."""

    def __init__(
        self,
        service: Host,
        camera: Camera,
        scene: str | None,
        saved: bool,
        sinks: Sequence[FrameSink],
    ) -> None:
        self.camera, self.service, self._sinks = camera, service, sinks
        self.feed = open_feed(
            camera.source, service.recogniser.model.fps, service.player, saved or service.player
        )
        self.scene = scene or camera.name
        if scene is None and not saved and isinstance(self.feed, FileFeed):
            # Two files called door.mp4 need not be of one door.
            place = hashlib.sha256(bytes(Path(camera.source).absolute())).hexdigest()
            self.scene += f" {place[:6]}"
        self.snapshot: Snapshot | None = None
        self.recent: deque[Event] = deque(maxlen=MOST_REMEMBERED)
        self.error, self.fps = "", 0.0
        self.learner = SceneLearner()
        self._sightings: dict[Walk, int | None] = {}
        self._rate = (time.monotonic(), 0)
        self.thread = threading.Thread(target=self._run, name="gaitwatch-camera", daemon=True)

    @property
    def state(self) -> str:
        return OFFLINE if self.error else self.feed.state

    @property
    def problem(self) -> str:
        return self.error or self.feed.problem

    def _run(self) -> None:
        try:
            self._watch()
        except Exception as error:  # One camera's fault must not stop the others.
            log.debug("Camera fault", exc_info=True)
            self.error = explain(error).replace(
                self.camera.source, without_password(self.camera.source)
            )

    def _watch(self) -> None:
        recogniser, feed = self.service.recogniser, self.feed
        pipeline = Pipeline(recogniser, without_password(self.camera.source), self.scene)
        follower = Follower(recogniser.segmenter())
        thumbnails: deque[Any] = deque(maxlen=4)
        hurried = isinstance(feed, FileFeed) and not feed.player

        def follow() -> Generator[Followed | None, None, None]:
            for frame in ahead(feed, 4) if hurried else feed:
                follower.zone = self.camera.zone
                if frame is None:
                    follower.break_off()
                yield follower.step(frame) if frame else None

        # Stages side by side finish a file sooner, but their queues would delay a live camera.
        with closing(ahead(follow(), 8) if hurried else follow()) as stages:
            for followed in stages:
                self._report(pipeline, pipeline.step(followed))
                if followed:
                    thumbnails.append(followed.frame.thumbnail)
                    self.snapshot = pipeline.snapshot(followed, thumbnails[0])
                elif self.snapshot and self.snapshot.people:
                    self.snapshot = self.snapshot.ended()
                else:
                    continue
                for sink in self._sinks:
                    sink(self.snapshot)
        self._report(pipeline, pipeline.step(None))

    def _report(self, pipeline: Pipeline, results: list[Result]) -> None:
        for result in results:
            sighting = self._sightings.pop(result.walk, None)
            with self.service.surviving():
                sighting = self._store(result, sighting)
            event = Event(result, self.camera.name, time.time(), sighting)
            if result.final:
                self.recent.append(event)
            else:
                self._sightings[result.walk] = sighting
            self.service.announce(event)
        if outcomes := pipeline.collector.outcomes:
            counts = Counter({r.label if r else USABLE: n for r, n in outcomes.items()})
            outcomes.clear()
            with self.service.surviving():
                self.service.recogniser.gallery.sightings.count_tracks(self.camera.name, counts)

    def _store(self, result: Result, sighting: int | None) -> int:
        recogniser, named = self.service.recogniser, result.verdict.named
        sightings = recogniser.gallery.sightings
        with recogniser.gallery.store.writing():
            person, score = (named.id, round(named.score, 3)) if named else (None, None)
            sighting = sightings.record(sighting, self.camera.name, person, score)
            if result.final:
                self._learn(result.walk)
                if named:
                    walk = result.walk.silhouettes
                    sightings.keep_silhouettes(
                        sighting, named.id, walk, recogniser.model.fps, name_key(self.scene)
                    )
        return sighting

    def _learn(self, walk: Walk) -> None:
        model = self.service.recogniser.model
        if learnt := self.learner.add(
            walk.embedding(model), model.hash, model.thresholds["typical"]
        ):
            view, mean, people = learnt
            self.service.recogniser.gallery.scenes.learn(
                name_key(self.scene), view, model.hash, mean, people
            )

    def tick(self) -> None:
        """Measure the frame rate, and let go of strangers' walks."""
        now, (then, decoded) = time.monotonic(), self._rate
        if now - then > 1.9:
            self.fps = (self.feed.decoded - decoded) / (now - then)
            self._rate = (now, self.feed.decoded)
        while self.recent and time.time() - self.recent[0].time > REMEMBER_S:
            self.recent.popleft()
        self.learner.forget_old()
