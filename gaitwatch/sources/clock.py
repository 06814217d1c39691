"""When each picture was taken: by its timestamp, by counting, or by when it arrived."""

from collections import deque

GUESSED_FPS = 25.0  # For a recording that gives no rate
LONGEST_PAUSE_S = 10.0  # A longer step between timestamps is a jump in the clock,
LONGEST_STEP_BACK_S = 1.0  # and so is a longer step back.
LEAST_STEP_S = 1e-3  # Time always moves on by this much.

ARRIVALS = 60  # Pictures over which a camera's rate is measured
PULL = 0.05  # Of the gap between the steady beat and an arrival, closed with each picture
MOST_JITTER_S = 1.0  # A picture that is further than this from its beat starts a new one.
AT_ONCE_S = 0.02  # Pictures that come closer together than this were waiting in a buffer.

MOST_LAG_S = 0.5  # Further behind a live source than this, pictures are not analysed.
SETTLING_S = 0.3  # How long to watch a lag before judging whose it is
IDLE_SHARE = 0.25  # Of that time. Having waited for so much of it, the reader has no backlog.
LONGEST_CATCH_UP_S = 3.0  # A backlog that lasts longer cannot be decoded in time.


def guessed_rate(name: str) -> str:
    return (
        f"{name}: it gives no frame rate, so {GUESSED_FPS:.0f} a second is a guess. "
        "If that is wrong, give the true rate with --fps."
    )


def unused_rate(name: str) -> str:
    return f"{name}: it has its own clock, so --fps is not used."


class Clock:
    """Seconds from a source's first picture. One with no timestamp is counted at `fps`."""

    def __init__(self, fps: float) -> None:
        self.fps = fps
        self.time = 0.0
        self.pictures = 0
        self.origin: float | None = None  # The timestamp of second 0
        self._sought = False

    def seek(self) -> None:
        """The next timestamp may lie anywhere."""
        self._sought = True

    def advance(self, stamp: float | None) -> bool:
        """Move on to the next picture. True if the timestamps jumped."""
        expected = self.time + 1 / self.fps if self.pictures else 0.0
        if stamp is not None and self.origin is None:
            self.origin = stamp - expected
        time = expected if stamp is None or self.origin is None else stamp - self.origin
        step = time - self.time
        follows_on = self.pictures > 0 and not self._sought
        # Joined files jump back, and a recorder that stops when all is still jumps forward.
        jumped = follows_on and not -LONGEST_STEP_BACK_S < step < LONGEST_PAUSE_S
        if jumped and step < 0 and stamp is not None:
            self.origin = stamp - expected
            time = expected
        elif follows_on and step <= 0:  # AVI stamps B-frames in the order of decoding.
            time = self.time + LEAST_STEP_S
        self.time = time
        self.pictures += 1
        self._sought = False
        return jumped


class Arrivals:
    """Timestamps for a live source with none. A camera is steady, though its network is not."""

    def __init__(self) -> None:
        self._recent: deque[float] = deque(maxlen=ARRIVALS)
        self._stamp = 0.0

    def stamp(self, now: float) -> float:
        recent = self._recent
        if len(recent) == 1 and now - recent[0] < AT_ONCE_S:
            recent.clear()  # What piled up while the stream was opened says nothing of its rate.
        recent.append(now)
        period = (now - recent[0]) / max(len(recent) - 1, 1)
        beat = self._stamp + period
        if len(recent) == 1 or abs(now - beat) > MOST_JITTER_S:
            self._recent = deque([now], ARRIVALS)
            self._stamp = now
        else:
            self._stamp = beat + max(PULL, 1 / len(recent)) * (now - beat)
        return self._stamp


class Lag:
    """Whether reading has fallen behind a live stream's own clock."""

    def __init__(self) -> None:
        self.is_behind = False  # There is a backlog, to be decoded but not analysed.
        self.is_hopeless = False  # Decoding does not clear it, so packets must be dropped.
        self._promptest = float("inf")  # The least that a packet has come after its timestamp
        self._behind_since = self._watched_since = 0.0
        self._idle_s = 0.0

    def note(self, stamp: float, now: float, waited_s: float) -> None:
        """Take in a packet, for which the reader had to wait so long."""
        self._promptest = min(self._promptest, now - stamp)
        if not self.is_behind:
            self._behind_since = self._watched_since = now
        self._idle_s = self._idle_s + waited_s if self.is_behind else 0.0
        watched_s = now - self._watched_since
        if watched_s > SETTLING_S:
            if self._idle_s > IDLE_SHARE * watched_s:
                self._promptest = now - stamp  # The source's own: a stall, or a clock that drifts
            self._watched_since = now
            self._idle_s = 0.0
        self.is_behind = now - stamp - self._promptest > MOST_LAG_S
        self.is_hopeless = self.is_behind and now - self._behind_since > LONGEST_CATCH_UP_S
