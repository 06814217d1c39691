import itertools
import re
import time
from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.cameras import Relay, WebCamera, packets_of
from benchmarks.streams import with_rare_key_frames
from gaitwatch.site.cameras import Camera
from gaitwatch.sources.clock import LONGEST_CATCH_UP_S, Arrivals, Lag
from gaitwatch.sources.source import Source
from gaitwatch.sources.video import Video
from gaitwatch.support.errors import GaitwatchError
from tests.helpers import WALK_A, WALK_B, cli, ffmpeg, lines, until
from tests.sources.watching import first_frames, names_again


def without_timing(h264, fps):
    """x264 always writes its rate into each sequence header, so those 65 bits are cut out."""

    def cut(header):
        bits = "".join(f"{byte:08b}" for byte in header[2].replace(b"\0\0\3", b"\0\0"))
        start = bits.index(f"1{1:032b}{2 * fps:032b}")
        bits = (bits[:start] + "0" + bits[start + 66 :]).rstrip("0")
        bits += "0" * (-len(bits) % 8)
        plain = int(bits, 2).to_bytes(len(bits) // 8, "big")
        return header[1] + re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", plain)

    return re.sub(b"(\0\0\1\x67)(.*?)(?=\0\0\0\1)", cut, h264, flags=re.DOTALL)


def seconds_walked(found):
    [result] = found.results
    return result.end_s - result.start_s


RAW = {
    "h264": ("-preset", "veryfast"),
    "hevc": ("-preset", "ultrafast", "-x265-params", "log-level=none:vui-timing-info=0"),
    "mjpeg": ("-q", 3),
}


@pytest.mark.parametrize("codec", RAW)
def test_a_file_with_no_clock_takes_fps_and_a_guess_is_said(recogniser, tmp_path, codec):
    raw = ffmpeg("-i", WALK_B, "-r", 12, *RAW[codec], tmp_path / f"raw.{codec}")
    if codec == "h264":
        raw.write_bytes(without_timing(raw.read_bytes(), 12))
    true_s = seconds_walked(recogniser.walks_in(WALK_B))
    guessed, told = (recogniser.walks_in(Source(str(raw), fps=fps)) for fps in (None, 12))
    assert "is a guess" in guessed.warning and not told.warning
    assert seconds_walked(guessed) < 0.6 * true_s
    assert seconds_walked(told) == pytest.approx(true_s, abs=0.5)
    assert told.results[0].person == "Walker B"


def test_a_raw_stream_that_gives_its_rate_is_believed(tmp_path):
    raw = ffmpeg("-i", WALK_B, "-r", 12, "-preset", "ultrafast", tmp_path / "raw.h264")
    with closing(Video(str(raw))) as video:
        times = [frame.time for frame in video.frames(100)]
        video.seek(0)
        assert [frame.time for frame in video.frames(100)] == times
        assert np.diff(times) == pytest.approx(1 / 12) and not video.assumed()


def test_fps_does_not_override_a_clock_and_says_so(enrolled):
    told = cli("run", "--headless", "--json", "--camera", WALK_B, "--fps", 5)
    assert lines(told)[-1]["person"] == "Walker B"
    assert "--fps is not used" in told.stderr


@pytest.mark.parametrize(
    ("path", "fps", "burst"),
    [("video.mjpg", 10, 1), ("video.mjpg", 8, 3), ("stream", 12, 1), ("snapshot.jpg", 15, 1)],
)
def test_a_web_camera_is_timed_by_arrival(service, tmp_path, stack, path, fps, burst):
    camera = WebCamera(packets_of(WALK_A, tmp_path / "a.avi", fps), fps, burst)
    url = f"{stack.enter_context(camera.serving())}/{path}"
    heard = []

    def note(snapshot):
        heard.append((time.monotonic(), snapshot.frame.time))

    run = service.add(Camera(name="web", source=url), saved=True, sinks=[note])
    names_again(service, "web", "Walker A")
    until(lambda: heard[-1][0] - heard[0][0] > 4)
    wall_s, own_s = np.subtract(heard[-1], heard[0])
    assert own_s == pytest.approx(wall_s, rel=0.3)  # Counted at 25 fps, it would be under half.
    assert (run.state, run.problem) == ("live", "")


def test_live_raw_h264_takes_fps_too(tmp_path, stack):
    packets = packets_of(WALK_A, tmp_path / "a.h264", 12, "-c:v", "libx264")
    camera = WebCamera([without_timing(packet, 12) for packet in packets], 12)
    frames = first_frames(f"{stack.enter_context(camera.serving())}/stream", 4, fps=8)
    steps = np.diff([frame.time for frame in frames]) * 8
    assert steps == pytest.approx(steps.round()) and steps.min() > 0.99


@given(st.floats(7, 30), st.integers(1, 3), st.integers(0, 12), st.integers(0, 99))
def test_arrivals_give_an_even_beat_through_jitter_and_bursts(fps, burst, piled_up, seed):
    taken = np.arange(200)
    sent = (taken - taken % burst).clip(piled_up) / fps
    came = np.maximum.accumulate(sent + np.random.default_rng(seed).uniform(0, 0.015, len(sent)))
    arrivals = Arrivals()
    steps = np.diff([arrivals.stamp(now) for now in came])
    assert steps[-100:] == pytest.approx(1 / fps, rel=0.15)


def read_live(arrive_at, decoding_s):
    """Each packet's lag state, where a 25 fps stream's packets come at the given times."""
    lag, now, states = Lag(), 0.0, []
    for number in range(250):
        waited_s = max(arrive_at(number / 25) - now, 0)
        now += waited_s
        lag.note(number / 25, now, waited_s)
        states.append("drop" if lag.is_hopeless else "decode" if lag.is_behind else "analyse")
        now += 0 if lag.is_hopeless else decoding_s
    return states


@pytest.mark.parametrize(
    "arrive_at",
    [lambda t: 2.8 if 2 < t < 2.8 else t, lambda t: t + 2 * (t > 2), lambda t: 1.1 * t],
    ids=["a pause", "a clock that stood still", "a slow clock"],
)
def test_lag_that_can_be_made_up_drops_nothing(arrive_at):
    states = read_live(arrive_at, decoding_s=0.005)
    assert "drop" not in states and 0 < states.count("decode") < 25
    assert states[-1] == "analyse"


def test_a_decoder_that_cannot_keep_up_drops_packets():
    states = read_live(lambda t: t, decoding_s=0.08)
    assert states.index("drop") - states.index("decode") == pytest.approx(
        LONGEST_CATCH_UP_S / 0.08, abs=2
    )
    assert "analyse" in states[states.index("drop") :]


def opened(url):
    with suppress(GaitwatchError):
        return Video(url)


def test_a_pause_does_not_blind_a_camera_with_rare_key_frames(server, tmp_path, stack):
    url = server.publish("rare", with_rare_key_frames(WALK_A, tmp_path / "rare.mp4", "320:180"))
    relay = Relay(server.port)
    relayed = stack.enter_context(relay.before(url))
    with closing(until(lambda: opened(relayed))) as video:
        frames = video.frames(10)
        times = [frame.time for frame in itertools.islice(frames, 3)]
        relay.pause(0.8)
        times += [frame.time for frame in itertools.islice(frames, 15)]
        assert not video.is_overloaded
    assert max(np.diff(times)) < 4  # In the stream's own time. The next key frame is 9 s away.
