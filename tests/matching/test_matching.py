from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitwatch.embedding.embedding import Embedding
from gaitwatch.gallery.embeddings import Enrolled
from gaitwatch.matching.calibration import Trials
from gaitwatch.matching.matcher import Matcher
from gaitwatch.matching.scenes import SceneLearner
from gaitwatch.matching.tuning import Tuning, unit
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.walks.walk import Walk
from tests.helpers import STRANGER, WALK_A

TUNING = Tuning(threshold=0.83, typical=0.4)


def matcher_of(vectors, scene="", means=None):
    count = len(vectors)
    people = [(str(n), f"person {n}") for n in range(count)]
    held = Enrolled(
        np.arange(count),
        np.arange(count),
        np.array([scene] * count, object),
        np.full(count, 90.0),
        unit(vectors),
        people,
    )
    return Matcher(None, held, means or {}, TUNING)


def probe(vector, frames=20):
    return Embedding(unit(vector), 90.0, frames)


@given(st.integers(1, 60), st.integers(0, 999))
def test_an_enrolled_walk_is_named_and_a_new_one_is_not(count, seed):
    *people, stranger = np.random.default_rng(seed).standard_normal((count + 1, 256), "f4") + 1.2
    matcher = matcher_of(np.array(people))
    verdict = matcher.match(probe(people[-1]))
    assert verdict.named.id == str(count - 1)
    scores = [candidate.score for candidate in verdict.candidates]
    assert len(scores) == min(count, 5) and scores == sorted(scores, reverse=True)
    assert matcher.match(probe(stranger)).named is None


def test_no_name_for_a_short_walk_or_between_lookalikes():
    one, other = np.random.default_rng(0).standard_normal((2, 64), "f4")
    assert matcher_of(np.array([one, other])).match(probe(one, frames=6)).named is None
    twins = matcher_of(np.array([one + 0.1 * other, one - 0.1 * other, other]))
    assert twins.match(probe(one)).named is None


def test_learnt_scenes_cancel_their_offsets():
    rng = np.random.default_rng(0)
    people, (hall, yard) = (
        rng.standard_normal((30, 256), "f4"),
        1.3 * rng.standard_normal((2, 256), "f4"),
    )
    means = {
        (name, 2): (unit(people[10:] + offset).mean(axis=0), 20.0)
        for name, offset in (("hall", hall), ("yard", yard))
    }
    matcher = matcher_of(people[:8] + hall, "hall", means)
    assert matcher.match(probe(people[3] + yard)).named is None
    assert matcher.match(probe(people[3] + yard), "yard").named.id == "3"
    assert matcher.match(probe(people[9] + yard), "yard").named is None


def test_a_scene_is_learnt_from_many_people_and_never_from_two(recogniser, walkers):
    model, typical = recogniser.model, recogniser.model.thresholds["typical"]

    def learnt(pattern):
        learner = SceneLearner()
        walks = [recogniser.walks_in(clip).walks[0] for clip in sorted(walkers.glob(pattern))]
        return [
            mean
            for walk in walks * 3
            if (mean := learner.add(walk.embedding(model), model.hash, typical))
        ]

    assert not learnt("walker-[12]/*")
    assert learnt("*/01-*")


def test_a_gallery_of_one_turns_strangers_away(recogniser):
    for name in ("Walker B", "Walker C"):
        recogniser.gallery.forget(name)
    assert [r.person for clip in (WALK_A, STRANGER) for r in recogniser.identify(clip)] == [
        "Walker A",
        None,
    ]


def test_threshold_for_a_false_alarm_rate_worked_by_hand():
    trials = Trials(np.linspace(0.9, 0.504, 199), np.array([0.99, 0.95, 0.85, 0.0]), people=10)
    assert trials.threshold(0.01) == pytest.approx(0.898 + 1e-4)  # Just above the second highest
    assert trials.misses(trials.threshold(0.01)) == 0.5
    for too_few, rate in ((trials, 0.001), (replace(trials, people=3), 0.01)):
        with pytest.raises(GaitwatchError, match="Too few walks"):
            too_few.threshold(rate)


@given(st.lists(st.integers(1, 20), min_size=1, max_size=4), st.integers(0, 99))
def test_an_embedding_is_the_same_in_pieces_and_mirrored(model, pieces, seed):
    frames = np.random.default_rng(seed).integers(0, 2, (sum(pieces), 64, 44), np.uint8) * 255
    walk = Walk(1)
    for piece in np.split(frames, np.cumsum(pieces)[:-1]):
        for frame in piece:
            walk.add(len(walk.times) / 10, frame)
        latest = walk.embedding(model)
    assert latest.vector == pytest.approx(model.embed(frames[:, :, ::-1]).vector, abs=1e-4)
