import socket
import ssl
import subprocess

import pytest

from benchmarks.cameras import Certificate, Relay, WebCamera
from benchmarks.streams import free_port, over_udp
from gaitwatch.sources import connection
from tests.helpers import program
from tests.sources.watching import first_frames, refusal

SIZE = (640, 360)
AWKWARD = "Qa#b%41/c?d@e+g hé"


def test_a_camera_that_is_slow_to_answer_opens(server, clip, stack):
    url = stack.enter_context(Relay(server.port, delay_s=6).before(server.publish("slow", clip)))
    assert first_frames(url)[0].size == SIZE


@pytest.mark.parametrize("scheme", ["rtsp", "http", "https"])
def test_a_camera_that_never_answers_is_said_to(scheme, monkeypatch):
    monkeypatch.setattr(connection, "OPEN_TIMEOUT_S", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        assert "no answer" in refusal(f"{scheme}://127.0.0.1:{mute.getsockname()[1]}/live")


def test_rtsp_over_udp_only(start_server, clip):
    assert first_frames(start_server(**over_udp()).publish("udp", clip))[0].size == SIZE


def test_any_password_works_in_its_own_field(start_server, clip, jpegs, stack):
    server = start_server(password=AWKWARD)
    escaped = server.publish("door", clip)
    bare = f"rtsp://127.0.0.1:{server.port}/door"
    web = stack.enter_context(WebCamera(jpegs, 10, login=f"viewer:{AWKWARD}").serving())
    assert first_frames(escaped)[0].size == SIZE
    for address in (bare, bare.replace("//", "//viewer:stale@"), f"{web}/video.mjpg"):
        assert first_frames(address, username="viewer", password=AWKWARD)[0].size == SIZE
    wrong = refusal(bare, username="viewer", password=AWKWARD + "x")
    assert "refused the user name or the password" in wrong and "Qa" not in wrong


@pytest.mark.parametrize("password", ["Qa#b", "Qa%41", "Qa/b", "Qa?b", "Qa[b"])
def test_a_password_that_an_address_cannot_hold_is_named_as_the_cause(start_server, password):
    port = start_server(password=password).port
    message = refusal(f"rtsp://viewer:{password}@127.0.0.1:{port}/door")
    assert "their own fields" in message and "Qa" not in message


def test_each_other_mistake_is_named(server, jpegs, stack):
    web = stack.enter_context(WebCamera(jpegs, 10).serving())
    assert "no stream at that path" in refusal(server.url("nothing"))
    assert "web page" in refusal(f"{web}/index.html")
    assert "TLS" in refusal(web.replace("http", "https"))
    assert "must be https://" in refusal(f"{web}/video.mjpg", certificate="0" * 64)
    assert "connection was refused" in refusal(f"rtsp://127.0.0.1:{free_port()}/live")
    assert "port is wrong" in refusal("rtsp://127.0.0.1:door/live")


def expired(folder):
    made = Certificate.make(folder, "old")
    again = ["x509", "-in", made.file, "-signkey", made.key, "-days", "-1", "-out", made.file]
    subprocess.run(["openssl", *again], check=True, capture_output=True)
    return made


def signed(folder, address):
    """By the authority in ca.crt."""
    authority = Certificate.make(folder, "ca")
    by = ("-CA", str(authority.file), "-CAkey", str(authority.key))
    return Certificate.make(folder, "leaf", *by, "-addext", f"subjectAltName=IP:{address}")


CERTIFICATES = {
    "for its address": lambda folder: Certificate.make(folder, "127.0.0.1"),
    "for its model": lambda folder: Certificate.make(folder, "IP Camera"),
    "expired": expired,
    "by its maker": lambda folder: signed(folder, "127.0.0.1"),
}


@pytest.mark.parametrize("kind", CERTIFICATES)
def test_a_cameras_own_certificate_is_refused_until_it_is_trusted(jpegs, tmp_path, stack, kind):
    program("openssl")
    own = CERTIFICATES[kind](tmp_path)
    camera = WebCamera(jpegs, 10, login="me:hush", certificate=own)
    url, login = stack.enter_context(camera.serving()), {"username": "me", "password": "hush"}
    message = refusal(f"{url}/video.mjpg", **login)
    assert "certificate is not trusted" in message and own.fingerprint in message
    assert "password" not in message
    assert "not the one that was saved" in refusal(url, certificate="0" * 64, **login)
    assert not camera.requests
    as_printed = bytes.fromhex(own.fingerprint).hex(":").upper()
    for path in ("video.mjpg", "snapshot.jpg"):
        assert first_frames(f"{url}/{path}", certificate=as_printed, **login)[0].size == SIZE


@pytest.mark.parametrize("path", ["video.mjpg", "snapshot.jpg", "snapshot.jpg?channel=1"])
def test_a_certificate_that_the_system_trusts_needs_no_key(jpegs, tmp_path, monkeypatch, path):
    program("openssl")
    camera = WebCamera(jpegs, 10, certificate=signed(tmp_path, "127.0.0.1"))
    monkeypatch.setenv(ssl.get_default_verify_paths().openssl_cafile_env, str(tmp_path / "ca.crt"))
    with camera.serving() as url:
        assert first_frames(f"{url}/{path}")[0].size == SIZE
        assert "another name" in refusal(url.replace("127.0.0.1", "localhost"))


def test_rtsps_with_its_own_certificate(start_server, clip, tmp_path):
    program("openssl")
    own, port = Certificate.make(tmp_path, "recorder"), free_port()
    server = start_server(
        rtspEncryption="optional",
        rtspsAddress=f"127.0.0.1:{port}",
        rtspServerCert=str(own.file),
        rtspServerKey=str(own.key),
    )
    url = server.publish("door", clip).replace("rtsp", "rtsps").replace(str(server.port), str(port))
    assert own.fingerprint in refusal(url)
    assert first_frames(url, certificate=own.fingerprint)[0].size == SIZE
