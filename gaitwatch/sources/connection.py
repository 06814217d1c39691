"""The one way from an address to an open file or stream, and why that fails when it does."""

import errno
import re
import socket
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, quote, urlsplit

import av
from av.container import InputContainer

from gaitwatch.sources.address import HIDDEN, is_stream, shown
from gaitwatch.sources.certificates import Peer, Untrusted, relay_to
from gaitwatch.sources.frame import MOST_PIXELS
from gaitwatch.sources.source import Source
from gaitwatch.support.errors import GaitwatchError

OPEN_TIMEOUT_S = 18.0  # Battery cameras and cloud relays take over 10 s to wake.
READ_TIMEOUT_S = 3.0  # Once it flows, a stream that is silent for this long has dropped.
ANY_SOURCE = {"max_pixels": str(MOST_PIXELS)}
STREAM_OPTIONS = {
    "rtsp_flags": "prefer_tcp",  # UDP loses packets, so it is only for cameras that refuse TCP.
    "analyzeduration": "500000",  # Microseconds. Whatever is probed is seen late.
    "fpsprobesize": "0",
    "pattern_type": "none",  # A % in a snapshot's address is no place for a frame's number.
    "tls_verify": "1",  # Before FFmpeg 9 the default is to check nothing.
}
# Before release 19, which Python 3.10 cannot have, PyAV refuses a file whose tags are not UTF-8.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
TLS_PORTS = {"https": 443, "rtsps": 322, "rtmps": 443}
PLAIN_IN_A_PASSWORD = "!$&'()*,;="  # Left unescaped, since FFmpeg's room for a password is small
OWN_FIELDS = (
    "Give the user name and the password in their own fields, or as the saved camera's username "
    "and password keys. In an address, write # as %23, / as %2F, ? as %3F and % as %25."
)
NO_ANSWER = f"no answer in {OPEN_TIMEOUT_S:.0f} s. Check its address, its power and the network."
REFUSED_LOGIN = "it refused the user name or the password."
NOT_VIDEO = (
    "it answered, but not with video. The address may be that of the camera's web page, or have "
    "the wrong port: look the stream's up in its manual."
)
CAUSES: dict[type[Exception], str] = {
    av.error.HTTPUnauthorizedError: f"{REFUSED_LOGIN} Check both.",
    av.error.HTTPForbiddenError: f"{REFUSED_LOGIN} Check both, and that this user may view it.",
    av.error.HTTPNotFoundError: "it has no stream at that path. Look the path up in its manual.",
    av.error.ProtocolNotFoundError: "that kind of address is unknown. Try rtsp:// or http://.",
    av.error.InvalidDataError: NOT_VIDEO,
    av.error.EOFError: NOT_VIDEO,
    ConnectionRefusedError: "the connection was refused. Check the port, and that it is turned on.",
    socket.gaierror: "no such host is known. Check the address.",
    ssl.SSLError: "it does not speak a safe version of TLS on that port. Check the port.",
    TimeoutError: NO_ANSWER,
}

Opener = Callable[[str | None], InputContainer]  # Takes a format's name, or None to find it out


def _open_file(address: str, kind: str | None) -> InputContainer:
    name = shown(address)
    if name == HIDDEN:
        raise GaitwatchError(
            "That source is neither a file nor an address such as rtsp://HOST/PATH. "
            "It is not repeated here, in case it holds a password."
        )
    if not Path(address).exists():
        raise GaitwatchError(f"{name}: no such file. Check the path.")
    try:
        return av.open(f"file:{address}", "r", kind, options=ANY_SOURCE, **ANY_TAGS)
    except PermissionError:
        cause = "permission denied. Let this user read it."
    except av.FFmpegError:
        cause = "not a video, or cut off before its index was written. Export it again."
    raise GaitwatchError(f"{name}: {cause}")


def _cannot_open(source: Source, cause: str) -> GaitwatchError:
    return GaitwatchError(f"{shown(source.address)}: cannot open the stream: {cause}")


