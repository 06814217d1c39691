"""`enroll`."""

import itertools
import sys
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gaitwatch.cli import options
from gaitwatch.cli.clips import read_clips
from gaitwatch.cli.terminal import say, tell
from gaitwatch.sources.source import Source
from gaitwatch.support.errors import GaitwatchError, UsageError
from gaitwatch.support.text import clean_name, counted, printable

if TYPE_CHECKING:
    from gaitwatch.site.clips import ClipWalks
    from gaitwatch.site.recogniser import Recogniser
    from gaitwatch.walks.walk import Walk


def _show_tracks(found: "ClipWalks", path: Path) -> None:
    from gaitwatch.site.lineup import save_lineup

    save_lineup({n: picture for n, picture in found.pictures.items() if n in found.tracks}, path)
    tell(f"To see who is on each track, open {path}")


@dataclass
class _Enrolling:
    """One command's choices, and whether any of its input could not be used."""

    recogniser: "Recogniser"
    tracks: list[int]
    scene: str
    consent: str | None
    expires: date | None
    anyway: bool
    picture: Path | None
    asks: bool
    failed: bool

    def _skip(self, message: str) -> None:
        self.failed = True
        tell(message)

    def _ask_for_tracks(self, found: "ClipWalks") -> list[int]:
        from gaitwatch.site.enrolment import describe_tracks

        heading = f"{found.source}: more than one person may walk in it."
        listed = "\n  ".join([heading, *describe_tracks(found)])
        if not self.asks:
            raise GaitwatchError(
                f"{listed}\nChoose with --track N (repeat it for several), or enrol in the window."
                + ("" if self.picture else " To see who is who, add --picture tracks.png.")
            )
        tell(listed)
        question = "Which tracks are this person? (numbers, or Enter to skip)"
        with ExitStack() as stack:
            if found.pictures and not self.picture:  # It shows strangers, so it does not stay.
                folder = stack.enter_context(TemporaryDirectory(prefix="gaitwatch-"))
                _show_tracks(found, Path(folder) / "tracks.png")
            answer = typer.prompt(question, "", show_default=False, err=True)
        numbers = answer.replace(",", " ").split()
        if not numbers or not all(number.isdecimal() for number in numbers):
            raise GaitwatchError(f"{found.source}: skipped.")
        return [int(number) for number in numbers]

    def _is_wanted(self, name: str, other: str, source: str, walk: "Walk") -> bool:
        """Whether to enrol a walk that looks like someone else."""
        doubt = f"{source}, {walk.start:.1f} to {walk.end:.1f} s: this walk looks like {other}."
        if self.asks:
            return typer.confirm(printable(f"{doubt} Enrol it as {name}?"), err=True)
        self._skip(f"{doubt} It was not enrolled. If it really is {name}, add --anyway.")
        return False

    def _walks_of(self, name: str, whole: "ClipWalks") -> list["Walk"]:
        from gaitwatch.site.enrolment import lookalikes, sole_walker, walks_on

        found = whole.fit_to_enrol()
        if found is not whole:
            tell(found.warning)
        if self.picture and found.pictures:
            _show_tracks(found, self.picture)
        tracks = self.tracks
        if not tracks:
            alone = sole_walker(self.recogniser, found)
            tracks = found.tracks if alone else self._ask_for_tracks(found)
        walks = walks_on(found, tracks)
        alike = {} if self.anyway else lookalikes(self.recogniser, name, walks)
        return [
            walk
            for walk in walks
            if walk not in alike or self._is_wanted(name, alike[walk], found.source, walk)
        ]

    def _store(self, name: str, walks: list["Walk"]) -> None:
        from gaitwatch.site.readiness import lacking

        new = self.recogniser.enroll(name, walks, self.scene, self.consent, self.expires)
        person = self.recogniser.gallery.people.get(name)
        repeated = f", {len(walks) - new} already stored" if new < len(walks) else ""
        say(f"Enrolled {person.name}: {counted(new, 'new walk')}{repeated}, {person.walks} in all.")
        if ways := lacking(walk.view for walk in self.recogniser.gallery.walks.of(person.id)):
            tell(f"{person.name} still lacks a walk {', '.join(ways)}.")
        if person.expired:
            tell(
                f"{person.name} has expired and is not recognised. "
                "Renew with `gaitwatch people consent`."
            )

    def enrol(self, name: str, clips: Iterable["ClipWalks | None"]) -> None:
        walks = []
        for found in clips:
            self.failed |= found is None
            try:
                walks += self._walks_of(name, found) if found else []
            except GaitwatchError as error:
                self._skip(str(error))
        try:
            if walks:
                self._store(name, walks)
        except GaitwatchError as error:
            self._skip(f"{name} was not enrolled. {error}")


