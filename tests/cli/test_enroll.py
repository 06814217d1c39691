import re
import shutil

import numpy as np

from tests.helpers import STRANGER, WALK_A, WALK_B, cli, frames_of, lines, people, write_frames


def test_one_bad_clip_does_not_stop_the_rest_and_a_repeat_is_stored_once(enrolled):
    done = cli("enroll", "Zoë  Ng", "missing.mp4", STRANGER, "--consent", "by letter", status=1)
    assert "missing.mp4: no such file" in done.stderr
    assert "1 already stored" in cli("enroll", "ZOE\u0308 NG", STRANGER).stdout
    assert (
        "enrolled as Zoë Ng" in cli("enroll", "Someone Else", STRANGER, "--anyway", status=1).stderr
    )
    assert people() == {"Walker A": 2, "Walker B": 2, "Walker C": 2, "Zoë Ng": 1}


def test_a_walk_that_looks_like_someone_else_is_not_enrolled_unasked(enrolled):
    before = people()
    for name in ("Dee", "Walker B"):
        assert "looks like Walker A" in cli("enroll", name, WALK_A, status=1).stderr
    assert people() == before
    cli("enroll", "Dee", WALK_A, "--anyway")
    assert people()["Dee"] == 1


def test_several_walkers_are_never_enrolled_by_guesswork(enrolled, tmp_path):
    a, b = frames_of(WALK_A), frames_of(STRANGER)
    in_turn = write_frames(tmp_path / "in-turn.mp4", a + b)
    together = write_frames(
        tmp_path / "together.mp4", [np.vstack(pair) for pair in zip(a, b, strict=False)]
    )
    tracks = {}
    for clip in (in_turn, together):
        message = cli("enroll", "Dee", clip, status=1).stderr
        tracks[clip] = re.findall(r"track (\d+):", message)
        assert len(tracks[clip]) == 2 and "--track" in message
    both = [f"--track={track}" for track in tracks[together]]
    assert "two people" in cli("enroll", "Dee", together, *both, status=1).stderr
    assert "Dee" not in people()
    cli("enroll", "Dee", in_turn, "--track", tracks[in_turn][1])
    assert lines(cli("identify", STRANGER, "--json"))[0]["person"] == "Dee"


def test_one_persons_passes_in_one_video_are_enrolled_together(shared, yolo):
    cli("enroll", "One", next((shared.SHARED / "data" / "kth-uncut").iterdir()))
    assert people() == {"One": 4}


def test_a_folder_is_taken_as_users_arrange_it_and_nothing_is_skipped_in_silence(walkers, tmp_path):
    folder = tmp_path / "people"
    shutil.copytree(walkers / "walker-1" / "01-view090", folder / "Cy")
    (folder / "Empty").mkdir()
    shutil.copy(WALK_A, folder / "Ada.mp4")
    shutil.copy(WALK_B, folder / "IMG_0042.mp4")
    done = cli("enroll", "--from-folder", folder, "--segmenter", "motion", status=1)
    assert people() == {"Ada": 1, "Cy": 1}
    assert "Empty: skipped" in done.stderr and "IMG_0042.mp4: skipped" in done.stderr