def _login_in(address: str) -> str:
    """What stands before the last @, which may be a user name and a password."""
    return address.partition("://")[2].rpartition("@")[0]


def _cause(source: Source, error: Exception, waited_s: float) -> str:
    """In our own words, since FFmpeg's quote the address."""
    if isinstance(error, Untrusted):
        return str(error)
    if waited_s >= OPEN_TIMEOUT_S:  # FFmpeg reports a reply that never came as invalid data.
        return NO_ANSWER
    if getattr(error, "errno", None) == errno.EIO:  # It hung up before any video came.
        return NOT_VIDEO
    known = (cause for kind, cause in CAUSES.items() if isinstance(error, kind))
    what = getattr(error, "strerror", None) or "The address is not valid"
    cause = next(known, f"{what}. Check its address and the network.")
    login = _login_in(source.address)
    is_unescaped = "%" in login and cause.startswith(REFUSED_LOGIN)
    if is_unescaped or re.search(r":.*[/?]", login):
        return f"{cause} A password that holds /, ? or % is misread in an address. {OWN_FIELDS}"
    return cause


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    started = time.monotonic()
    try:
        yield
    except (av.FFmpegError, OSError, ValueError, Untrusted) as error:
        raise _cannot_open(source, _cause(source, error, time.monotonic() - started)) from None


def _parts(source: Source) -> SplitResult:
    """The address, with the user name and password that were given apart put into it."""
    if "#" in _login_in(source.address):
        raise _cannot_open(source, f"a # in its password cuts the address short. {OWN_FIELDS}")
    try:
        parts = urlsplit(source.address.strip())
        parts.port  # noqa: B018  It raises if the port is no number.
    except ValueError:
        is_in_login = bool(_login_in(source.address))
        cause = f"a sign in its password is misread. {OWN_FIELDS}"
        raise _cannot_open(source, cause if is_in_login else "its host or port is wrong.") from None
    if not (source.username or source.password):
        return parts
    user = quote(source.username or "", PLAIN_IN_A_PASSWORD) or parts.username or ""
    password = quote(source.password or "", PLAIN_IN_A_PASSWORD) or parts.password or ""
    return parts._replace(netloc=f"{user}:{password}@{parts.netloc.rpartition('@')[2]}")


def _through(relay_port: int, parts: SplitResult) -> SplitResult:
    login, at, _ = parts.netloc.rpartition("@")
    plain = parts.scheme.removesuffix("s")
    return parts._replace(scheme=plain, netloc=f"{login}{at}127.0.0.1:{relay_port}")


def _open_stream(
    source: Source, url: str, options: dict[str, str], kind: str | None
) -> InputContainer:
    timeouts = (OPEN_TIMEOUT_S, READ_TIMEOUT_S)
    with _explained(source):
        return av.open(url, "r", kind, options=options, timeout=timeouts, **ANY_TAGS)


@contextmanager
def connection(source: Source) -> Iterator[Opener]:
    """Yields what opens the source. A snapshot camera is opened again for each picture."""
    av.logging.set_level(None)  # FFmpeg's own messages quote the URL, password and all.
    if not is_stream(source.address):
        yield partial(_open_file, source.address)
        return
    parts, options = _parts(source), ANY_SOURCE | STREAM_OPTIONS
    if source.certificate and parts.scheme not in TLS_PORTS:
        raise _cannot_open(source, "a certificate is saved, so it must be https:// or rtsps://.")
    # PyAV's wheels look for the system's authorities only where Red Hat keeps them.
    if authorities := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = authorities
    with ExitStack() as stack:
        if parts.scheme in TLS_PORTS:
            port = parts.port or TLS_PORTS[parts.scheme]
            peer = Peer(parts.hostname or "", port, OPEN_TIMEOUT_S, source.certificate)
            with _explained(source):
                peer.connect().close()
            if source.certificate:
                parts = _through(stack.enter_context(relay_to(peer)), parts)
                options["rtsp_transport"] = "tcp"  # UDP would go round the relay, unencrypted.
        yield partial(_open_stream, source, parts.geturl(), options)