def _clips_by_name(
    name: str | None, clips: list[str], folder: Path | None
) -> tuple[dict[str, list[str]], list[str]]:
    """Each person's clips, and a message for each thing in the folder that is left out."""
    if folder is None and name is not None and clips:
        return {clean_name(name): clips}, []
    if folder is None or name is not None:
        raise UsageError("Give NAME and at least one CLIP, or --from-folder DIR alone.")
    from gaitwatch.sources.people_folder import read_people_folder

    found = read_people_folder(folder)
    if not found.clips:
        advice = f"{folder} holds no clips. Arrange them as DIR/NAME/CLIP."
        raise GaitwatchError("\n".join([*found.unused, advice]))
    return {person: list(map(str, own)) for person, own in found.clips.items()}, found.unused


def enroll(
    name: Annotated[
        str | None, Argument(metavar="NAME", help="The person. A known name adds walks.")
    ] = None,
    clips: Annotated[
        list[str] | None,
        Argument(metavar="CLIP...", help="Video files, or folders of frames or silhouettes."),
    ] = None,
    from_folder: Annotated[
        Path | None, Option(metavar="DIR", help="Enrol everyone in DIR/NAME/CLIP or DIR/NAME.mp4.")
    ] = None,
    track: Annotated[
        list[int] | None, Option(help="The person's track, in a clip with several. Repeatable.")
    ] = None,
    picture: Annotated[
        Path | None,
        Option(metavar="OUT", help="Save a picture of who is on each track."),
    ] = None,
    consent: Annotated[str | None, Option(metavar="NOTE", help="How and when they agreed.")] = None,
    expires: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], help="The last day to recognise them.")
    ] = None,
    anyway: Annotated[
        bool, Option("--anyway", help="Also enrol walks that look like someone else's.")
    ] = False,
    scene: options.Scene = "",
    rotate: options.Rotate = None,
    aspect: options.Aspect = None,
    fps: options.Fps = None,
    segmenter: options.Segmenter = None,
    device: options.Device = None,
    yolo: options.Yolo = None,
) -> None:
    """Enrol a person from clips of them walking."""
    people, unused = _clips_by_name(name, clips or [], from_folder)
    every_clip = [Source(clip, rotate or 0, aspect, fps) for own in people.values() for clip in own]
    last_day = expires.date() if expires else None
    if (track or picture) and len(every_clip) > 1:
        option = "--track" if track else "--picture"
        raise UsageError(f"{option} needs a single clip: each clip numbers its own tracks.")
    if picture:
        from gaitwatch.site.lineup import check_picture_name

        check_picture_name(picture)
        options.refuse_existing(picture)
    if last_day and last_day < date.today():
        raise UsageError("--expires is in the past.")
    for message in unused:
        tell(message)
    asks = name is not None and sys.stdin.isatty() and sys.stderr.isatty()
    with (
        options.open_recogniser(segmenter, device, yolo) as recogniser,
        closing(read_clips(recogniser, every_clip)) as all_clips,
    ):
        enrolling = _Enrolling(
            recogniser,
            track or [],
            scene,
            consent,
            last_day,
            anyway,
            picture,
            asks,
            failed=bool(unused),
        )
        # The progress bar must be gone before any question is asked.
        reading = iter(list(all_clips)) if asks else all_clips
        for person, own in people.items():
            enrolling.enrol(person, itertools.islice(reading, len(own)))
    raise typer.Exit(int(enrolling.failed))
