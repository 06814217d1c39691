"""What a camera in `run` reads from: a file, a stream or a device."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import cv2

from gaitwatch.sources.address import device_index, is_stream, shown
from gaitwatch.sources.frame import Frame, Sampler
from gaitwatch.sources.source import Source
from gaitwatch.sources.video import Video
from gaitwatch.support.errors import GaitwatchError, explain

CONNECTING, LIVE, PLAYING, PAUSED, ENDED = "connecting", "live", "playing", "paused", "ended"
RECONNECTING, OFFLINE = "reconnecting", "offline"
FIRST_RETRY_S, LONGEST_RETRY_S = 0.5, 2.0
MOST_LAG_S = 0.5  # Further behind a live source than this, packets are dropped undecoded.
SILENCE_S = 1.5  # With no frame for this long, the tracks end.
BLANK_LEVELS = 4  # A picture with less contrast than this is a dead camera's.


class Feed:
    """Iterating gives frames, and None where the picture breaks off."""

    def __init__(self, source: str, fps: float) -> None:
        self.source, self.fps = source, fps
        self.state, self.problem = CONNECTING, ""
        self.decoded = 0
        self._stopped = threading.Event()

    def stop(self) -> None:
        self._stopped.set()

    def __iter__(self) -> Iterator[Frame | None]:
        raise NotImplementedError


class FileFeed(Feed):
    """As fast as it can be handled or, as a player, in real time with pause and seek."""

    def __init__(self, source: str, fps: float, player: bool) -> None:
        super().__init__(source, fps)
        self.player, self.paused, self.repeat = player, False, False
        self.duration = 0.0
        self._seek: float | None = None

    def seek(self, position: float) -> None:
        self._seek = position

    def _play(self, video: Video, position: float | None) -> Iterator[Frame]:
        started, first = 0.0, True
        for frame in video.frames(self.fps):
            self.decoded = video.decoded
            if self._stopped.is_set() or self._seek is not None:
                return
            if position is not None and frame.time < position - 0.1:
                continue
            if self.player:
                while (
                    self.paused
                    and not first
                    and self._seek is None
                    and not self._stopped.wait(0.03)
                ):
                    self.state, started = PAUSED, 0.0
                if not started or frame.after_break:
                    started = time.monotonic() - frame.time
                wait = started + frame.time - time.monotonic()
                if wait < -MOST_LAG_S:
                    started -= wait + MOST_LAG_S
                    continue
                self._stopped.wait(min(max(wait, 0), 1))
            self.state, first = PLAYING, False
            yield frame
        self.problem = video.damage()

    def __iter__(self) -> Iterator[Frame | None]:
        if os.path.isdir(self.source):  # noqa: PTH112  Path's raises on a long name.
            raise GaitwatchError(
                f"{self.source}: a folder is no camera. Use `gaitwatch identify` for silhouettes."
            )
        with closing(Video(self.source)) as video:
            self.duration = video.duration
            while not self._stopped.is_set():
                position, self._seek = self._seek, None
                if position is not None:
                    video.seek(position)
                yield from self._play(video, position)
                yield None
                if self.repeat and self._seek is None:
                    self.seek(0)
                while self._seek is None:
                    self.state = ENDED
                    if not self.player or self._stopped.wait(0.05):
                        return


class _Lag:
    """How far reading has fallen behind a stream's own clock."""

    def __init__(self) -> None:
        self._least = self._last = self._late_since = float("inf")

    def is_late(self, stamp: float) -> bool:
        now = time.monotonic()
        waited, self._last = now - self._last, now
        self._least = min(self._least, now - stamp)
        late = now - stamp - self._least > MOST_LAG_S
        self._late_since = min(self._late_since, now) if late else float("inf")
        if late and waited > 0.015 and now - self._late_since > 0.5:
            # Nothing is queued, so the lag is the source's own: a stall, or a clock that drifts.
            self._least, late = now - stamp, False
        return late


