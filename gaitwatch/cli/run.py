"""`run`."""

import os
import signal
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from gaitwatch.cli import options
from gaitwatch.cli.terminal import described, progress_bar, say, say_json, show_log, tell
from gaitwatch.support.errors import UsageError
from gaitwatch.support.signals import on_stop
from gaitwatch.support.text import counted

if TYPE_CHECKING:
    from gaitwatch.live.camera_run import FrameSink
    from gaitwatch.live.events import Event
    from gaitwatch.live.service import Service
    from gaitwatch.site.cameras import Camera
    from ui.window import Window


def _cameras(sources: list[str], saved: list["Camera"]) -> list["Camera"]:
    """A source that is a saved camera's name or source is that camera, with its zone and scene."""
    from gaitwatch.site.cameras import Camera

    chosen: list[Camera] = []
    for source in dict.fromkeys(sources):
        if not source.strip():
            raise UsageError("--camera is empty. Give a number, a URL or a file.")
        new = Camera.unnamed(source, [c.name for c in saved + chosen])
        known = (
            c for c in saved if source == c.name or new.anchored().source == c.anchored().source
        )
        if (camera := next(known, new)) not in chosen:
            chosen.append(camera)
    return chosen or saved


def wait_for(service: "Service") -> bool:
    """Run until every camera has ended or a signal comes. True if all could be used."""
    from gaitwatch.sources.feeds import FileFeed

    runs, signals = list(service.cameras.values()), []
    on_stop(lambda: signals.append(True))
    files = [(run, run.feed) for run in runs if isinstance(run.feed, FileFeed)]
    with ExitStack() as stack:
        progress = (
            stack.enter_context(progress_bar("Watching")) if len(files) == len(runs) else None
        )
        while not signals and (alive := [r for r in runs if r.thread.is_alive()]):
            alive[0].thread.join(0.1)
            if progress:
                progress(
                    min(
                        r.snapshot.frame.time / f.duration if r.snapshot and f.duration else 0
                        for r, f in files
                    )
                )
    return not any(run.error for run in runs)


def _report(event: "Event", json: bool) -> None:
    from gaitwatch.support.text import local_time

    try:
        if json:
            say_json(event.record())
        else:
            say(f"{local_time(event.time)}  {event.camera}, {described(event.result)}")
    except BrokenPipeError:  # Whoever read the output, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        signal.raise_signal(signal.SIGTERM)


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
    from gaitwatch.live.service import Service
    from gaitwatch.outputs.video import VideoSaver

    if not headless:
        from ui.app import run_window, start_qt

        app = start_qt()
    show_log()
    with ExitStack() as stack:
        recogniser = stack.enter_context(options.open_recogniser(segmenter, device, yolo))
        saved = recogniser.settings.cameras
        cameras = _cameras(camera or [], saved)
        saved_names = {one.name for one in saved}
        cameras = [one.corrected(rotate=rotate, aspect=aspect, fps=fps) for one in cameras]
        if not cameras and (headless or save_video):
            raise UsageError("No camera is saved. Give --camera 0, a URL or a file.")
        if cameras:
            recogniser.segmenter()
        sinks: list[list[FrameSink]] = [[] for _ in cameras]
        for number, own in enumerate(sinks if save_video else [], 1):
            assert save_video
            path = (
                save_video.with_stem(f"{save_video.stem}-{number}")
                if len(cameras) > 1
                else save_video
            )
            own.append(stack.enter_context(closing(VideoSaver(path, blur))).write)
        people = counted(recogniser.gallery.people.count(), "person", "people")
        tell(f"Running on {recogniser.provider}, with {people} enrolled.")

        if headless:
            service = stack.enter_context(closing(Service(recogniser)))
            service.listeners.append(lambda event: _report(event, json))
            for one, own in zip(cameras, sinks, strict=True):
                service.add(one, scene, one.name in saved_names, own)
            raise typer.Exit(0 if wait_for(service) else 1)

        def fill(window: "Window") -> None:
            if json:
                window.context.service.listeners.append(lambda event: _report(event, json))
            for one, own in zip(cameras, sinks, strict=True):
                window.live.show_camera(one, one.name in saved_names, scene, own)

        run_window(app, recogniser, fill)
