from collections import Counter

import numpy as np
import pytest

from gaitwatch.gallery.coverage import direction_of
from gaitwatch.segmenting.align import align
from gaitwatch.sources.frame import Frame
from gaitwatch.tracking.follower import Followed, Seen
from gaitwatch.tracking.reasons import Reason
from gaitwatch.walks.collector import Collector
from gaitwatch.walks.walk import Walk
from training.synthetic.cameras import MaskErrors, Viewpoint
from training.synthetic.walker import Walker

BLANK = np.zeros((8, 8, 3), np.uint8)


def masks_of(number, seconds=4.0):
    time = np.arange(round(10 * seconds)) / 10
    return list(Walker(3, number).masks("nm", Viewpoint(90, distance=30), MaskErrors(), time))


def collect(model, masks, speed=8, **special):
    """One track at ten frames a second. `special` gives the frames that have a fault."""
    collector, walks = Collector("yolo"), []
    for n, mask in enumerate(masks):
        box = np.array([speed * n, 0, speed * n + 40, 100], "f4")
        reason = Reason.OVERLAPPED if n in special.get("overlapped", ()) else None
        seen = Seen(7, box, mask, reason, doubtful=n in special.get("doubtful", ()))
        walks += collector.step(Followed(Frame.of(n / 10, BLANK), [seen], {7}, []), model)
    return walks + collector.step(None, model), collector.outcomes


def test_a_pass_is_one_walk_that_knows_its_segmenter(model):
    [walk], outcomes = collect(model, masks_of(0))
    assert (walk.track, walk.segmenter, walk.end) == (1, "yolo", 3.9)
    assert len(walk.frames) == 40 and outcomes == Counter([None])


@pytest.mark.parametrize(
    ("masks", "speed", "reason"),
    [
        (lambda: masks_of(0)[:1] * 40, 8, Reason.STANDING),
        (lambda: masks_of(0), 0, Reason.STANDING),
        (lambda: masks_of(0)[:5], 8, Reason.TOO_SHORT),
    ],
    ids=["sliding", "on the spot", "a glimpse"],
)
def test_what_is_no_walk_gives_its_reason(model, masks, speed, reason):
    assert collect(model, masks(), speed) == ([], Counter([reason]))


def test_a_short_gap_is_bridged_and_a_long_one_ends_the_walk(model):
    assert len(collect(model, masks_of(0), overlapped=range(15, 17))[0]) == 1
    walks, _ = collect(model, masks_of(0), overlapped=range(15, 28))
    assert [walk.track for walk in walks] == [1, 1]


def test_a_track_in_doubt_goes_on_under_a_new_number(model):
    walks, _ = collect(model, masks_of(0), doubtful=range(18, 21))
    assert [walk.track for walk in walks] == [1, 2]


def test_a_long_walk_is_cut(model):
    walks, _ = collect(model, masks_of(0, 25))
    assert max(walk.end - walk.start for walk in walks) < 20.2


@pytest.mark.parametrize("at", [18, 19, 20])
def test_a_change_of_person_splits_the_walk_with_nobody_enrolled(model, at):
    (first, second), _ = collect(model, masks_of(1)[:at] + masks_of(2)[at:])
    assert first.end < at / 10 <= second.start
    assert (first.track, second.track, second.split_from) == (1, 2, 1)


@pytest.mark.parametrize(("growth", "direction"), [(2, "towards"), (-2, "away")])
def test_a_head_on_walk_faces_the_way_in_which_its_size_says(model, growth, direction):
    time, walk = np.arange(20) / 10, Walk(1)
    for n, mask in enumerate(Walker(3, 0).masks("nm", Viewpoint(0), MaskErrors(), time)):
        walk.add(time[n], align(mask), np.array([0, 0, 40, 150 + growth * n]))
    assert direction_of(walk.embedding(model).view) == direction
