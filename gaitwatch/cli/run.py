"""`run`."""

import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from gaitwatch.cli import options
from gaitwatch.cli.terminal import described, progress_bar, say, say_json, show_log, tell
from gaitwatch.support.errors import UsageError
from gaitwatch.support.signals import on_stop
from gaitwatch.support.text import counted, local_time

if TYPE_CHECKING:
    from gaitwatch.live.camera_run import CameraRun, FrameSink
    from gaitwatch.live.events import Event
    from gaitwatch.live.service import Service
    from gaitwatch.site.cameras import Camera
    from gaitwatch.site.recogniser import Recogniser

LOOK_UP_S = 0.1  # How often a headless run sees whether it is over


def _cameras(sources: list[str], saved: list["Camera"]) -> list["Camera"]:
    """Those that are given, or else the saved ones."""
    from gaitwatch.site.cameras import camera_for

    chosen: list[Camera] = []
    for source in dict.fromkeys(sources):
        if (camera := camera_for(source, saved, [c.name for c in chosen])) not in chosen:
            chosen.append(camera)
    return chosen or saved


def _share_done(run: "CameraRun") -> float | None:
    from gaitwatch.sources.feeds import FileFeed

    if not isinstance(run.feed, FileFeed):
        return None
    return run.snapshot.frame.time / run.feed.duration if run.snapshot and run.feed.duration else 0


def wait_for(service: "Service", is_in_use: Callable[[], bool] = lambda: False) -> bool:
    """Run until a signal comes, or until every camera has ended and the link is not in use.

    True if all cameras could be used.
    """
    first, signals = list(service.cameras.values()), []
    on_stop(lambda: signals.append(True))

    def is_over() -> bool:
        runs = service.cameras.values()  # With none, a window has removed them and may add more.
        return bool(runs) and not any(run.thread.is_alive() for run in runs) and not is_in_use()

    with ExitStack() as stack:
        are_files = all(_share_done(run) is not None for run in first)
        progress = stack.enter_context(progress_bar("Watching")) if are_files else None
        while not signals and not is_over():
            time.sleep(LOOK_UP_S)
            if progress:
                progress(min(_share_done(run) or 0 for run in first))
    return not any(run.error for run in service.cameras.values())


def _print(write: Callable[[], None]) -> None:
    try:
        write()
    except BrokenPipeError:  # Whoever read the output, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        signal.raise_signal(signal.SIGTERM)


def _print_record(record: dict[str, Any]) -> None:
    _print(lambda: say_json(record))


def _print_line(event: "Event") -> None:
    _print(lambda: say(f"{local_time(event.time)}  {event.camera}, {described(event.result)}"))


@dataclass(frozen=True)
class _Plan:
    """What one `run` was asked to do."""

    recogniser: "Recogniser"
    cameras: list["Camera"]
    are_given: bool  # Or else they are the saved ones
    scene: str | None
    save_video: Path | None
    blur: bool
    json: bool

    def is_saved(self, camera: "Camera") -> bool:
        return any(camera.name == saved.name for saved in self.recogniser.settings.cameras)

    def sinks(self, stack: ExitStack) -> list[list["FrameSink"]]:
        """Each camera's. They must be closed after the service."""
        from gaitwatch.outputs.video import VideoSaver

        out, count = self.save_video, len(self.cameras)
        if not out:
            return [[] for _ in self.cameras]
        numbered = [out.with_stem(f"{out.stem}-{number + 1}") for number in range(count)]
        savers = (VideoSaver(path, self.blur) for path in (numbered if count > 1 else [out]))
        return [[stack.enter_context(closing(saver)).write] for saver in savers]

    def start(self, service: "Service", sinks: list[list["FrameSink"]]) -> None:
        recogniser = self.recogniser
        if self.cameras:
            recogniser.segmenter()
        people = counted(recogniser.gallery.people.count(), "person", "people")
        tell(f"Running on {recogniser.provider}, with {people} enrolled.")
        if self.json:
            service.listeners.append(lambda event: _print_record(event.record()))
        for camera, own in zip(self.cameras, sinks, strict=True):
            service.add(camera, self.scene, self.is_saved(camera), own)


