"""`enroll` and `identify`."""

import itertools
import sys
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import closing
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gaitwatch.cli import options
from gaitwatch.cli.terminal import described, progress_bar, say, say_json, tell
from gaitwatch.support.errors import Cancelled, GaitwatchError, SetupError, UsageError
from gaitwatch.support.text import clean_name, counted, name_key

if TYPE_CHECKING:
    from gaitwatch.site.recogniser import Recogniser
    from gaitwatch.walks.clips import ClipWalks
    from gaitwatch.walks.walk import Walk

Clips = Annotated[
    list[str], Argument(metavar="CLIP...", help="Video files, or folders of silhouettes.")
]


def read_clips(
    recogniser: "Recogniser", clips: Sequence[str], fps: float
) -> Generator["ClipWalks | None", None, None]:
    """Each clip's walks, in order; None for a clip that cannot be used, once the user is told why.

    Clips are read side by side, since one walker alone does not keep every core busy.
    """
    from concurrent.futures import ThreadPoolExecutor, wait

    from gaitwatch.support.threads import cores

    shares, workers, wanted = [0.0] * len(clips), min(cores() + 1, 6), True

    def read(index: int) -> "ClipWalks":
        def advance(share: float) -> None:
            if not wanted:
                raise Cancelled
            shares[index] = share

        found = recogniser.walks_in(clips[index], fps, advance)
        for walk in found.walks:
            walk.embedding(recogniser.model)
            walk.close()
        return found

    with ThreadPoolExecutor(workers) as pool, progress_bar("Finding walks") as progress:
        try:
            ahead = deque(pool.submit(read, i) for i in range(min(workers, len(clips))))
            for index in range(len(clips)):
                future = ahead.popleft()
                while not wait([future], 0.2).done:
                    progress((index + shares[index]) / len(clips))
                if index + workers < len(clips):
                    ahead.append(pool.submit(read, index + workers))
                progress((index + 1) / len(clips))
                error = future.exception()
                if isinstance(error, GaitwatchError) and not isinstance(error, SetupError):
                    tell(str(error))
                    yield None
                    continue
                if future.result().warning:
                    tell(future.result().warning)
                yield future.result()
        finally:
            wanted = False


def identify(
    clips: Clips,
    json: options.Json = False,
    scene: options.Scene = "",
    fps: options.Fps = 25.0,
    segmenter: options.Segmenter = None,
    device: options.Device = None,
    yolo: options.Yolo = None,
) -> None:
    """Say who walks in each clip. Nothing is stored."""
    failed = False
    with options.open_recogniser(segmenter, device, yolo) as recogniser:
        if not recogniser.gallery.people.count():
            tell("Nobody is enrolled, so everyone is a stranger. See `gaitwatch enroll --help`.")
        note_unlearnt(recogniser, scene)
        with closing(read_clips(recogniser, clips, fps)) as all_clips:
            for found in all_clips:
                failed |= found is None
                for result in recogniser.results(found, scene) if found else []:
                    if json:
                        say_json(result.record())
                    else:
                        say(f"{result.source}, {described(result)}")
    raise typer.Exit(int(failed))


def note_unlearnt(recogniser: "Recogniser", scene: str) -> None:
    if scene and not recogniser.matcher.knows(name_key(clean_name(scene))):
        tell(
            f"The scene {scene} has not been learnt yet. `gaitwatch calibrate --scene` teaches it."
        )


def _chosen_walks(
    recogniser: "Recogniser", found: "ClipWalks", tracks: list[int], asks: bool
) -> list["Walk"]:
    from gaitwatch.site.enrolment import describe_tracks, sole_walker, walks_on

    if tracks or sole_walker(recogniser, found):
        return walks_on(found, tracks or found.tracks)
    listed = "\n  ".join(
        [f"{found.source}: more than one person may walk in it.", *describe_tracks(found)]
    )
    if not asks:
        raise GaitwatchError(
            f"{listed}\nChoose with --track N (repeat it for several), or enrol in the window."
        )
    tell(listed)
    answer = typer.prompt(
        "Which tracks are this person? (numbers, or Enter to skip)",
        "",
        show_default=False,
        err=True,
    )
    numbers = answer.replace(",", " ").split()
    if not numbers or not all(number.isdecimal() for number in numbers):
        raise GaitwatchError(f"{found.source}: skipped.")
    return walks_on(found, [int(number) for number in numbers])


