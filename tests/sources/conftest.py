from contextlib import ExitStack, closing

import pytest

from benchmarks.cameras import packets_of
from benchmarks.streams import Server, as_camera_sends
from gaitwatch.live.service import Service
from tests.helpers import WALK_A, program


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def start_server(tmp_path, stack):
    program("mediamtx"), program("ffmpeg")
    return lambda **settings: stack.enter_context(closing(Server(tmp_path, **settings)))


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    program("ffmpeg")
    return as_camera_sends(WALK_A, tmp_path_factory.mktemp("sent") / "a.mp4")


@pytest.fixture(scope="session")
def jpegs(tmp_path_factory):
    """Walker A at 10 frames a second."""
    program("ffmpeg")
    return packets_of(WALK_A, tmp_path_factory.mktemp("sent") / "a.avi", 10)


@pytest.fixture
def service(recogniser):
    with closing(Service(recogniser)) as started:
        started.events = []
        started.listeners.append(started.events.append)
        yield started