def _run_headless(plan: _Plan, stack: ExitStack) -> bool:
    """Saved cameras need the home's one service. Other live ones take it if it is free."""
    from gaitwatch.live.address import TakenError
    from gaitwatch.live.service import Service
    from gaitwatch.live.station import hosted
    from gaitwatch.sources.address import is_device, is_stream

    sinks, station = plan.sinks(stack), None
    has_saved = any(map(plan.is_saved, plan.cameras))
    has_live = any(is_stream(c.source) or is_device(c.source) for c in plan.cameras)
    try:
        if has_saved or has_live:
            station = stack.enter_context(hosted(plan.recogniser))
    except TakenError:
        if has_saved:
            raise
        tell("Gaitwatch is running already. This run stays apart: its walks cannot be reviewed.")
    if station:
        service = station.service
    else:
        service = stack.enter_context(closing(Service(plan.recogniser, guest=True)))
    if not plan.json:
        service.listeners.append(_print_line)
    plan.start(service, sinks)
    return wait_for(service, lambda: station is not None and station.is_in_use())


def _run_window(plan: _Plan, stack: ExitStack) -> None:
    from gaitwatch.live.attachment import Attachment
    from ui.app import run_window

    sinks = plan.sinks(stack)
    attachment = stack.enter_context(closing(Attachment(plan.recogniser)))
    if attachment.service:
        plan.start(attachment.service, sinks)
        return run_window(plan.recogniser, attachment)
    if plan.save_video:
        raise UsageError(
            "Gaitwatch is running already, and a window on it cannot save video. "
            "Add --headless for a file, or stop the running one."
        )
    tell("Attached to the running service. It goes on when this window closes.")
    for camera in plan.cameras if plan.are_given else []:
        attachment.desk.open_camera(camera.anchored(), plan.scene)
    run_window(plan.recogniser, attachment, _print_record if plan.json else None)


def run(
    camera: Annotated[
        list[str] | None,
        Option(
            metavar="0|URL|FILE",
            help="A camera, or a saved one's name. Repeatable. [default: the saved cameras]",
        ),
    ] = None,
    headless: options.Headless = False,
    json: options.Json = False,
    save_video: Annotated[
        Path | None, Option(metavar="OUT", help="Save the picture with outlines, as .mp4 or .mkv.")
    ] = None,
    blur: Annotated[bool, Option(help="Blur strangers in saved video.")] = True,
    scene: Annotated[
        str | None,
        Option(metavar="NAME", help="The scene to use and learn. [default: each camera's own]"),
    ] = None,
    rotate: options.Rotate = None,
    aspect: options.Aspect = None,
    fps: options.Fps = None,
    unexpected: options.Unexpected = None,
    segmenter: options.Segmenter = None,
    device: options.Device = None,
    yolo: options.Yolo = None,
) -> None:
    """Watch cameras, streams or files, and name the enrolled people who walk by."""
    if not headless:
        from ui.app import start_qt

        start_qt()
    show_log()
    with ExitStack() as stack:
        recogniser = stack.enter_context(options.open_recogniser(segmenter, device, yolo))
        cameras = _cameras(camera or [], recogniser.settings.cameras)
        cameras = [one.corrected(rotate=rotate, aspect=aspect, fps=fps) for one in cameras]
        if not cameras and (headless or save_video):
            raise UsageError("No camera is saved. Give --camera 0, a URL or a file.")
        plan = _Plan(recogniser, cameras, bool(camera), scene, save_video, blur, json)
        if not headless:
            return _run_window(plan, stack)
        raise typer.Exit(0 if _run_headless(plan, stack) else 1)
