import itertools
import json
import signal
import subprocess
import time
from contextlib import closing

from benchmarks.data import command
from benchmarks.streams import PASSWORD, as_camera_sends
from gaitwatch.site.cameras import Camera
from gaitwatch.sources.feeds import LiveFeed
from gaitwatch.sources.source import Source
from tests.helpers import (
    WALK_A,
    WALK_B,
    cli,
    everything_in,
    ffmpeg,
    free_port,
    program,
    running,
    until,
)
from tests.sources.watching import names_again


def test_a_stream_recovers_from_every_fault_and_its_neighbour_is_undisturbed(
    server, service, clip, tmp_path
):
    steady = server.publish("steady", as_camera_sends(WALK_B, tmp_path / "b.mp4"))
    faulty = service.add(Camera(name="faulty", source=server.publish("faulty", clip)), saved=True)
    neighbour = service.add(Camera(name="steady", source=steady), saved=True)
    names_again(service, "faulty", "Walker A")

    server.stall("faulty", True)
    until(lambda: faulty.state == "reconnecting")
    assert neighbour.state == "live"
    server.stall("faulty", False)
    names_again(service, "faulty", "Walker A")

    server.drop("faulty")
    until(lambda: faulty.state == "reconnecting")
    assert PASSWORD not in faulty.problem
    server.publish("faulty", as_camera_sends(WALK_A, tmp_path / "large.mp4", "800:450"))
    names_again(service, "faulty", "Walker A")
    assert faulty.snapshot.frame.size == (800, 450)

    server.publish("faulty", clip, corrupt=True)
    names_again(service, "steady", "Walker B")
    server.publish("faulty", clip)
    names_again(service, "faulty", "Walker A")
    assert not faulty.error and not neighbour.error


def test_black_frames_show_as_offline(server, service, tmp_path):
    black = ffmpeg(
        "-f",
        "lavfi",
        "-i",
        "color=black:320x240",
        "-t",
        2,
        "-g",
        12,
        "-bf",
        0,
        tmp_path / "black.mp4",
    )
    run = service.add(Camera(name="dead", source=server.publish("dead", black)), saved=True)
    assert until(lambda: run.state == "offline" and run.problem) == "The picture is blank."


def test_an_overloaded_reader_gets_the_newest_frames_and_not_a_backlog(server, clip):
    feed, times = LiveFeed(Source(server.publish("busy", clip)), 10, patient=True), []
    with closing(iter(feed)) as frames:
        while len(times) < 4:
            if frame := next(frames):
                times.append(frame.time)
                decoded = feed.decoded
                until(lambda decoded=decoded: feed.decoded > decoded + 25)
    assert all(later - earlier > 0.6 for earlier, later in itertools.pairwise(times))


def test_http_stream(service, clip):
    url = f"http://127.0.0.1:{free_port()}/camera"
    sending = (
        "-re",
        "-stream_loop",
        -1,
        "-i",
        clip,
        "-c",
        "copy",
        "-f",
        "mpegts",
        "-listen",
        1,
        url,
    )
    run = service.add(Camera(name="web", source=url), saved=True)
    for _ in range(2):
        with running(program("ffmpeg"), *sending):
            names_again(service, "web", "Walker A")
        until(lambda: run.state == "reconnecting")


def test_no_password_leaks(enrolled, server, clip):
    url = server.publish("door", clip)
    wrong = cli("run", "--headless", "--camera", url.replace(PASSWORD, PASSWORD + "x"), status=1)
    assert "password" in wrong.stderr
    time.sleep(1)  # For the camera to reach the server
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with running(*command("run", "--headless", "--json", "--camera", url), **pipes) as process:
        line = process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        output = "".join(process.communicate(timeout=20))
    assert process.returncode == 0
    assert json.loads(line)["source"] == f"rtsp://127.0.0.1:{server.port}/…"
    assert (
        PASSWORD
        not in line + output + wrong.stderr + cli("doctor", "--camera", url, status=1).stdout
    )
    assert PASSWORD.encode() not in everything_in(enrolled)
