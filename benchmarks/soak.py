"""Four looping RTSP cameras through `gaitwatch run`, with faults. It needs mediamtx and ffmpeg."""

import itertools
import json
import os
import signal
import subprocess
import threading
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import typer

from benchmarks.data import command, gaitwatch, print_table, use_shared_weights
from benchmarks.streams import Server, as_camera_sends
from gaitwatch.site.settings import change_settings
from gaitwatch.support.paths import ASSETS

FAULT_S, CALM_S = 10, 35
FAULTS = ("stall", "drop", "resize", "corrupt")


def main(minutes: float = 30) -> None:
    use_shared_weights()
    demo = ASSETS / "demo"
    with TemporaryDirectory() as name, closing(Server(home := Path(name))) as server:
        stems = ("walker-a", "walker-b", "walker-c", "stranger")
        clips = {
            stem: as_camera_sends(demo / f"{stem}-3.mp4", home / f"{stem}.mp4") for stem in stems
        }
        other_size = {
            s: as_camera_sends(clips[s], home / f"{s}-large.mp4", "800:450") for s in stems
        }
        for stem in stems[:3]:
            gaitwatch(home, "enroll", stem, demo / f"{stem}-1.mp4", demo / f"{stem}-2.mp4")
        change_settings(
            home, cameras=[{"name": s, "source": server.publish(s, clips[s])} for s in stems]
        )
        env, heard = os.environ | {"GAITWATCH_HOME": name}, []
        process = subprocess.Popen(
            command("run", "--headless", "--json"),
            env=env,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        reader = threading.Thread(
            target=lambda: heard.extend((time.monotonic(), line) for line in process.stdout or ())
        )
        reader.start()
        watched, samples, recoveries, started = (
            psutil.Process(process.pid),
            [],
            [],
            time.monotonic(),
        )
        try:
            for stem, fault in itertools.cycle(itertools.product(stems, FAULTS)):
                time.sleep(CALM_S)
                samples.append(
                    (watched.memory_info().rss / 2**20, watched.num_threads(), watched.num_fds())
                )
                if time.monotonic() - started > 60 * minutes:
                    break
                if fault == "stall":
                    server.stall(stem, True)
                elif fault == "corrupt":
                    server.publish(stem, clips[stem], corrupt=True)
                else:
                    server.drop(stem)
                time.sleep(FAULT_S)
                if fault == "stall":
                    server.stall(stem, False)
                else:
                    server.publish(stem, (other_size if fault == "resize" else clips)[stem])
                recoveries.append((stem, time.monotonic()))
        finally:
            process.send_signal(signal.SIGTERM)
            status = process.wait()
            reader.join()

    rows = [
        (f"{n + 1}", *(f"{x:.0f}" for x in part.max(axis=0)))
        for n, part in enumerate(np.array_split(np.array(samples), min(5, len(samples))))
    ]
    print_table(("Fifth of the run", "Most memory, MB", "Threads", "Open files"), rows)
    said = [json.loads(line) for _, line in heard if line.startswith("{")]
    wrong = sum(line["person"] not in (None, line["camera"]) for line in said)
    delays = [
        next(
            (
                t - back
                for t, line in heard
                if t > back and line.startswith(f"{stem} is live again")
            ),
            np.inf,
        )
        for stem, back in recoveries
    ]
    print(f"{len(recoveries)} faults; live again after at most {max(delays):.1f} s.")
    print(
        f"{sum(line['final'] for line in said)} verdicts, {wrong} wrong names, "
        f"exit status {status}."
    )


if __name__ == "__main__":
    typer.run(main)
