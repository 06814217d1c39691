import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from gaitwatch.site.settings import load_settings
from gaitwatch.sources.bars import picture_box
from gaitwatch.sources.shape import Shape, Turn
from gaitwatch.sources.source import TURNS, Source
from gaitwatch.support.errors import GaitwatchError
from tests.helpers import WALK_B, cli, ffmpeg, frames_of, lines, write_frames

FAST = ("-preset", "ultrafast", "-crf", 18)
EXIF_ORIENTATION, TURN_CLOCKWISE = 0x0112, 6


def assert_like_the_original(recogniser, source):
    found, clean = recogniser.walks_in(source), recogniser.walks_in(WALK_B)
    assert [result.person for result in found.results] == ["Walker B"]
    assert len(found.walks[0].frames) == pytest.approx(len(clean.walks[0].frames), abs=5)
    return found


@given(st.builds(Turn, st.booleans(), st.booleans(), st.booleans()), st.sampled_from(TURNS))
def test_the_users_turn_comes_clockwise_after_the_tags(tag, degrees):
    picture = np.arange(12, dtype=np.uint8).reshape(3, 4)
    shape = Shape(Source("a.mp4", rotate=degrees), (4, 3), tag)
    assert np.array_equal(shape.of(picture), np.rot90(tag.of(picture), -degrees // 90))
    assert shape.size == shape.of(picture).shape[::-1]


@pytest.mark.parametrize(
    ("filters", "keys"),
    [
        ("scale=360:360,setsar=1", {"aspect": "16:9"}),
        ("scale=640:240,setsar=3", {"aspect": "1.78:1"}),
        ("transpose=1", {"rotate": 270}),
        ("hflip,vflip", {"rotate": 180}),
        ("scale=480:360,transpose=2,setsar=1", {"rotate": 90, "aspect": "16:9"}),
    ],
)
def test_the_users_word_puts_a_picture_right(recogniser, tmp_path, filters, keys):
    clip = ffmpeg("-i", WALK_B, "-vf", filters, *FAST, tmp_path / "wrong.mp4")
    assert not assert_like_the_original(recogniser, Source(str(clip), **keys)).warning


def test_a_halved_size_is_widened_by_itself_unless_the_user_says_otherwise(recogniser, tmp_path):
    halving = ("-vf", "scale=960:1080,setsar=1", "-r", 10)
    clip = ffmpeg("-i", WALK_B, *halving, *FAST, tmp_path / "1080N.mp4")
    assert "halved size" in assert_like_the_original(recogniser, clip).warning
    assert Shape(Source("a.mp4", aspect="8:9"), (960, 1080)).size == (960, 1080)
    assert Shape(Source("a.mp4"), (704, 288)).size == (704, 528)


def test_every_command_and_a_saved_camera_take_the_same_corrections(enrolled, tmp_path):
    clip = ffmpeg("-i", WALK_B, "-vf", "scale=360:360,transpose=1,setsar=1", tmp_path / "a.mp4")
    mending = ("--rotate", 270, "--aspect", "16:9")
    assert "Walker B: 1 new walk" in cli("enroll", "Walker B", clip, *mending).stdout
    with (enrolled / "settings.toml").open("a") as settings:
        settings.write(f"[[cameras]]\nname='a'\nsource='{clip}'\nrotate=270\naspect='16:9'\n")
    for arguments in (("identify", clip, *mending), ("run", "--headless")):
        assert lines(cli(*arguments, "--json"))[-1]["person"] == "Walker B"


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("rotate", 45, "90, 180 or 270"),
        ("aspect", "0:9", "such as 16:9"),
        ("aspect", "1.2.3:1", "such as 16:9"),
        ("aspect", "9000:1", "8 times"),
        ("fps", float("nan"), "between 1 and 1000|finite"),
        ("certificate", "camera.pem", "fingerprint"),
    ],
)
def test_a_wrong_correction_is_named(home, key, value, message):
    with pytest.raises(GaitwatchError, match=message):
        Source("a.mp4", **{key: value})
    home.mkdir()
    (home / "settings.toml").write_text(f"[[cameras]]\nname='a'\nsource=0\n{key}={value!r}\n")
    with pytest.raises(GaitwatchError, match=f"{key}.*({message})"):
        load_settings(home)


def test_a_wrong_correction_is_wrong_usage():
    assert "90, 180 or 270" in cli("run", "--camera", WALK_B, "--rotate", 45, status=2).stderr


@pytest.fixture(scope="module")
def frames():
    return frames_of(WALK_B)


@given(st.tuples(*[st.sampled_from([0, 8, 41, 130])] * 4), st.sampled_from([0, 16, 90, 255]))
def test_bars_of_any_width_and_shade_are_found(frames, widths, shade):
    left, top, right, bottom = widths
    barred = np.pad(frames[60], ((top, bottom), (left, right), (0, 0)), constant_values=shade)
    compressed = cv2.imdecode(cv2.imencode(".jpg", barred)[1], cv2.IMREAD_COLOR)
    found = picture_box(compressed)
    assert found == pytest.approx((left, top, left + 640, top + 360), abs=2)


def test_writing_on_a_bar_leaves_it_a_bar_and_a_dark_scene_has_none(frames):
    barred = np.pad(frames[60], ((0, 80), (0, 0), (0, 0)))
    cv2.putText(barred, "CAM 1  12:00", (10, 420), cv2.FONT_HERSHEY_SIMPLEX, 1, (255,) * 3, 2)
    assert picture_box(barred) == (0, 0, 640, 360)
    warm_body = (cv2.absdiff(frames[60], frames[0]) > 25) * np.uint8(255)
    assert picture_box(warm_body) == (0, 0, 640, 360)


def test_legs_behind_a_bar_are_cut_off_and_a_whole_body_between_bars_is_not(
    recogniser, frames, tmp_path
):
    def barred(name, rows):
        padded = [np.pad(frame[:rows], ((60, 100), (40, 40), (0, 0))) for frame in frames]
        return write_frames(tmp_path / name, padded)

    assert_like_the_original(recogniser, barred("whole.mp4", 360))
    with pytest.raises(GaitwatchError, match="cut off"):
        recogniser.walks_in(barred("legless.mp4", 250))


def test_a_folder_of_photographs_is_read_as_video(recogniser, frames, tmp_path):
    folder = tmp_path / "walk"
    folder.mkdir()
    tags = Image.Exif()
    tags[EXIF_ORIENTATION] = TURN_CLOCKWISE
    for number, frame in enumerate(frames[::2]):
        on_its_side = Image.fromarray(np.rot90(frame[..., ::-1]))
        on_its_side.save(folder / f"IMG_{number}.JPG", exif=tags, quality=90)
    (folder / "IMG_20.JPG").write_bytes(b"damaged")
    (folder / "Thumbs.db").write_bytes(b"stray")
    found = assert_like_the_original(recogniser, Source(str(folder), fps=12.5))
    assert found.warning == f"{folder}: skipped 1 damaged picture."
    assert "is a guess" in recogniser.walks_in(folder).warning
    watched = cli("run", "--headless", "--json", "--camera", folder, "--fps", 12.5)
    assert lines(watched)[-1]["person"] == "Walker B"
