"""Real walks, altered as cameras and phones alter them, through YOLO."""

import cv2
import numpy as np
import pytest

from gaitwatch.site.recogniser import Recogniser
from gaitwatch.site.settings import Settings
from gaitwatch.sources.source import Source
from gaitwatch.support.errors import GaitwatchError
from tests.helpers import ffmpeg, frames_of, write_frames

PEOPLE = ("person03", "person09")


@pytest.fixture
def real(shared, bundle, home):
    with Recogniser(home, Settings(yolo=str(bundle))) as recogniser:
        yield recogniser


@pytest.fixture(params=PEOPLE)
def clip(shared, request):
    return shared.KTH / request.param / "d1_4.mp4"


def altered(clip, filters, folder):
    return ffmpeg("-i", clip, "-vf", filters, "-crf", 16, folder / "altered.mp4")


def walkers_columns(frames):
    """Where the walker is in each frame, by a straight line through where the picture changes."""
    change = (abs(frames - np.median(frames, axis=0)).max(axis=3) > 35).sum(axis=1)
    amount = change.sum(axis=1)
    whole = np.flatnonzero(amount > 0.6 * np.percentile(amount, 80))
    columns = change[whole] @ np.arange(change.shape[1]) / amount[whole]
    return np.polyval(np.polyfit(whole, columns, 1), np.arange(len(frames)))


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ("transpose=1", "sideways.*--rotate 270"),
        ("transpose=2,scale=360:480", "sideways.*--rotate 90"),
        ("hflip,vflip", "upside down.*--rotate 180"),
        ("crop=160:82:0:0,scale=320:164,pad=320:568:0:164", "cut off"),
        ("crop=160:70:0:50,pad=240:160:40:60:white", "cut off"),
        ("fps=5", "too few frames a second"),
        ("fps=2", "too few frames a second"),
    ],
)
def test_what_cannot_work_is_never_enrolled_or_judged(real, clip, tmp_path, filters, cause):
    with pytest.raises(GaitwatchError, match=cause):
        found = real.walks_in(altered(clip, filters, tmp_path))
        assert {result.status for result in found.results} == {"unclear"}
        found.fit_to_enrol()


def test_a_turn_that_is_named_mends_the_picture(real, clip, tmp_path):
    turned = Source(str(altered(clip, "transpose=1", tmp_path)), rotate=270)
    [mended], [clean] = real.walks_in(turned).fit_to_enrol().walks, real.walks_in(clip).walks
    assert len(mended.frames) == pytest.approx(len(clean.frames), abs=3)


@pytest.mark.parametrize(("size", "cause"), [("240:270", "too thin"), ("480:240", "--aspect")])
def test_a_wrong_shape_is_hinted_at(real, clip, tmp_path, size, cause):
    assert not real.walks_in(clip).warning
    assert cause in real.walks_in(altered(clip, f"scale={size},setsar=1", tmp_path)).warning


def test_a_phone_that_follows_the_walker_loses_nothing(real, clip, tmp_path):
    frames = np.array(frames_of(clip))
    pairs = zip(frames, walkers_columns(frames), strict=True)
    followed = [cv2.getRectSubPix(f, (80, 120), (x, 59.5)) for f, x in pairs if 40 <= x <= 120]
    [walk] = real.walks_in(write_frames(tmp_path / "pan.mp4", followed)).fit_to_enrol().walks
    assert walk.end - walk.start > len(followed) / 25 - 0.5


@pytest.mark.parametrize("step_frames", [12, 20])
def test_stepping_to_and_fro_is_not_walking(real, clip, tmp_path, step_frames):
    frames = np.array(frames_of(clip))
    start = abs(walkers_columns(frames) - 80).argmin() - step_frames // 2
    step = list(frames[start : start + step_frames])
    found = real.walks_in(write_frames(tmp_path / "dance.mp4", (step + step[::-1]) * 4))
    with pytest.raises(GaitwatchError, match="not walking"):
        found.fit_to_enrol()


def test_walks_in_every_scene_have_no_fault(real, shared):
    clips = sorted(shared.KTH.glob("person05/d?_[12].mp4"))
    assert {walk.fault for clip in clips for walk in real.walks_in(clip).walks} == {None}
