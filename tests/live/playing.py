from contextlib import contextmanager

from benchmarks.data import command
from gaitwatch.live.link import Link, NoServiceError
from gaitwatch.site.cameras import Camera
from gaitwatch.site.settings import change_settings
from tests.helpers import running, until

PATIENCE_S = 120
UNPLUGGED = {"name": "Garage", "source": "63"}  # Saved, it is tried for ever.


def play(service, clip, camera="Door"):
    """Let a clip pass a camera, and return the sighting of its last walk."""
    events = []
    service.listeners.append(events.append)
    run = service.add(Camera(name=camera, source=str(clip)))
    run.thread.join()
    service.listeners.remove(events.append)
    assert not run.error
    return events[-1].sighting


def is_served(home):
    try:
        Link(home).close()
    except NoServiceError:
        return False
    return True


@contextmanager
def headless(home, *cameras):
    """A service in another process, which runs until it is stopped."""
    change_settings(home, cameras=[UNPLUGGED, *cameras])
    with running(*command("run", "--headless")) as process:
        until(lambda: is_served(home), PATIENCE_S)
        yield process
