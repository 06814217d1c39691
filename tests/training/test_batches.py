from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gaitwatch.gallery.packed import InMemory, Label
from training.batches import Batches
from training.recipe import load_recipe

CONDITIONS = {f"nm-{n:02d}": 100 for n in range(8)} | {"bg-01": 200}  # Each with its grey


def batches(*changes):
    data = InMemory(
        (Label(person, condition, 90, 10), np.full((8, 64, 44), grey, np.uint8))
        for person in "ab"
        for condition, grey in CONDITIONS.items()
    )
    return Batches(
        data, {"a", "b"}, load_recipe("two-path-casia-b-small", ["batch.jitter=0", *changes])
    )


def test_a_rare_condition_can_be_drawn_as_often_as_a_common_one():
    for even, least, most in (("false", 0.05, 0.18), ("true", 0.42, 0.58)):
        drawn = batches(f"batch.even_conditions={even}")
        firsts = Counter(drawn[step][0][0].max() for step in range(300))
        assert least < firsts[200] / 300 < most


@given(st.integers(0, 999))
def test_blots_stay_in_place_through_a_walk_and_leave_the_data_alone(step):
    drawn = batches("batch.blots=5")
    walks = drawn[step][0]
    assert np.isin(walks, (0, 255)).any() and (walks == walks[:, :1]).all()
    assert all(np.ptp(drawn.data.walk(n)) == 0 for n in range(len(drawn.data)))