class LiveFeed(Feed):
    """Reads on its own thread and keeps only the newest frames, so it never falls behind."""

    def __init__(self, source: str, fps: float, patient: bool) -> None:
        super().__init__(source, fps)
        self._patient = patient  # Keep trying even if it has never given a picture.
        self._newest: deque[Frame | None] = deque(maxlen=2)
        self._arrived = threading.Semaphore(0)
        self._began: float | None = None
        self._failure: GaitwatchError | None = None
        self.origin = float("inf")  # The monotonic time of second 0, by the promptest frame

    def _device(self, index: int) -> Iterator[Frame]:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        node = Path(f"/dev/video{index}")
        if sys.platform == "linux" and not node.exists():
            raise GaitwatchError(
                f"Camera {index} was not found. Plug it in, or give another number, "
                "a URL or a file."
            )
        if sys.platform == "linux" and not os.access(node, os.R_OK | os.W_OK):
            raise GaitwatchError(
                f"Camera {index}: permission denied. Add this user to the video group."
            )
        capture, sampler, start = cv2.VideoCapture(index), Sampler(self.fps), time.monotonic()
        try:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, 1280)
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, 720)
            while capture.grab():
                self.decoded += 1
                now = time.monotonic() - start
                if sampler.wants(now) and (image := capture.retrieve()[1]) is not None:
                    yield Frame.of(now, image)
        finally:
            capture.release()
        raise GaitwatchError(
            f"Camera {index} is busy or gives no picture. Close the program that uses it, "
            "or replug it."
        )

    def _stream(self) -> Iterator[Frame]:
        with closing(Video(self.source)) as video:
            before, start = self.decoded, time.monotonic()
            late = (lambda _: False) if video.is_recording else _Lag().is_late
            for frame in video.frames(self.fps, late):
                self.decoded = before + video.decoded
                if video.is_recording:  # It arrives in bursts, so play it at its own pace.
                    self._stopped.wait(min(max(start + frame.time - time.monotonic(), 0), 1))
                yield frame
            raise GaitwatchError(f"{video.name}: the stream stopped.")

    def _offer(self, frame: Frame | None) -> None:
        if (
            len(self._newest) == 2
            and frame
            and (self._newest[0] is None or self._newest[0].after_break)
        ):
            frame.after_break = True  # The frame that is pushed out must not take its news along.
        self._newest.append(frame)
        self._arrived.release()

    def _connection(self) -> None:
        index, offset = device_index(self.source), None
        for frame in self._stream() if index is None else self._device(index):
            if self._stopped.is_set():
                return
            if offset is None:
                self._began = self._began or time.monotonic()
                offset = time.monotonic() - self._began - frame.time
            frame.time += offset
            self.origin = min(self.origin, time.monotonic() - frame.time)
            blank = int(frame.thumbnail.max()) - int(frame.thumbnail.min()) < BLANK_LEVELS
            self.state, self.problem = (OFFLINE, "The picture is blank.") if blank else (LIVE, "")
            self._offer(frame)

    def _read(self) -> None:
        pause = FIRST_RETRY_S
        while not self._stopped.is_set():
            before = self.decoded
            try:
                self._connection()
            except Exception as fault:  # Whatever a broken stream does, the answer is to reconnect.
                error = GaitwatchError(explain(fault).replace(self.source, shown(self.source)))
                if self._began is None and not self._patient:
                    self._failure = error
                    return self.stop()
                self.state, self.problem = RECONNECTING, str(error)
            self._offer(None)
            pause = FIRST_RETRY_S if self.decoded > before else min(2 * pause, LONGEST_RETRY_S)
            self._stopped.wait(pause)

    def __iter__(self) -> Iterator[Frame | None]:
        reader = threading.Thread(target=self._read, name="gaitwatch-reader", daemon=True)
        reader.start()
        heard = time.monotonic()
        try:
            while not self._stopped.is_set():
                if self._arrived.acquire(timeout=0.1) and self._newest:
                    heard = time.monotonic()
                    yield self._newest.popleft()
                elif time.monotonic() - heard > SILENCE_S:
                    heard = time.monotonic()
                    yield None
        finally:
            self.stop()
            reader.join(0.5)  # One that is stuck in a read ends by itself at its timeout.
        if self._failure:
            raise self._failure


def open_feed(described: Source, fps: float, player: bool, patient: bool) -> Feed:
    source = described.address
    if is_stream(source) or device_index(source) is not None:
        return LiveFeed(source, fps, patient)
    return FileFeed(source, fps, player)
