"""Trying a camera for a moment, before anyone has to walk past it."""

import itertools
from contextlib import closing
from dataclasses import dataclass

from gaitwatch.sources.feeds import CONNECTING, LIVE, OFFLINE, Feed, open_feed
from gaitwatch.sources.frame import Frame
from gaitwatch.sources.source import Source
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.tracking.reasons import Reason
from gaitwatch.walks.walk import is_too_slow

ASKED_FPS = 10
FRAMES = 10  # Enough to tell its rate
MOST_SILENCES = 24  # Of 1.5 s each: time to connect, and then for a rare key frame to come
LONGEST_S = 3.0  # Of picture. A very slow camera has shown itself by then.


@dataclass(frozen=True)
class Trial:
    picture: str  # Its size
    fault: str  # Why it cannot work
    note: str  # What had to be guessed


def _first_frames(feed: Feed) -> list[Frame]:
    frames: list[Frame] = []
    with closing(iter(feed)) as arriving:
        for frame in itertools.islice(arriving, MOST_SILENCES + FRAMES):
            if frame:
                frames.append(frame)
            has_ended = frame is None and feed.state not in (CONNECTING, LIVE)
            is_enough = len(frames) == FRAMES or (frame and frame.time - frames[0].time > LONGEST_S)
            if has_ended or is_enough:
                break
    return frames


def try_source(source: Source) -> Trial:
    """It raises the cause if there is no picture."""
    feed = open_feed(source, ASKED_FPS, player=False, patient=False)
    frames = _first_frames(feed)
    if not frames:
        raise GaitwatchError(
            "It gives no picture. Check the camera, and that no other program uses it."
        )
    picture = "{}×{}.".format(*frames[0].size)
    if feed.state == OFFLINE:
        return Trial(picture, feed.problem, "")
    if is_too_slow([frame.time for frame in frames]):
        slow = Reason.FEW_FRAMES
        return Trial(picture, f"It gives {slow.label}. {slow.remedy}", feed.problem)
    return Trial(picture, "", feed.problem)
