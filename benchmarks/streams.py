"""A real RTSP server and faulty cameras on loopback, for the tests and the soak."""

import base64
import contextlib
import hashlib
import json
import signal
import socket
import subprocess
import time
from pathlib import Path
from typing import Any
from urllib.parse import quote

QUIET: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
PASSWORD = "s3cret-word"


def free_port(kind: socket.SocketKind = socket.SOCK_STREAM) -> int:
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def over_udp() -> dict[str, Any]:
    """Settings for a server that refuses TCP. RTP takes an even port, and RTCP the next."""
    port = free_port(socket.SOCK_DGRAM) & ~1
    addresses = {"rtpAddress": f"127.0.0.1:{port}", "rtcpAddress": f"127.0.0.1:{port + 1}"}
    return {"rtspTransports": ["udp"]} | addresses


class Server:
    """MediaMTX, with FFmpeg looping a clip into each path."""

    def __init__(self, folder: Path, password: str = PASSWORD, **settings: Any) -> None:
        self.port = free_port()
        self._password = password
        # In plain text MediaMTX takes only some signs in a password.
        hashed = "sha256:" + base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
        permissions = [{"action": "publish"}, {"action": "read"}]
        usual = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
            "logLevel": "error",
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "readTimeout": "60s",
            "authInternalUsers": [{"user": "viewer", "pass": hashed, "permissions": permissions}],
            "paths": {"all_others": {}},
        }
        self._settings = usual | settings
        config = folder / "mediamtx.yml"
        config.write_text(json.dumps(self._settings))
        self._server = subprocess.Popen(["mediamtx", config], cwd=folder, **QUIET)
        self._cameras: dict[str, subprocess.Popen[bytes]] = {}
        for _ in range(600):
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.05)
        self.close()
        raise RuntimeError("mediamtx did not start")

    def url(self, name: str) -> str:
        return f"rtsp://viewer:{quote(self._password, '')}@127.0.0.1:{self.port}/{name}"

    def publish(self, name: str, clip: Path, corrupt: bool = False) -> str:
        self.drop(name)
        noise = ["-bsf:v", "noise=amount=3000"] if corrupt else []
        reading = ["ffmpeg", "-re", "-stream_loop", "-1", "-i", str(clip), "-c", "copy", *noise]
        sending = ["-f", "rtsp", "-rtsp_transport", self._settings["rtspTransports"][0]]
        self._cameras[name] = subprocess.Popen([*reading, *sending, self.url(name)], **QUIET)
        return self.url(name)

    def stall(self, name: str, stalled: bool) -> None:
        self._cameras[name].send_signal(signal.SIGSTOP if stalled else signal.SIGCONT)

    def drop(self, name: str) -> None:
        if camera := self._cameras.pop(name, None):
            camera.kill()
            camera.wait()

    def close(self) -> None:
        for name in list(self._cameras):
            self.drop(name)
        self._server.kill()
        self._server.wait()


def as_camera_sends(clip: Path, out: Path, scale: str = "iw:ih", *options: str) -> Path:
    """Re-encode as an IP camera would: by default a key frame every second, and no B-frames."""
    usual = ["-vf", f"scale={scale},setsar=1", "-g", "25", "-bf", "0", "-preset", "veryfast", "-an"]
    subprocess.run(["ffmpeg", "-y", "-i", clip, *usual, *options, out], check=True, **QUIET)
    return out


def with_rare_key_frames(clip: Path, out: Path, scale: str = "iw:ih") -> Path:
    """Ten seconds of the clip, over and over, with one key frame."""
    looped = out.with_name(f"looped-{out.name}")
    looping = ["-stream_loop", "-1", "-i", str(clip), "-t", "10", "-c", "copy", str(looped)]
    subprocess.run(["ffmpeg", "-y", *looping], check=True, **QUIET)
    return as_camera_sends(looped, out, scale, "-g", "250", "-sc_threshold", "0")
