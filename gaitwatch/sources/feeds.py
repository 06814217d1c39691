"""What a camera in `run` reads from: a file, a stream or a device."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing

from gaitwatch.sources.address import is_device, is_stream
from gaitwatch.sources.clock import MOST_LAG_S
from gaitwatch.sources.devices import Device, ask_permission
from gaitwatch.sources.frame import Frame
from gaitwatch.sources.recordings import Recording, open_recording
from gaitwatch.sources.source import Source
from gaitwatch.sources.video import Video
from gaitwatch.support.errors import GaitwatchError, explain

CONNECTING, LIVE, PLAYING, PAUSED, ENDED = "connecting", "live", "playing", "paused", "ended"
RECONNECTING, OFFLINE = "reconnecting", "offline"
FIRST_RETRY_S, LONGEST_RETRY_S = 0.5, 2.0
SILENCE_S = 1.5  # With no frame for this long, the tracks end.
BLANK_LEVELS = 4  # A picture with less contrast than this is a dead camera's.
POLL_S = 0.05  # How soon a waiting feed notices a stop, a seek or the end of a pause
SEEK_SLACK_S = 0.1  # A frame this much before the place that was sought is near enough.
LONGEST_WAIT_S = 1.0  # For a recording's next frame. A longer pause in it is skipped.
NEWEST_FRAMES = 2  # Kept for the pipeline, so that one slow step loses none
READER_EXIT_S = 0.5  # A reader that is stuck for longer ends by itself, at its timeout.
BLANK = "The picture is blank."
OVERLOADED = (
    "It comes faster than this computer decodes it, so parts are skipped. "
    "Use a smaller stream, or fewer cameras."
)


class Feed:
    """Iterating gives frames, and None where the picture breaks off."""

    def __init__(self, source: Source, fps: float) -> None:
        self.source = source
        self.fps = fps
        self.state = CONNECTING
        self.problem = ""  # What is wrong with it, or what had to be guessed
        self.decoded = 0
        self._stopped = threading.Event()

    def stop(self) -> None:
        self._stopped.set()

    def _wait_until(self, moment: float) -> None:
        self._stopped.wait(min(max(moment - time.monotonic(), 0), LONGEST_WAIT_S))

    def __iter__(self) -> Generator[Frame | None, None, None]:
        raise NotImplementedError


class FileFeed(Feed):
    """As fast as it can be handled or, as a player, in real time with pause and seek."""

    def __init__(self, source: Source, fps: float, player: bool) -> None:
        super().__init__(source, fps)
        self.player = player
        self.paused = False
        self.repeat = False
        self.duration = 0.0
        self._seek: float | None = None
        self._origin: float | None = None  # The monotonic time of second 0, while it plays

    def seek(self, position: float) -> None:
        self._seek = position

    def _sit_out_pause(self) -> None:
        while self.paused and self._seek is None and not self._stopped.wait(POLL_S):
            self.state = PAUSED
            self._origin = None

    def _is_on_time(self, frame: Frame) -> bool:
        """Wait for a frame's turn. False if that is long past."""
        if self._origin is None or frame.after_break:
            self._origin = time.monotonic() - frame.time
        too_late_s = time.monotonic() - self._origin - frame.time - MOST_LAG_S
        if too_late_s > 0:
            self._origin += too_late_s
            return False
        self._wait_until(self._origin + frame.time)
        return True

    def _play(self, recording: Recording, position: float | None) -> Iterator[Frame]:
        self._origin, has_shown = None, False
        for frame in recording.frames(self.fps):
            self.decoded = recording.decoded
            if self._stopped.is_set() or self._seek is not None:
                return
            if position is not None and frame.time < position - SEEK_SLACK_S:
                continue
            if has_shown:  # A seek shows its first frame even in a pause.
                self._sit_out_pause()
            if self.player and not self._is_on_time(frame):
                continue
            self.state, has_shown = PLAYING, True
            self.problem = self.problem or recording.assumed()
            yield frame
        self.problem = recording.damage() or self.problem

    def __iter__(self) -> Generator[Frame | None, None, None]:
        with closing(open_recording(self.source)) as recording:
            self.duration = recording.duration
            while not self._stopped.is_set():
                position, self._seek = self._seek, None
                if position is not None:
                    recording.seek(position)
                yield from self._play(recording, position)
                yield None
                if self.repeat and self._seek is None:
                    self.seek(0)
                while self._seek is None:
                    self.state = ENDED
                    if not self.player or self._stopped.wait(POLL_S):
                        return


