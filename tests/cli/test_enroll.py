import os
import pty
import re
import shutil
from pathlib import Path

import cv2
import numpy as np

from benchmarks.data import command
from tests.helpers import (
    STRANGER,
    WALK_A,
    WALK_B,
    cli,
    frames_of,
    lines,
    people,
    running,
    write_frames,
)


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


def test_people_who_walk_together_are_numbered_from_the_left_and_pictured(shared, yolo, tmp_path):
    walks = [frames_of(shared.KTH / f"person{n}" / "d1_1.mp4") for n in ("01", "03", "04", "06")]
    longest = max(map(len, walks))
    # Whoever is furthest right comes in first, so that the order of arrival would be wrong.
    waits = [[frames[0]] * 4 * (3 - n) + frames for n, frames in enumerate(walks)]
    padded = [frames + frames[-1:] * (longest + 12 - len(frames)) for frames in waits]
    clip = write_frames(
        tmp_path / "four.mp4", [np.hstack(row) for row in zip(*padded, strict=True)]
    )
    before = set(tmp_path.iterdir())
    message = cli("enroll", "Dee", clip, status=1).stderr
    listed = re.findall(r"track (\d+):.*, (\d) of 4 from the left", message)
    assert listed == [(n, n) for n in "1234"] and "--picture" in message
    assert set(tmp_path.iterdir()) - before == {tmp_path / "home"}

    picture = tmp_path / "who.png"
    cli("enroll", "Dee", clip, "--picture", picture, "--track", 2)
    assert picture.stat().st_mode & 0o077 == 0 and cv2.imread(str(picture)).shape[1] > 4 * 72
    assert "exists already" in cli("enroll", "Dee", clip, "--picture", picture, status=1).stderr
    cli("enroll", "Eve", clip, "--track", 4, "--anyway")
    alone = [shared.KTH / f"person{n}" / "d1_1.mp4" for n in ("03", "06")]
    nearest = [line["candidates"][0]["person"] for line in lines(cli("identify", *alone, "--json"))]
    assert nearest == ["Dee", "Eve"]


def test_the_picture_for_a_question_is_gone_once_it_is_answered(enrolled, tmp_path):
    pairs = zip(frames_of(WALK_A), frames_of(STRANGER), strict=False)
    clip = write_frames(tmp_path / "two.mp4", [np.hstack(pair) for pair in pairs])
    ours, theirs = pty.openpty()
    with (
        os.fdopen(ours, "r+b", buffering=0) as terminal,
        running(*command("enroll", "Dee", clip), stdin=theirs, stderr=theirs) as process,
    ):
        os.close(theirs)
        shown = b""
        while b"Which tracks" not in shown:
            shown += terminal.read(4096)
        picture = Path(re.search(r"open (\S+png)", shown.decode())[1])
        assert picture.stat().st_mode & 0o077 == 0
        terminal.write(b"2\n")
        assert process.wait(60) == 0
    assert not picture.parent.exists() and people()["Dee"] == 1


def test_a_flawed_walk_is_not_enrolled_even_anyway(enrolled, tmp_path):
    clip = write_frames(tmp_path / "flipped.mp4", [frame[::-1] for frame in frames_of(STRANGER)])
    assert "--rotate 180" in cli("enroll", "Dee", clip, "--anyway", status=1).stderr
    assert "Dee" not in people()
