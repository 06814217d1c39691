"""The one service of a home, open to windows and commands."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from gaitwatch.live.address import claimed, key_of
from gaitwatch.live.desk import Desk
from gaitwatch.live.server import Server
from gaitwatch.live.service import Service
from gaitwatch.site.recogniser import Recogniser


@dataclass(frozen=True)
class Station:
    service: Service
    server: Server


@contextmanager
def hosted(recogniser: Recogniser, player: bool = False) -> Iterator[Station]:
    """Raises `TakenError` where another process is the home's service."""
    home = recogniser.gallery.home
    with (
        claimed(home) as listener,
        closing(Service(recogniser, player)) as service,
        closing(Server(listener, key_of(home), lambda: Desk(service))) as server,
    ):
        yield Station(service, server)
