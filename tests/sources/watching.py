import itertools
import time
from contextlib import closing

import pytest

from gaitwatch.sources.feeds import open_feed
from gaitwatch.sources.source import Source
from gaitwatch.support.errors import GaitwatchError
from tests.helpers import until


def names_again(service, camera, name):
    service.events.clear()
    until(lambda: any(e.camera == camera and e.result.person == name for e in service.events), 60)


def first_frames(address, count=3, **keys):
    """It waits for a stream that is still being published."""
    feed = open_feed(Source(address, **keys), 10, player=False, patient=True)
    deadline = time.monotonic() + 30
    with closing(iter(feed)) as frames:
        in_time = itertools.takewhile(lambda _: time.monotonic() < deadline, frames)
        found = list(itertools.islice(filter(None, in_time), count))
    assert len(found) == count, feed.problem
    return found


def refusal(address, **keys):
    with pytest.raises(GaitwatchError) as caught:
        next(filter(None, open_feed(Source(address, **keys), 10, player=False, patient=False)))
    return str(caught.value)
