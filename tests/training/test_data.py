import os
import pickle
import shutil
import tarfile
import tracemalloc

import numpy as np
import pytest
import torch
from PIL import Image

from gaitwatch.gallery.packed import FRAMES, Label, Packed, write_packed
from gaitwatch.support.errors import GaitwatchError
from tests.helpers import DEMO, cli
from training.batches import NO_LABEL, Batches, nearest_view
from training.datasets.pickles import read_pickle
from training.datasets.reading import Source, split_people
from training.evaluation.metrics import score
from training.fresh import FreshBatches
from training.recipe import Synthetic, load_recipe
from training.synthetic import gait, mocap
from training.synthetic.datasets import varied_walks


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_opengait_pickles_are_read(tmp_path, protocol):
    frames = np.random.default_rng(0).integers(0, 256, (5, 64, 64), np.uint8)
    frames[2] = 0
    (tmp_path / "001/nm-01/090").mkdir(parents=True)
    (tmp_path / "001/nm-01/090/090.pkl").write_bytes(pickle.dumps(frames, protocol))
    source = Source(tmp_path, "opengait")
    [(label, read)] = source.walks({"001"})
    assert label == Label("001", "nm-01", 90, 25) and source.skipped["empty frames"] == 1
    assert np.array_equal(read, frames[[0, 1, 3, 4], :, 10:54])


def test_pickled_code_is_not_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "walk.pkl").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(GaitwatchError, match="asks to run"):
        read_pickle(tmp_path / "walk.pkl")
    assert not (tmp_path / "ran").exists()


def test_real_layouts_and_their_gaps(shared, tmp_path):
    casia_a = Source(shared.unpacked("casia-a.tar.xz"), "casia-a")
    assert (len(casia_a.labels), casia_a.labels[0].view) == (240, 90)
    assert Source(shared.unpacked("casia-c.tar.xz"), "casia-c").skipped["missing walks"] > 0
    shutil.copytree(shared.unpacked("casia-c.tar.xz") / "001" / "fn00", tmp_path / "raw/001/fn00")
    Image.new("L", (320, 240)).save(tmp_path / "raw/001/fn00/999.png")
    told = cli("pack", tmp_path / "raw", tmp_path / "packed", "--layout", "casia-c").stderr
    assert "walks: 9" in told and "empty frames: 1" in told


def test_a_folder_of_clips_needs_no_view_labels(enrolled, tmp_path):
    for person, name in (("a", "monday.mp4"), ("b", "view270.mp4")):
        (tmp_path / "raw" / person).mkdir(parents=True)
        shutil.copy(DEMO / f"walker-{person}-1.mp4", tmp_path / "raw" / person / name)
    cli("pack", tmp_path / "raw", tmp_path / "packed", "--layout", "folders")
    assert [(x.person, x.view) for x in Packed(tmp_path / "packed").labels] == [
        ("a", None),
        ("b", 270),
    ]


def test_the_papers_splits():
    assert [
        len(part) for part in split_people({f"{n:05d}" for n in range(1, 10_308)}, "ou-mvlp")
    ] == [5153, 5154]
    casia = {f"{n:03d}" for n in range(1, 125)}
    assert [len(split_people(casia, name)[0]) for name in ("st", "mt", "lt")] == [24, 62, 74]


