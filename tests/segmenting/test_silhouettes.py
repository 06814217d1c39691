import sys
from contextlib import closing

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitwatch.embedding import sessions
from gaitwatch.segmenting import yolo as yolo_module
from gaitwatch.segmenting.align import align
from gaitwatch.segmenting.boxes import Scope, overlaps
from gaitwatch.segmenting.pictures import BLOCK, Bands
from gaitwatch.segmenting.yolo import Yolo
from gaitwatch.sources.frame import Frame
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.tracking.follower import Follower
from tests.helpers import WALK_B, frames_of, free_port, is_listening, running, until, write_frames


@pytest.fixture(scope="module")
def frames():
    return frames_of(WALK_B)


@pytest.fixture
def segmenter(bundle):
    with closing(Yolo(bundle, sessions.CPU)) as opened:
        yield opened


def figure():
    mask = np.zeros((120, 60), np.uint8)
    cv2.circle(mask, (28, 10), 9, 255, -1)
    cv2.rectangle(mask, (16, 24), (42, 70), 255, -1)  # The neck is missing, as it often is.
    cv2.fillPoly(mask, [np.array([(16, 70), (42, 70), (56, 118), (30, 85), (6, 118)])], 255)
    return mask


@given(st.integers(0, 150), st.integers(40, 150), st.booleans())
def test_alignment_ignores_position_and_specks(left, top, speck):
    moved = np.pad(figure(), ((top, 9), (left, 9)))
    moved[2:5, 3:6] = 255 * speck
    assert np.array_equal(align(moved), align(figure()))
    assert align(moved)[:6].any()


@given(st.floats(0.6, 5))
def test_alignment_ignores_scale_and_commutes_with_mirroring(scale):
    resized = cv2.resize(figure(), None, fx=scale, fy=scale)
    assert cv2.absdiff(align(resized), align(figure())).mean() < 8
    assert cv2.absdiff(align(resized[:, ::-1].copy()), align(resized)[:, ::-1].copy()).mean() < 1


def painted(detection, shape):
    left, top, right, bottom = detection.box.round().astype(int)
    mask = np.zeros(shape[:2], bool)
    mask[top:bottom, left:right] = cv2.resize(detection.mask, (right - left, bottom - top)) > 127
    return mask


