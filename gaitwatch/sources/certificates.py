"""Checking a camera's TLS certificate before any password is sent to it.

Cameras make their own certificates, often for another name or long expired. FFmpeg cannot trust
one by its fingerprint, so for such a camera the TLS is done here, and FFmpeg reads through a relay.
"""

import hashlib
import select
import socket
import socketserver
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from gaitwatch.support.errors import GaitwatchError

RELAYED_BYTES = 1 << 16  # At a time. This is more than a TLS record, so none is left half read.
STOP_POLL_S = 0.1  # How soon the relay notices that it is no longer wanted


class Untrusted(GaitwatchError):
    """The message gives the cause and the remedy, but not the address."""


def _fingerprint(connection: ssl.SSLSocket) -> str:
    return hashlib.sha256(connection.getpeercert(binary_form=True) or b"").hexdigest()


@dataclass(frozen=True)
class Peer:
    host: str
    port: int
    timeout_s: float
    certificate: str | None  # The SHA-256 of the one to trust. With none, the system decides.

    def _handshake(self, context: ssl.SSLContext) -> ssl.SSLSocket:
        with socket.create_connection((self.host, self.port), self.timeout_s) as plain:
            return context.wrap_socket(plain, server_hostname=self.host)

    def _unchecked(self) -> ssl.SSLSocket:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        return self._handshake(context)

    def _vouched_for(self) -> ssl.SSLSocket:
        try:
            return self._handshake(ssl.create_default_context())
        except ssl.SSLCertVerificationError as error:
            # OpenSSL's words for a wrong name quote the host, which may not be fit to show.
            is_misnamed = "mismatch" in error.verify_message
            cause = "it is for another name" if is_misnamed else error.verify_message
        with self._unchecked() as connection:
            raise Untrusted(
                f"its certificate is not trusted ({cause}). If the camera's own page shows the "
                f'same SHA-256 fingerprint, save the camera with certificate = "'
                f'{_fingerprint(connection)}".'
            )

    def connect(self) -> ssl.SSLSocket:
        """A connection whose certificate has been checked."""
        if not self.certificate:
            return self._vouched_for()
        connection = self._unchecked()
        offered = _fingerprint(connection)
        if offered != self.certificate:
            connection.close()
            raise Untrusted(
                "its certificate is not the one that was saved. Someone may be posing as the "
                f'camera. If you renewed it yourself, save certificate = "{offered}".'
            )
        return connection


def _pass_on(reader: socket.socket, camera: ssl.SSLSocket, timeout_s: float) -> None:
    """Copy both ways until either side closes."""
    while True:
        ready, _, _ = select.select([reader, camera], [], [])
        for sender in ready:
            receiver = camera if sender is reader else reader
            sender.setblocking(False)
            try:
                data = sender.recv(RELAYED_BYTES)
            except ssl.SSLWantReadError:  # Half a record, or one that only TLS itself reads
                continue
            if not data:
                return
            receiver.settimeout(timeout_s)
            receiver.sendall(data)


@contextmanager
def relay_to(peer: Peer) -> Iterator[int]:
    """A loopback port that leads to the peer. It adds no password, so it gives nobody access."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            # The reader sees its connection close, and the next attempt names the cause.
            with suppress(OSError, Untrusted), peer.connect() as camera:
                _pass_on(self.request, camera, peer.timeout_s)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(
            target=server.serve_forever, args=[STOP_POLL_S], name="gaitwatch-relay", daemon=True
        ).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
