"""One camera at work: from its feed, through the pipeline, to sightings and events."""

import itertools
import threading
import time
from collections import Counter
from collections.abc import Callable, Container, Sequence
from contextlib import closing
from typing import Protocol

from gaitwatch.live.events import Event
from gaitwatch.live.faults import Faults, log
from gaitwatch.live.filming import Filming
from gaitwatch.matching.snapshot import Snapshot
from gaitwatch.matching.verdict import NAMED, STRANGER, Result
from gaitwatch.pipeline import Pipeline, Step
from gaitwatch.site.cameras import Camera
from gaitwatch.site.held import Held, Place
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.site.review import Review
from gaitwatch.sources.address import shown
from gaitwatch.sources.feeds import OFFLINE, FileFeed, open_feed
from gaitwatch.support.errors import explain
from gaitwatch.tracking.reasons import USABLE, Reason
from gaitwatch.walks.walk import Walk

RATE_OVER_S = 1.9  # The frame rate is measured over at least this long.
FrameSink = Callable[[Snapshot], None]  # Called on the camera's thread
_numbers = itertools.count(1)


class Host(Protocol):
    """What a camera needs of the service that runs it."""

    recogniser: Recogniser
    review: Review
    faults: Faults

    def announce(self, event: Event) -> None: ...


class CameraRun:
    """One camera's thread. Other threads read its attributes, and call `tick` and `keep_only`."""

    def __init__(
        self,
        service: Host,
        camera: Camera,
        scene: str,
        saved: bool,
        sinks: Sequence[FrameSink],
        player: bool,
    ) -> None:
        self.number = next(_numbers)
        self.camera = camera
        self.saved = saved
        self.scene = scene  # Empty where none is used or learnt
        patient = saved or player
        self.feed = open_feed(camera.described(), service.recogniser.model.fps, player, patient)
        self.snapshot: Snapshot | None = None
        self.error = ""
        self.advice = ""  # Why it gives no usable walks, once a few walkers have shown that
        self.fps = 0.0
        self.thread = threading.Thread(target=self._run, name="gaitwatch-camera", daemon=True)
        self._service = service
        self._sinks = sinks
        self._sightings: dict[Walk, int | None] = {}  # Of walks in progress
        self._filming = Filming()
        self._counted_at, self._counted = time.monotonic(), 0
        self._showing = threading.Lock()  # Held to change `snapshot`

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
            self.error = explain(error).replace(self.camera.source, shown(self.camera.source))

    def _watch(self) -> None:
        recogniser, source = self._service.recogniser, shown(self.camera.source)
        pipeline = Pipeline(source, recogniser.segmenter(), lambda: recogniser.matcher)
        pipeline.follower.zone = self.camera.zone
        hurried = isinstance(self.feed, FileFeed) and not self.feed.player
        with closing(pipeline.run(self.feed, hurried)) as steps:
            for step in steps:
                pipeline.follower.zone = self.camera.zone  # The window may have drawn another.
                for result in step.results:
                    self._report(result)
                self._filming.step(step.snapshot, pipeline.collector.walks)
                self._count(pipeline.collector.outcomes)
                self.advice = pipeline.collector.advice
                self._show(step)

    def _show(self, step: Step) -> None:
        snapshot, last = step.snapshot, self.snapshot
        if snapshot is None and last and last.people:
            snapshot = last.ended()
        if snapshot is None:
            return
        with self._showing:
            self.snapshot = snapshot
        for sink in self._sinks:
            with self._service.faults.survived():
                sink(snapshot)

    def _count(self, outcomes: Counter[Reason | None]) -> None:
        """Move the counts of ended tracks to the gallery."""
        counts = Counter({reason.label if reason else USABLE: n for reason, n in outcomes.items()})
        outcomes.clear()
        if counts:
            with self._service.faults.survived():
                self._service.recogniser.gallery.sightings.count_tracks(self.camera.name, counts)

    def _report(self, result: Result) -> None:
        recogniser, faults = self._service.recogniser, self._service.faults
        sighting = self._sightings.pop(result.walk, None)
        with faults.survived():
            sighting = self._store(result, sighting)
        event = Event(result, self.camera.name, time.time(), sighting)
        if not result.final:
            self._sightings[result.walk] = sighting
        elif sighting is not None:
            with faults.survived():
                self._hold(result, sighting)
        self._service.announce(event)
        if result.final and self.scene:
            with faults.survived():
                recogniser.scene_learner.saw(self.scene, result.walk, recogniser.matcher)

    def _hold(self, result: Result, sighting: int) -> None:
        recogniser, walk = self._service.recogniser, result.walk
        film, company = self._filming.take(walk)
        place = Place(self.camera.name, self.scene, self.number, walk.track, company)
        for logged in recogniser.gallery.sightings.among([sighting]).values():
            self._service.review.hold(
                Held.of(logged, place, film, walk, result.verdict, recogniser.matcher)
            )

    def _store(self, result: Result, sighting: int | None) -> int:
        recogniser, named = self._service.recogniser, result.verdict.named
        gallery = recogniser.gallery
        person, score = (named.id, round(named.score, 3)) if named else (None, None)
        unnamed_as = STRANGER if result.status == NAMED else result.status
        with gallery.store.writing():
            stored = gallery.sightings.record(sighting, self.camera.name, person, score, unnamed_as)
            if result.final and person:
                walk = recogniser.storable(result.walk, self.scene)
                gallery.sightings.keep_silhouettes(stored, person, walk)
        return stored

    def keep_only(self, people: Container[str]) -> None:
        """Drop from memory whatever names someone else."""
        with self._showing:
            self.snapshot = self.snapshot and self.snapshot.among(people)

    def tick(self) -> None:
        """Measure the frame rate."""
        now, decoded = time.monotonic(), self.feed.decoded
        if now - self._counted_at > RATE_OVER_S:
            self.fps = (decoded - self._counted) / (now - self._counted_at)
            self._counted_at, self._counted = now, decoded
