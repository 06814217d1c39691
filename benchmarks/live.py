"""Live cameras: whether they keep up, and how far behind they are. It needs mediamtx and ffmpeg."""

import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.data import STREET, print_table, use_shared_weights
from benchmarks.streams import Server, as_camera_sends
from benchmarks.timing import lone_walker
from gaitwatch.cli.options import prepared_bundle
from gaitwatch.live.service import Service
from gaitwatch.site.cameras import Camera
from gaitwatch.site.recogniser import Recogniser

SETTLE_S, WATCH_S = 10, 15


def watch(home: Path, clip: Path, count: int) -> list[object]:
    """Delay runs from when a frame could have been read, at the promptest, until it is analysed."""
    with (
        closing(Server(home)) as server,
        Recogniser(home, None, prepared_bundle) as recogniser,
        closing(Service(recogniser)) as service,
    ):
        done: list[list[tuple[float, float]]] = [[] for _ in range(count)]
        for number, own in enumerate(done):
            camera = Camera(name=str(number), source=server.publish(str(number), clip))
            service.add(
                camera,
                saved=True,
                sinks=[lambda s, own=own: own.append((time.monotonic(), s.frame.time))],
            )
        process = psutil.Process()
        time.sleep(SETTLE_S)
        started, _ = time.monotonic(), process.cpu_percent()
        time.sleep(WATCH_S)
        cpu, memory = process.cpu_percent(), process.memory_info().rss / 2**20
        origins = [getattr(run.feed, "origin", 0.0) for run in service.cameras.values()]
    rates = [sum(started < at < started + WATCH_S for at, _ in own) / WATCH_S for own in done]
    delays = [
        at - origin - stamp
        for own, origin in zip(done, origins, strict=True)
        for at, stamp in own
        if at > started
    ]
    return [
        f"{min(rates):.1f}",
        f"{np.median(delays):.2f} / {max(delays):.2f}",
        f"{cpu:.0f}",
        f"{memory:.0f}",
    ]


def main() -> None:
    use_shared_weights()
    with TemporaryDirectory() as folder:
        home = Path(folder)
        crowd = as_camera_sends(STREET, home / "crowd.mp4", "1280:720")
        cases = {
            "Four 720p, a walker in each": (lone_walker(720), 4),
            "Ten 720p crowds (overload)": (crowd, 10),
        }
        header = (
            "Cameras",
            "Frames analysed a second, of 10",
            "Delay, s (median / most)",
            "CPU, % of one core",
            "Memory, MB",
        )
        print_table(header, ([name, *watch(home, *case)] for name, case in cases.items()))


if __name__ == "__main__":
    main()
