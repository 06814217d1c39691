import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gaitwatch.segmenting.boxes import Detection
from gaitwatch.sources.frame import Frame
from gaitwatch.tracking.tracker import Tracker

RED, BLUE = (0, 0, 220), (220, 0, 0)


def person(left, colour=RED, height=100, score=0.9):
    return np.array([left, 50, left + 40, 50 + height], "f4"), colour, score


def show(tracker, time, *people):
    """Update the tracker, and return each person's track."""
    image = np.full((200, 640, 3), 128, np.uint8)
    for box, colour, _ in people:
        left, top, right, bottom = box.astype(int)
        image[top:bottom, left:right] = colour
    detections = [Detection(box, score) for box, _, score in people]
    tracker.update(Frame.of(time, image), detections)
    by_detection = {id(track.detection): track for track in tracker.tracks}
    return [by_detection.get(id(detection)) for detection in detections]


def walked(tracker, frames=10):
    return [show(tracker, n / 10, person(100 + 8 * n))[0] for n in range(frames)][-1]


@given(st.floats(-14, 14), st.integers(0, 99))
def test_a_walker_keeps_one_track_and_is_predicted(speed, seed):
    tracker, noise = Tracker(), np.random.default_rng(seed).normal(0, 1, 20)
    tracks = [show(tracker, n / 10, person(300 + speed * n + noise[n]))[0] for n in range(20)]
    assert len(set(tracks)) == 1 and not tracks[-1].doubtful
    assert abs(tracks[-1].predict(2.0)[0] - (300 + 20 * speed)) < 6


def test_people_who_cross_keep_their_own_tracks():
    tracker = Tracker()
    steps = [
        show(tracker, n / 10, person(100 + 9 * n), person(305 - 9 * n, BLUE)) for n in range(24)
    ]
    assert steps[0] == steps[-1] and None not in steps[-1]


def test_a_lost_track_goes_back_only_to_the_same_clothes_and_is_in_doubt():
    for colour, comes_back in ((RED, True), (BLUE, False)):
        tracker = Tracker()
        before = walked(tracker)
        [after] = show(tracker, 1.9, person(252, colour))
        assert (after is before) == comes_back
        assert after.doubtful == comes_back


def test_other_clothes_in_the_same_place_are_in_doubt():
    tracker = Tracker()
    walked(tracker)
    assert show(tracker, 1.0, person(180, BLUE))[0].doubtful


def test_missed_legs_hardly_shrink_the_track():
    tracker = Tracker()
    walked(tracker)
    [track] = show(tracker, 1.0, person(180, height=70))
    assert track.partial and not track.doubtful and track.size[1] > 90


def test_weak_detections_and_parts_start_no_track_and_unseen_ones_end():
    tracker = Tracker()
    assert show(tracker, 0, person(400, score=0.2)) == [None]
    walked(tracker)
    assert show(tracker, 1.0, person(180), person(180, height=30))[1] is None
    show(tracker, 4.0)
    assert not tracker.tracks


def test_someone_who_turned_back_unseen_keeps_their_track_and_is_in_doubt():
    tracker = Tracker()
    before = walked(tracker)
    [after] = show(tracker, 1.2, person(162))
    assert after is before and after.doubtful


def test_a_second_track_on_one_person_does_not_take_them_over():
    tracker = Tracker()
    first = walked(tracker)
    _, second = show(tracker, 1.0, person(180), person(194))
    assert second and show(tracker, 1.1, person(193)) == [first]
