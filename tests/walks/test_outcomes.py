import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitwatch.live.service import Service
from gaitwatch.segmenting.align import align
from gaitwatch.site.cameras import Camera
from gaitwatch.site.health import OK, PROBLEM, try_camera
from gaitwatch.tracking.reasons import Reason
from gaitwatch.walks.figure import Figure
from gaitwatch.walks.outcomes import Outcomes
from gaitwatch.walks.walking import goes_nowhere
from tests.helpers import STRANGER, WALK_A, WALK_B, cli, ffmpeg, lines
from training.synthetic.cameras import MaskErrors, Viewpoint
from training.synthetic.walker import Walker


def three_walkers(filters, path):
    inputs = [part for clip in (WALK_A, WALK_B, STRANGER) for part in ("-i", clip)]
    joining = ("-filter_complex", f"concat=n=3,{filters},setsar=1", "-preset", "ultrafast")
    return ffmpeg(*inputs, *joining, "-crf", 18, path)


@pytest.mark.parametrize(
    ("filters", "reason"),
    [
        ("null", None),
        ("fps=5", Reason.FEW_FRAMES),
        ("scale=480:360", Reason.TOO_THIN),
        ("scale=112:64", Reason.TOO_SMALL),
        ("crop=640:250:0:0", Reason.CUT_OFF),
        ("vflip", Reason.UPSIDE_DOWN),
    ],
)
def test_a_camera_that_cannot_work_says_why_after_three_walkers(
    recogniser, tmp_path, filters, reason
):
    clip = three_walkers(filters, tmp_path / "door.mp4")
    service = Service(recogniser)
    run = service.add(Camera(name="door", source=str(clip)))
    run.thread.join()
    service.close()
    assert reason.remedy in run.advice if reason else not run.advice


def test_cameras_and_doctor_give_the_same_advice(enrolled, tmp_path):
    clip = three_walkers("scale=400:360", tmp_path / "door.mp4")
    with (enrolled / "settings.toml").open("a") as settings:
        settings.write(f"[[cameras]]\nname = 'door'\nsource = '{clip}'\n")
    cli("run", "--headless")
    [report] = lines(cli("cameras", "--json"))
    assert report["unusable"] == {"too thin": 3} and "--aspect" in report["advice"]
    assert report["advice"] in cli("cameras").stdout
    checks = {c["name"]: c for c in lines(cli("doctor", "--json", "--camera", "door", status=1))}
    assert checks["Camera door"]["level"] == OK
    assert checks["Walks at door"]["text"] == report["advice"]


def test_a_trial_finds_a_slow_camera_before_anyone_walks(tmp_path):
    slow = ffmpeg("-i", WALK_A, "-r", 4, "-preset", "ultrafast", tmp_path / "slow.mp4")
    level, text = try_camera(Camera(name="slow", source=str(slow)))
    assert level == PROBLEM and "too few frames a second" in text
    assert try_camera(Camera(name="good", source=str(WALK_A))) == (OK, "640×360.")
    assert try_camera(Camera(name="gone", source="gone.mp4"))[0] == PROBLEM


def test_one_thin_person_is_no_fault_of_the_camera_and_advice_goes_when_it_is_mended():
    outcomes = Outcomes()
    for oddity in (Reason.TOO_THIN, Reason.TOO_THIN, None, Reason.TOO_THIN):
        outcomes.walked(oddity)
    outcomes.settle()
    assert outcomes.counts == {None: 4} and not outcomes.advice
    for _ in range(20):
        outcomes.failed(Reason.TOO_SMALL)
    assert "too small" in outcomes.advice
    for _ in range(4):
        outcomes.walked(None)
    assert not outcomes.advice


@pytest.mark.parametrize("azimuth", [0, 90, 135])
def test_a_figure_shows_which_way_up_it_is_and_how_steeply_it_is_seen(azimuth):
    def silhouettes(elevation):
        view = Viewpoint(azimuth, elevation, distance=6)
        return list(map(align, Walker(3, 1).masks("nm", view, MaskErrors(), np.arange(16) / 10)))

    level = silhouettes(10)
    assert not Figure(level).is_upside_down and not Figure(level).oddity
    assert Figure([silhouette[::-1] for silhouette in level]).is_upside_down
    assert Figure(silhouettes(68)).oddity is Reason.TOO_STEEP


@given(st.floats(0, 2 * np.pi), st.floats(3, 15), st.floats(0.6, 2), st.integers(0, 99))
def test_a_walk_on_any_heading_goes_somewhere_and_a_sway_does_not(heading, seconds, beat_s, seed):
    times = np.arange(0, seconds, 0.1)
    noise = np.random.default_rng(seed).normal(0, 1, (len(times), 4))

    def boxes(metres):
        """As a level camera sees someone who starts 25 m from it."""
        depth = 25 + metres * np.cos(heading)
        across, half = 4000 * metres * np.sin(heading) / depth, 4000 * 0.85 / depth
        return list(np.c_[across - half / 3, -half, across + half / 3, half] + noise)

    assert not goes_nowhere(list(times), boxes(1.3 * times))
    assert goes_nowhere(list(times), boxes(0.4 * np.sin(2 * np.pi * times / beat_s)))