class LiveFeed(Feed):
    """Reads on its own thread and keeps only the newest frames, so it never falls behind."""

    def __init__(self, source: Source, fps: float, patient: bool) -> None:
        super().__init__(source, fps)
        self.origin = float("inf")  # The monotonic time of second 0, by the promptest frame
        self._patient = patient  # Keep trying even if it has never given a picture.
        self._newest: deque[Frame | None] = deque(maxlen=NEWEST_FRAMES)
        self._arrived = threading.Semaphore(0)
        self._began: float | None = None
        self._failure: GaitwatchError | None = None

    def _offer(self, frame: Frame | None) -> None:
        waiting = list(self._newest)
        if frame and len(waiting) == NEWEST_FRAMES:
            pushed_out = waiting[0]  # It must not take its news of a break along.
            frame.after_break |= pushed_out is None or pushed_out.after_break
        self._newest.append(frame)
        self._arrived.release()

    def _report(self, frame: Frame, camera: Video | Device) -> None:
        if int(frame.thumbnail.max()) - int(frame.thumbnail.min()) < BLANK_LEVELS:
            self.state, self.problem = OFFLINE, BLANK
        else:
            self.state = LIVE
            self.problem = OVERLOADED if camera.is_overloaded else camera.assumed()

    def _watch(self, camera: Video | Device) -> None:
        """Offer one connection's frames, on a clock that runs on from the earlier ones'."""
        decoded_before, offset = self.decoded, None
        for frame in camera.frames(self.fps):
            self.decoded = decoded_before + camera.decoded
            self._began = self._began or time.monotonic()
            if offset is None:
                offset = time.monotonic() - self._began - frame.time
            frame.time += offset
            if not camera.is_live:  # A recording arrives in bursts, so play it at its own pace.
                self._wait_until(self._began + frame.time)
            if self._stopped.is_set():
                return
            self.origin = min(self.origin, time.monotonic() - frame.time)
            self._report(frame, camera)
            self._offer(frame)
        raise GaitwatchError(f"{self.source.name}: the stream stopped.")

    def _read(self) -> None:
        pause = FIRST_RETRY_S
        kind = Video if is_stream(self.source.address) else Device
        while not self._stopped.is_set():
            decoded_before = self.decoded
            try:
                with closing(kind(self.source)) as camera:
                    self._watch(camera)
            except Exception as fault:  # Whatever a broken stream does, the answer is to reconnect.
                message = explain(fault).replace(self.source.address, self.source.name)
                if self._began is None and not self._patient:
                    self._failure = GaitwatchError(message)
                    return self.stop()
                self.state, self.problem = RECONNECTING, message
            self._offer(None)
            gave_frames = self.decoded > decoded_before
            pause = FIRST_RETRY_S if gave_frames else min(2 * pause, LONGEST_RETRY_S)
            self._stopped.wait(pause)

    def __iter__(self) -> Generator[Frame | None, None, None]:
        reader = threading.Thread(target=self._read, name="gaitwatch-reader", daemon=True)
        reader.start()
        heard_at = time.monotonic()
        try:
            while not self._stopped.is_set():
                if self._arrived.acquire(timeout=POLL_S) and self._newest:
                    heard_at = time.monotonic()
                    yield self._newest.popleft()
                elif time.monotonic() - heard_at > SILENCE_S:
                    heard_at = time.monotonic()
                    yield None
        finally:
            self.stop()
            reader.join(READER_EXIT_S)
        if self._failure:
            raise self._failure


def open_feed(source: Source, fps: float, player: bool, patient: bool) -> Feed:
    """Call it on the main thread, where macOS can ask the user to allow a camera."""
    if is_device(source.address):
        ask_permission(source)
    elif not is_stream(source.address):
        return FileFeed(source, fps, player)
    return LiveFeed(source, fps, patient)
