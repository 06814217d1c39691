"""Looping cameras through `gaitwatch run`, with faults. It needs mediamtx and ffmpeg."""

import itertools
import json
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import typer

from benchmarks.cameras import Relay, WebCamera, packets_of
from benchmarks.data import command, gaitwatch, print_table, use_shared_weights
from benchmarks.streams import Server, as_camera_sends, with_rare_key_frames
from gaitwatch.site.settings import change_settings
from gaitwatch.support.paths import ASSETS

DEMO = ASSETS / "demo"
ENROLLED = ("walker-a", "walker-b", "walker-c")
FAULT_S, CALM_S = 10, 35
HICCUP_S = 0.8  # The relay before the camera with rare key frames pauses this long in each calm.
MJPEG_FPS = 10


@dataclass(frozen=True)
class Fault:
    begin: Callable[[], object]
    end: Callable[[], object]


@dataclass
class Feed:
    name: str
    walker: str
    source: str
    faults: list[Fault]
    mended_at: list[float] = field(default_factory=list)


def rtsp_feed(server: Server, name: str, walker: str, home: Path, encode=as_camera_sends) -> Feed:
    clip = encode(DEMO / f"{walker}-3.mp4", home / f"{name}.mp4")
    larger = encode(DEMO / f"{walker}-3.mp4", home / f"{name}-large.mp4", "800:450")
    publish, drop = partial(server.publish, name), partial(server.drop, name)
    faults = [
        Fault(partial(server.stall, name, True), partial(server.stall, name, False)),
        Fault(drop, partial(publish, clip)),
        Fault(drop, partial(publish, larger)),
        Fault(partial(publish, clip, corrupt=True), partial(publish, clip)),
    ]
    return Feed(name, walker, publish(clip), faults)


def mjpeg_feed(stack: ExitStack, name: str, walker: str, home: Path) -> Feed:
    jpegs = packets_of(DEMO / f"{walker}-3.mp4", home / f"{name}.avi", MJPEG_FPS)
    camera = WebCamera(jpegs, MJPEG_FPS)
    faults = [
        Fault(partial(setattr, camera, switch, True), partial(setattr, camera, switch, False))
        for switch in ("is_stalled", "is_off")
    ]
    return Feed(name, walker, stack.enter_context(camera.serving()) + "/video.mjpg", faults)


def in_turn(feeds: list[Feed]) -> Iterator[tuple[Feed, Fault]]:
    for lap in itertools.count():
        for feed in feeds:
            yield feed, feed.faults[lap % len(feed.faults)]


def report(feeds: list[Feed], samples: list[list[float]], heard: list[tuple[float, str]]) -> None:
    fifths = np.array_split(np.array(samples), min(5, len(samples)))
    rows = [(n, *part.max(axis=0).round().astype(int)) for n, part in enumerate(fifths, 1)]
    print_table(("Fifth of the run", "Most memory, MB", "Threads", "Open files"), rows)
    said = [json.loads(line) for _, line in heard if line.startswith("{")]

    def row(feed: Feed) -> list[object]:
        returns = [at for at, line in heard if line.startswith(f"{feed.name} is live again")]
        waits = [min([at for at in returns if at > t], default=np.inf) - t for t in feed.mended_at]
        own = [line for line in said if line["camera"] == feed.name]
        names = [line["person"] for line in own if line["final"]]
        wrong = sum(line["person"] not in (None, feed.walker) for line in own)
        longest = f"{max(waits, default=0):.1f}"
        return [feed.name, len(waits), longest, len(names), names.count(feed.walker), wrong]

    header = ("Camera", "Faults", "Live again within, s", "Verdicts", "Named", "Wrong names")
    print_table(header, map(row, feeds))


def main(minutes: float = 30) -> None:
    use_shared_weights()
    with ExitStack() as stack:
        home = Path(stack.enter_context(TemporaryDirectory()))
        server = stack.enter_context(closing(Server(home)))
        for walker in ENROLLED:
            gaitwatch(home, "enroll", walker, DEMO / f"{walker}-1.mp4", DEMO / f"{walker}-2.mp4")
        relay = Relay(server.port)
        rare = rtsp_feed(server, "rare-key-frames", "walker-b", home, with_rare_key_frames)
        rare.source = stack.enter_context(relay.before(rare.source))
        feeds = [
            rtsp_feed(server, "rtsp", "walker-a", home),
            rare,
            mjpeg_feed(stack, "mjpeg", "walker-c", home),
            rtsp_feed(server, "rtsp-stranger", "stranger", home),
        ]
        change_settings(home, cameras=[{"name": f.name, "source": f.source} for f in feeds])
        process = subprocess.Popen(
            command("run", "--headless", "--json"),
            env=os.environ | {"GAITWATCH_HOME": str(home)},
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        heard: list[tuple[float, str]] = []
        lines = ((time.monotonic(), line) for line in process.stdout or ())
        reader = threading.Thread(target=heard.extend, args=[lines])
        reader.start()
        watched, samples, started = psutil.Process(process.pid), [], time.monotonic()
        try:
            for feed, fault in in_turn(feeds):
                time.sleep(CALM_S / 2)
                relay.pause(HICCUP_S)
                time.sleep(CALM_S / 2)
                megabytes = watched.memory_info().rss / 2**20
                samples.append([megabytes, watched.num_threads(), watched.num_fds()])
                if time.monotonic() - started > 60 * minutes:
                    break
                fault.begin()
                time.sleep(FAULT_S)
                fault.end()
                feed.mended_at.append(time.monotonic())
        finally:
            process.send_signal(signal.SIGTERM)
            status = process.wait()
            reader.join()
    report(feeds, samples, heard)
    print(f"Exit status {status}.")


if __name__ == "__main__":
    typer.run(main)