def _named_clips(name: str | None, clips: list[str], folder: Path | None) -> list[tuple[str, str]]:
    if folder is None and name is not None and clips:
        return [(clean_name(name), clip) for clip in clips]
    if folder is None or name is not None:
        raise UsageError("Give NAME and at least one CLIP, or --from-folder DIR alone.")
    from gaitwatch.sources.folder import clips_by_person

    if pairs := [(n, str(clip)) for n, own in clips_by_person(folder).items() for clip in own]:
        return pairs
    raise GaitwatchError(f"{folder} holds no clips. Arrange them as DIR/NAME/CLIP.")


def enroll(
    name: Annotated[
        str | None, Argument(metavar="NAME", help="The person. A known name adds walks.")
    ] = None,
    clips: Annotated[
        list[str] | None,
        Argument(metavar="CLIP...", help="Video files, or folders of silhouettes."),
    ] = None,
    from_folder: Annotated[
        Path | None, Option(metavar="DIR", help="Enrol everyone in DIR/NAME/CLIP.")
    ] = None,
    track: Annotated[
        list[int] | None, Option(help="The person's track, in a clip with several. Repeatable.")
    ] = None,
    consent: Annotated[str | None, Option(metavar="NOTE", help="How and when they agreed.")] = None,
    expires: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], help="The last day to recognise them.")
    ] = None,
    scene: options.Scene = "",
    fps: options.Fps = 25.0,
    segmenter: options.Segmenter = None,
    device: options.Device = None,
    yolo: options.Yolo = None,
) -> None:
    """Enrol a person from clips of them walking."""
    pairs = _named_clips(name, clips or [], from_folder)
    if track and len(pairs) > 1:
        raise UsageError("--track needs a single clip: each clip numbers its own tracks.")
    if expires and expires.date() < date.today():
        raise UsageError("--expires is in the past.")
    asks = name is not None and sys.stdin.isatty() and sys.stderr.isatty()
    failed, by_name = False, itertools.groupby(pairs, lambda pair: pair[0])
    with (
        options.open_recogniser(segmenter, device, yolo) as recogniser,
        closing(read_clips(recogniser, [clip for _, clip in pairs], fps)) as all_clips,
    ):
        # The progress bar must be gone before any question is asked.
        reading = iter(list(all_clips)) if asks else all_clips
        for person, own in by_name:
            walks = []
            for found in itertools.islice(reading, len(list(own))):
                try:
                    walks += _chosen_walks(recogniser, found, track or [], asks) if found else []
                    failed |= found is None
                except GaitwatchError as error:
                    failed = True
                    tell(str(error))
            try:
                if walks:
                    _enrol_one(
                        recogniser, person, walks, scene, consent, expires and expires.date()
                    )
            except GaitwatchError as error:
                failed = True
                tell(f"{person} was not enrolled. {error}")
    raise typer.Exit(int(failed))


def _enrol_one(
    recogniser: "Recogniser",
    name: str,
    walks: list["Walk"],
    scene: str,
    consent: str | None,
    expires: date | None,
) -> None:
    named = filter(None, (recogniser.judge(walk, scene).named for walk in walks))
    alike = sorted({c.name for c in named if name_key(c.name) != name_key(name)})
    new = recogniser.enroll(name, walks, scene, consent, expires)
    person = recogniser.gallery.people.get(name)
    repeated = f", {len(walks) - new} already stored" if new < len(walks) else ""
    say(f"Enrolled {person.name}: {counted(new, 'new walk')}{repeated}, {person.walks} in all.")
    if alike:
        tell(
            f"A walk of {person.name} already looks like {', '.join(alike)}. "
            "Check that they are not one person."
        )
    if person.expired:
        tell(
            f"{person.name} has expired and is not recognised. "
            "Renew with `gaitwatch people consent`."
        )
