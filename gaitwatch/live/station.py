"""The one service of a home, open to windows and commands."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from gaitwatch.live.address import claimed, key_of
from gaitwatch.live.desk import Desk
from gaitwatch.live.server import Server
from gaitwatch.live.service import Service
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.support.errors import explain


@dataclass(frozen=True)
class Station:
    service: Service
    server: Server | None  # None where no socket could be made

    def is_in_use(self) -> bool:
        return self.server is not None and self.server.is_in_use


@contextmanager
def hosted(recogniser: Recogniser, player: bool = False) -> Iterator[Station]:
    """Raises `TakenError` where another process is the home's service."""
    home, listener, server = recogniser.gallery.home, None, None
    with ExitStack() as stack:
        try:
            listener = stack.enter_context(claimed(home))
        except OSError as error:  # A full disk must not stop recognition.
            fault = f"No other window or command can reach this service. {explain(error)}"
        service = stack.enter_context(closing(Service(recogniser, player)))
        if listener:
            server = Server(listener, key_of(home), lambda: Desk(service))
            stack.callback(server.close)
        else:
            service.faults.warn(fault)
        yield Station(service, server)