def test_a_dataset_of_ou_mvlps_size_is_not_loaded(tmp_path):
    """270,000 walks of 60 frames are 46 GB. The file is sparse, so it takes no room."""

    class Hole:
        def tobytes(self):
            return b""

        def __len__(self):
            return 60

    write_packed(tmp_path, ((Label(str(n // 28), "00", 0, 25), Hole()) for n in range(270_000)))
    os.truncate(tmp_path / FRAMES, 270_000 * 60 * 64 * 44)
    data = Packed(tmp_path)
    batches = Batches(
        data, {label.person for label in data.labels}, load_recipe("two-path-ou-mvlp")
    )
    tracemalloc.start()
    assert batches[0][0].shape == (256, 30, 64, 44)
    assert tracemalloc.get_traced_memory()[1] < 100e6
    tracemalloc.stop()


def test_a_mirrored_walk_has_a_mirrored_view(tmp_path):
    frames = np.zeros((4, 64, 44), np.uint8)
    frames[:, :, :5] = 255
    write_packed(tmp_path, [(Label(person, "x", 60, 10), frames) for person in "ab"])
    recipe = load_recipe("default", ["network.one_sided=false", "batch.jitter=0", "batch.walks=8"])
    walks, _, views = Batches(Packed(tmp_path), {"a", "b"}, recipe)[0]
    found = {(bool(walk[0, 0, 0]), view) for walk, view in zip(walks, views, strict=True)}
    assert found == {
        (True, nearest_view(recipe.network.views, 60)),
        (False, nearest_view(recipe.network.views, 300)),
    }


def test_synthetic_walkers_depend_only_on_their_seed():
    def walk(seed):
        return next(varied_walks(Synthetic(seed=seed), 3))[1]

    assert np.array_equal(walk(1), walk(1)) and not np.array_equal(walk(1), walk(2))
    assert 0.1 < walk(1).mean() / 255 < 0.45


def test_fresh_batches_never_repeat_a_person_and_depend_only_on_the_step():
    recipe = load_recipe("default-gpu", ["batch.people=4", "batch.walks=2", "batch.turned=1"])
    batches = [FreshBatches(recipe, rank, 2)[step] for step in (0, 1) for rank in (0, 1)]
    people = np.concatenate([people for _, people, _ in batches])
    numbers, counts = np.unique(people[people != NO_LABEL], return_counts=True)
    assert counts.tolist() == [2] * 8 and numbers.min() >= recipe.data.synthetic.people
    assert np.array_equal(FreshBatches(recipe, 1, 2)[1][0], batches[3][0])
    with pytest.raises(GaitwatchError, match="equal share"):
        FreshBatches(recipe, 0, 3)


def test_the_gait_model_is_what_the_motion_capture_gives(shared, tmp_path):
    for name in ("cmu", "schreiber2019"):
        with tarfile.open(shared.SHARED / "data" / "mocap" / f"{name}.tar.xz") as archive:
            archive.extractall(tmp_path / "mocap", filter="data")
    assert mocap.fit_gait_model(sorted((tmp_path / "mocap").iterdir()), tmp_path / "gait.npz") == 31
    assert np.load(tmp_path / "gait.npz")["mean"] == pytest.approx(
        np.load(gait.ASSETS / "gait.npz")["mean"], abs=1e-4
    )


def scored(rows):
    labels = [Label(person, condition, view, 25) for person, condition, view, _ in rows]
    return score(torch.tensor([row[3] for row in rows]).reshape(-1, 1, 1), labels)["all"]


def test_cross_view_table_worked_by_hand():
    """Points on a line. Sequence 01 is enrolled and 00 probes. C is not enrolled in view 90."""
    gallery = [("A", 0, 0.0), ("B", 0, 10.0), ("C", 0, 20.0), ("A", 90, 2.0), ("B", 90, 12.0)]
    probes = [
        ("A", 0, 1.0),
        ("B", 0, 6.0),
        ("C", 0, 20.0),
        ("A", 90, 3.0),
        ("B", 90, 11.0),
        ("C", 90, 19.0),
    ]
    s = scored([(p, "01", v, x) for p, v, x in gallery] + [(p, "00", v, x) for p, v, x in probes])
    assert s.cmc[..., 0].tolist() == [[1, 0.5], [1, 1]]  # From view 0, B at 6 is nearer to A at 2.
    assert s.mean(s.cmc)[[0, 4]].tolist() == [0.75, 1]
    assert s.mean(s.strict) == pytest.approx((1 / 3 + 1) / 2)
    assert sorted(s.genuine) == pytest.approx([1, 1, 1, 3, 6])
    assert s.impostor[:3].tolist() == [4, 7, 8] and len(s.impostor) == 10
    assert [s.miss_rate(rate) for rate in (0, 0.1)] == [0.2, 0]


def test_a_one_person_test_is_refused():
    with pytest.raises(GaitwatchError, match="at least two people"):
        scored([("A", "01", 0, 0.0), ("A", "00", 0, 1.0)])
