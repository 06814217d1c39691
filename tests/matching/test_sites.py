"""A quick, seeded cut of benchmarks/sites.py, on real people."""

import numpy as np
import pytest

from benchmarks.samples import casia_b_clips, pick
from benchmarks.simulation import LAYOUTS, LEARNING, Population, Sites
from gaitwatch.matching.scenes import scene_offsets

PEOPLE, VIEWS = range(75, 101), (0, 36, 90)


@pytest.fixture(scope="module")
def clips(shared, model):
    return casia_b_clips(model, PEOPLE, VIEWS)


def test_wrong_names_stay_under_one_in_a_hundred_in_the_worst_cell(model, clips):
    population = Population("CASIA-B", clips, "12", "3456", changed="bc")
    cells = dict(Sites(model, population).cells(population.scenes, draws=8, sizes=(1, 2, 12)))
    assert len(cells) == len(VIEWS) * len(LAYOUTS) * 3 * len(LEARNING)
    assert all(tally.has_enough_trials for tally in cells.values())
    assert max(tally.wrong for tally in cells.values()) <= 0.01
    assert max(tally.likely for tally in cells.values()) <= 0.1
    for (_, view, layout, _, learning), tally in cells.items():
        if (layout, learning) == ("one view", "none"):
            assert tally.alike_named / tally.alike >= (0.88 if view == "90" else 0.75)


def test_a_scene_is_learnt_from_many_people_and_never_from_one_or_two(model, clips):
    def learnt(some):
        walks = [embedding for clip in some for embedding in clip.embeddings]
        return scene_offsets(walks, model.thresholds["typical"])

    people = np.unique([clip.person for clip in clips])
    for few in (*people[:, None], *people.reshape(-1, 2)):
        takes = "" if len(few) == 1 else "123456"
        assert not learnt([clip for clip in pick(clips, takes=takes) if clip.person in few])
    [offset] = learnt(pick(clips, "90", "1")[:14])
    assert offset.people >= 5 and 0 < offset.shared.low < offset.shared.share < 1
