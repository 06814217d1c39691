import itertools
import re
from contextlib import closing

import numpy as np
import pytest

from gaitwatch.live.service import Service
from gaitwatch.site.cameras import Camera
from tests.helpers import STRANGER, WALK_A, WALK_B, cli, frames_of, lines, write_frames


def results_of(recogniser, clip):
    events = []
    with closing(Service(recogniser)) as service:
        service.listeners.append(events.append)
        run = service.add(Camera(name="door", source=str(clip)))
        run.thread.join()
        assert not run.error
    return [event.result for event in events]


def test_one_person_is_never_named_on_two_tracks_at_once(recogniser, tmp_path):
    clip = write_frames(tmp_path / "twins.mp4", [np.vstack([f, f]) for f in frames_of(WALK_B)])
    for results in (results_of(recogniser, clip), recogniser.identify(clip)):
        assert len({r.walk.track for r in results}) == 2
        assert len({r.walk.track for r in results if r.person}) == 1


@pytest.fixture
def cut_clip(tmp_path):
    """Walker B in black: alone, and cut to a stranger in the same place. And the cut's time."""

    def in_black(frames):
        return [
            np.where((abs(f.astype(int) - frames[0]).max(2) > 25)[..., None], 0, frames[0])
            for f in frames
        ]

    first, second = in_black(frames_of(WALK_B)), in_black(frames_of(STRANGER))
    cut = len(first) // 2
    known = write_frames(tmp_path / "known.mp4", first[:cut])
    return (
        known,
        write_frames(tmp_path / "cut.mp4", first[:cut] + second[len(second) // 2 :]),
        cut / 25,
    )


def test_a_name_does_not_follow_a_track_onto_someone_else(recogniser, cut_clip):
    known, clip, cut_s = cut_clip
    recogniser.enroll("Walker B", recogniser.walks_in(known).walks)
    results = results_of(recogniser, clip)
    assert results[0].person == "Walker B"
    assert all(r.end_s < cut_s + 1.3 for r in results if r.person)
    assert results[-1].person is None


def test_nor_is_that_stranger_enrolled_in_an_empty_gallery(cut_clip):
    _, clip, cut_s = cut_clip
    message = cli("enroll", "Bo", clip, "--segmenter", "motion", status=1).stderr
    (_, first_end), (second_start, _) = re.findall(r"track \d+: ([\d.]+) to ([\d.]+) s", message)
    assert float(first_end) <= cut_s <= float(second_start)


def test_run_and_identify_say_the_same(enrolled, shared, yolo):
    uncut = next((shared.SHARED / "data" / "kth-uncut").iterdir())
    cli("enroll", "One", *shared.KTH.glob("person01/d1_[12].mp4"), "--segmenter", "yolo")
    for clip in (uncut, shared.KTH / "person01" / "d1_3.mp4", shared.STREET):
        ran = lines(cli("run", "--camera", clip, "--headless", "--json", "--segmenter", "yolo"))
        identified = lines(cli("identify", clip, "--json", "--segmenter", "yolo"))
        finals = [{key: line[key] for key in identified[0]} for line in ran if line["final"]]
        assert sorted(finals, key=str) == sorted(identified, key=str)


def test_run_names_early_then_gives_one_final_line(enrolled):
    early, final = lines(cli("run", "--camera", WALK_A, "--headless", "--json"))
    assert (early["final"], final["final"]) == (False, True)
    assert early["person"] == final["person"] == final["candidates"][0]["person"] == "Walker A"
    assert early["sighting"] == final["sighting"] == lines(cli("sightings", "--json"))[0]["id"]
    assert (final["source"], final["camera"]) == (str(WALK_A), WALK_A.name)
    assert early["end_s"] < final["end_s"]
    assert lines(cli("cameras", "--json"))[0]["usable"] == 1


def test_nobody_in_the_crowds_is_named_and_many_get_a_verdict(enrolled, shared, yolo):
    for clip, least in ((shared.PETS, 12), (shared.STREET, 5)):
        said = lines(cli("run", "--camera", clip, "--headless", "--json", "--segmenter", "yolo"))
        assert len(said) >= least
        assert {line["person"] for line in said} == {None}


def test_a_camera_learns_its_scene_from_those_who_pass(recogniser, tmp_path):
    from training.synthetic.video import walk_frames, write_video
    from training.synthetic.walker import Walker

    passes = (walk_frames(Walker(5, n), n, 90) for n in range(9))
    write_video(tmp_path / "day.mp4", itertools.chain.from_iterable(passes))
    results_of(recogniser, tmp_path / "day.mp4")
    [(_, people)] = recogniser.gallery.scenes.means(recogniser.model.hash).values()
    assert people >= 5