@pytest.mark.parametrize(
    "reshape",
    [
        lambda image: image,
        lambda image: np.pad(image[:, 170:470], ((100, 140), (0, 0), (0, 0)), "edge"),
        lambda image: cv2.resize(image, (3840, 2160)),
        lambda image: cv2.resize(image, (501, 283)),
    ],
    ids=["plain", "portrait", "4k", "odd"],
)
def test_masks_lie_on_the_person_in_any_frame_shape(segmenter, frames, reshape):
    image, empty = reshape(frames[len(frames) // 2]), reshape(frames[0])
    truth = cv2.absdiff(image, empty).max(axis=2) > 25
    [found] = segmenter.segment(image, [segmenter.search(image)[0].box])
    mask = painted(found, image.shape)
    assert (mask & truth).sum() / (mask | truth).sum() > 0.78


def test_a_body_that_outgrows_its_crop_is_seen_again_unless_it_is_anothers(segmenter, frames):
    image = frames[len(frames) // 2]
    [whole] = segmenter.search(image)
    most = whole.box + 0.14 * (whole.box[3] - whole.box[1]) * np.array([0, 1, 0, -1])
    [again] = segmenter.segment(image, [most], [most])
    assert again.mask is not None and overlaps(whole.box[None], again.box[None]) > 0.8
    assert not segmenter.segment(image, [most], [most, whole.box])


@pytest.mark.parametrize("only_large", [False, True])
def test_a_narrowed_search_finds_the_same_person(segmenter, frames, only_large):
    image = frames[len(frames) // 2]
    [whole] = segmenter.search(image)
    [narrowed] = segmenter.search(image, Scope(whole.box[::2], only_large))
    assert overlaps(whole.box[None], narrowed.box[None]) > 0.8


def test_a_narrowed_search_gives_no_part_of_someone_at_its_edge(segmenter, frames):
    image = frames[len(frames) // 2]
    [whole] = segmenter.search(image)
    for place in range(0, image.shape[1], BLOCK):
        for found in segmenter.search(image, Scope(np.array([place]))):
            assert overlaps(whole.box[None], found.box[None]) > 0.7


@given(st.lists(st.integers(0, 639), min_size=1, max_size=4))
def test_bands_keep_each_place_and_lead_back_to_it(places):
    columns = np.tile(np.arange(640), (32, 1))[..., None]
    bands = Bands(columns, np.array(places))
    for place in places:
        [left] = np.flatnonzero(bands.picture[0] == place)
        [box], [uncut] = bands.restored(np.array([[left - 9, 0, left + 9, 30]], "f4"))
        assert uncut and box.tolist() == [place - 9, 0, place + 9, 30]


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_the_gpu_graphs_agree_with_int8(segmenter, bundle, frames, precision, monkeypatch):
    image = frames[len(frames) // 2]
    monkeypatch.setitem(yolo_module.PRECISIONS, sessions.CPU, precision)
    monkeypatch.setattr(sessions.Session, "run", sessions.Session.run_bound)
    with closing(Yolo(bundle, sessions.CPU)) as other:
        a, b = (
            painted(s.segment(image, [s.search(image)[0].box])[0], image.shape)
            for s in (segmenter, other)
        )
    assert (a & b).sum() / (a | b).sum() > 0.9


def test_an_empty_scene_is_searched_once(segmenter, frames, monkeypatch):
    searches, search = [], segmenter.search
    monkeypatch.setattr(segmenter, "search", lambda *given: searches.append(1) or search(*given))
    follower, rng = Follower(segmenter), np.random.default_rng(0)
    for n in range(30):
        noisy = (frames[0] + rng.normal(0, 4, frames[0].shape)).clip(0, 255).astype(np.uint8)
        assert not follower.step(Frame.of(n / 10, noisy)).people
    assert len(searches) == 1


def test_a_zone_limits_where_people_are_looked_at(segmenter, frames):
    follower = Follower(segmenter, [(0, 0), (0.5, 0), (0.5, 1), (0, 1)])
    steps = [follower.step(Frame.of(n / 25, frames[n])) for n in range(0, len(frames), 3)]
    centres = [(p.box[0] + p.box[2]) / 2 for step in steps for p in step.people]
    assert len(centres) > 10 and max(centres) <= 320
    assert any(step.outside for step in steps)


UNUSABLE = {
    "nobody found": lambda frames: frames[:1] * 40,
    "too small": lambda frames: [
        np.pad(cv2.resize(f, (90, 50), interpolation=3), ((30, 40), (30, 40), (0, 0)), "edge")
        for f in frames
    ],
    "cut off": lambda frames: [f[:250] for f in frames],
    "standing still": lambda frames: frames[60:61] * 60,
    "too short": lambda frames: frames[55:66],
}


@pytest.mark.parametrize("cause", UNUSABLE)
def test_a_clip_with_no_walk_says_why(recogniser, yolo, frames, tmp_path, cause):
    recogniser.settings.segmenter = "yolo"
    with pytest.raises(GaitwatchError, match=f"no usable walk: {cause}"):
        recogniser.walks_in(write_frames(tmp_path / "clip.mp4", UNUSABLE[cause](frames)))


def test_tensorrt_gets_fp16_a_cache_for_each_shape():
    (_, options), *rest = sessions.provider_list(sessions.TENSORRT, b"graph", {"batch": 16})
    (_, other), *_ = sessions.provider_list(sessions.TENSORRT, b"graph", {"batch": 8})
    assert options["trt_fp16_enable"] and options["trt_engine_cache_enable"]
    assert options["trt_engine_cache_path"] != other["trt_engine_cache_path"]
    assert [rest[0][0], rest[1]] == [sessions.CUDA, sessions.CPU]
    assert "int8" not in (
        yolo_module.PRECISIONS[sessions.CUDA],
        yolo_module.PRECISIONS[sessions.TENSORRT],
    )


def test_weights_are_fetched_on_first_use_or_the_remedy_is_given(shared, tmp_path, monkeypatch):
    from exporters.yolo import download_weights, private_ultralytics

    downloads, port = private_ultralytics().utils.downloads, free_port()
    fetch = downloads.safe_download

    def from_loopback(url, **options):
        return fetch(f"http://127.0.0.1:{port}/{url.rpartition('/')[2]}", **options)

    monkeypatch.setattr(downloads, "safe_download", from_loopback)
    target = tmp_path / "yolov8n-seg.pt"
    with pytest.raises(GaitwatchError, match="--segmenter motion"):
        download_weights(target)
    assert not list(tmp_path.iterdir())
    with running(
        sys.executable, "-m", "http.server", port, "-b", "127.0.0.1", "-d", shared.WEIGHTS.parent
    ):
        until(lambda: is_listening(port))
        download_weights(target)
    assert target.read_bytes() == shared.WEIGHTS.read_bytes()
