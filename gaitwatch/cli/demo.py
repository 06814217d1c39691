"""`demo`: the real pipeline on bundled videos of synthetic walkers, with a throwaway gallery."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import typer

from gaitwatch.cli import options
from gaitwatch.cli.run import wait_for
from gaitwatch.cli.terminal import described, say, say_json, show_log, tell
from gaitwatch.support.errors import SetupError

if TYPE_CHECKING:
    from gaitwatch.live.events import Event
    from gaitwatch.site.recogniser import Recogniser

# Videos are named walker-a-1.mp4 and so on. Passes 1 and 2 are enrolled, and 3 is watched.
WALKERS = {"walker-a": "Walker A", "walker-b": "Walker B", "walker-c": "Walker C", "stranger": None}


def _enrol(recogniser: "Recogniser", videos: Path) -> None:
    for stem, name in WALKERS.items():
        if name:
            walks = [
                w for n in (1, 2) for w in recogniser.walks_in(videos / f"{stem}-{n}.mp4").walks
            ]
            recogniser.enroll(name, walks, consent="A synthetic walker: no real person")
            tell(f"Enrolled {name} from two synthetic videos.")


def demo(
    headless: options.Headless = False,
    json: options.Json = False,
    segmenter: options.Segmenter = None,
    device: options.Device = None,
    yolo: options.Yolo = None,
) -> None:
    """Enrol three synthetic walkers, then watch them and a stranger. Your gallery is untouched."""
    from gaitwatch.live.attachment import Attachment
    from gaitwatch.live.service import Service
    from gaitwatch.site.cameras import Camera
    from gaitwatch.site.recogniser import Recogniser
    from gaitwatch.site.settings import Settings
    from gaitwatch.sources.feeds import FileFeed
    from gaitwatch.support.paths import ASSETS

    app = None
    if not headless:
        try:
            from ui.app import run_window, start_qt

            app = start_qt()
        except (ImportError, SetupError):
            tell("There is no display, or no Qt, so the demo runs as with --headless.")
    show_log()
    settings = options.overridden(Settings(), segmenter, device, yolo)
    if settings.segmenter == "yolo":
        try:
            options.prepared_bundle(settings.yolo)
        except SetupError as error:
            if segmenter or yolo:
                raise
            tell(f"{error}\nThe demo goes on with the motion segmenter.")
            settings.segmenter = "motion"

    videos = ASSETS / "demo"
    cameras = [
        Camera(name=f"Demo {n}", source=str(videos / f"{stem}-3.mp4"))
        for n, stem in enumerate(WALKERS, 1)
    ]
    truth = dict(zip((camera.name for camera in cameras), WALKERS.values(), strict=True))
    right: dict[str, bool] = {}

    def report(event: "Event") -> None:
        expected = truth.get(event.camera)
        if event.result.final:
            right[event.camera] = right.get(event.camera, True) and event.result.person == expected
        if json:
            say_json(event.record() | {"expected": expected})
        elif event.result.final:
            say(f"{event.camera}, {described(event.result)}. Expected: {expected or 'stranger'}.")

    def start(service: Service) -> None:
        service.listeners.append(report)
        for camera in cameras:
            if isinstance(feed := service.add(camera).feed, FileFeed):
                feed.repeat = service.player

    with (
        TemporaryDirectory(prefix="gaitwatch-demo-") as home,
        Recogniser(home, settings) as recogniser,
    ):
        _enrol(recogniser, videos)
        if app:
            with closing(Attachment(recogniser)) as attachment:
                assert attachment.service  # Nobody else knows of this home.
                start(attachment.service)
                return run_window(recogniser, attachment)
        with closing(Service(recogniser)) as service:
            start(service)
            wait_for(service)
    tell(f"{sum(right.values())} of {len(cameras)} verdicts are right.")
    raise typer.Exit(int(sum(right.values()) < len(cameras)))
