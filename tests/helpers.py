import json
import os
import shutil
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

import av
import pytest

from benchmarks.data import command
from gaitwatch.support.paths import ASSETS

DEMO = ASSETS / "demo"
NAMES = {"a": "Walker A", "b": "Walker B", "c": "Walker C"}
WALK_A, WALK_B, STRANGER = (DEMO / f"{stem}-3.mp4" for stem in ("walker-a", "walker-b", "stranger"))


def need(condition, reason):
    """Skip for want of data or a program, except in CI, where that is a failure."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
    need(path, f"{name} is not installed")
    return path


def cli(*arguments, status=0, **options):
    done = subprocess.run(
        command(*arguments),
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        timeout=600,
        **options,
    )
    assert "Traceback" not in done.stderr and "Unexpected fault" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def people():
    return {line["name"]: line["walks"] for line in lines(cli("people", "list", "--json"))}


def first_format(home):
    """Put a gallery of format 1 in a folder."""
    home.mkdir(exist_ok=True)
    script = Path(__file__).parent / "fixtures" / "gallery-1.sql"
    with closing(sqlite3.connect(home / "gallery.sqlite")) as db:
        db.executescript(script.read_text(encoding="utf-8"))
    return home / "gallery.sqlite"


def ffmpeg(*arguments):
    subprocess.run([program("ffmpeg"), "-v", "error", "-y", *map(str, arguments)], check=True)
    return arguments[-1]


def frames_of(path):
    with av.open(str(path)) as file:
        return [frame.to_ndarray(format="bgr24") for frame in file.decode(video=0)]


def write_frames(path, frames, rotation=0):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", 25, {"crf": "18", "preset": "ultrafast"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        if rotation:
            stream.set_display_rotation(rotation)
        for frame in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame.copy(), "bgr24")))
        file.mux(stream.encode(None))
    return path


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(*arguments, **options):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(list(map(str, arguments)), **(quiet | options)) as process:
        try:
            yield process
        finally:
            process.kill()


def everything_in(folder):
    return b"".join(path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file())
