"""Web cameras and awkward networks on loopback, for the tests and the soak."""

import base64
import hashlib
import itertools
import select
import socket
import socketserver
import ssl
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import av

from benchmarks.streams import QUIET, as_camera_sends

BOUNDARY = b"frame"


def packets_of(clip: Path, out: Path, fps: float, *encoding: str) -> list[bytes]:
    """Each frame as a camera would send it: a JPEG, unless another encoding is given."""
    encoding = encoding or ("-c:v", "mjpeg", "-q:v", "3", "-f", "avi")
    as_camera_sends(clip, out, "iw:ih", "-r", str(fps), *encoding)
    with av.open(str(out)) as file:
        return [bytes(packet) for packet in file.demux(video=0) if packet.size]


@dataclass(frozen=True)
class Certificate:
    file: Path
    key: Path

    @staticmethod
    def make(folder: Path, name: str, *options: str) -> "Certificate":
        """Signed by itself, unless the options name an authority."""
        made = Certificate(folder / f"{name}.crt", folder / f"{name}.key")
        curve = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
        files = ["-subj", f"/CN={name}", "-out", str(made.file), "-keyout", str(made.key)]
        subprocess.run(["openssl", "req", "-x509", *curve, *files, *options], check=True, **QUIET)
        return made

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(ssl.PEM_cert_to_DER_cert(self.file.read_text())).hexdigest()


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def handle_error(self, *_: object) -> None:
        """Viewers hang up when they like."""


@contextmanager
def _serving(server: _Server) -> Iterator[int]:
    with server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@dataclass
class WebCamera:
    """Loops its frames at /video.mjpg (multipart), /stream (bare) and /snapshot.jpg."""

    frames: Sequence[bytes]
    fps: float
    burst: int = 1  # Frames that arrive together, as over poor Wi-Fi
    delay_s: float = 0.0  # Before it answers
    login: str = ""  # USER:PASSWORD
    certificate: Certificate | None = None
    is_stalled: bool = False
    is_off: bool = False
    requests: list[str] = field(default_factory=list)

    def _paced(self) -> Iterator[bytes]:
        started = time.monotonic()
        for number, frame in enumerate(itertools.cycle(self.frames)):
            if self.is_off:
                return
            due = started + (number - number % self.burst) / self.fps
            time.sleep(max(due - time.monotonic(), 0))
            if not self.is_stalled:
                yield frame

    def _reply(self, path: str) -> tuple[str, Iterator[bytes]]:
        """A content type, and the body in pieces."""
        if path.startswith("/snapshot"):
            newest = int(time.monotonic() * self.fps) % len(self.frames)
            return "image/jpeg", iter([self.frames[newest]])
        if path == "/stream":
            return "application/octet-stream", self._paced()
        if path == "/video.mjpg":
            part = b"--%b\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"
            parts = (part % (BOUNDARY, len(frame), frame) for frame in self._paced())
            return f"multipart/x-mixed-replace; boundary={BOUNDARY.decode()}", parts
        return "text/html", iter([b"<html><body>Welcome to your camera</body></html>"])

    def _answer(self, request: BaseHTTPRequestHandler) -> None:
        self.requests.append(request.path)
        time.sleep(self.delay_s)
        expected = f"Basic {base64.b64encode(self.login.encode()).decode()}"
        if self.login and request.headers["Authorization"] != expected:
            request.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="c"\r\n\r\n')
        elif not self.is_off:
            kind, pieces = self._reply(request.path)
            request.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: {kind}\r\n\r\n".encode())
            for piece in pieces:
                request.wfile.write(piece)

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Yields its address, less the path."""
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                answer(self)

            def log_message(self, *_: object) -> None:
                """It keeps no log."""

        server = _Server(("127.0.0.1", 0), Handler)
        if self.certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.certificate.file, self.certificate.key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        with _serving(server) as port:
            try:
                yield f"{'https' if self.certificate else 'http'}://127.0.0.1:{port}"
            finally:
                self.is_off = True


@dataclass
class Relay:
    """Stands between a viewer and a server on loopback. It holds data back, and loses none."""

    port: int
    delay_s: float = 0.0  # Before it passes on the first request
    _resumes_at: float = 0.0

    def pause(self, seconds: float) -> None:
        self._resumes_at = time.monotonic() + seconds

    def _pass_on(self, viewer: socket.socket) -> None:
        time.sleep(self.delay_s)
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as server:
            while True:
                sender = select.select([viewer, server], [], [])[0][0]
                time.sleep(max(self._resumes_at - time.monotonic(), 0))
                if not (data := sender.recv(1 << 16)):
                    return
                (server if sender is viewer else viewer).sendall(data)

    @contextmanager
    def before(self, url: str) -> Iterator[str]:
        """Yields the server's address as it is reached through the relay."""
        pass_on = self._pass_on

        class Handler(socketserver.BaseRequestHandler):
            def handle(self) -> None:
                pass_on(self.request)

        with _serving(_Server(("127.0.0.1", 0), Handler)) as port:
            yield url.replace(f":{self.port}/", f":{port}/")
