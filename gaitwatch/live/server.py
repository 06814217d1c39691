"""The service's end of the link."""

import threading
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache, partial
from multiprocessing import AuthenticationError
from multiprocessing.connection import (
    Client,
    Connection,
    Listener,
    answer_challenge,
    deliver_challenge,
)
from typing import Any, cast, get_type_hints

from pydantic import TypeAdapter

from gaitwatch.live.desk import Desk
from gaitwatch.live.faults import log
from gaitwatch.live.link import Link, receive, send
from gaitwatch.support.errors import GaitwatchError, UsageError, explain

LOOK_UP_S = 0.2  # How often an idle connection's thread sees whether to end
CLOSING_S = 2.0  # The longest wait for a request in progress


@cache
def _types_of(request: str) -> list[TypeAdapter[Any]]:
    """Those of a request's arguments, and last that of its result."""
    if request.startswith("_") or not callable(vars(Desk).get(request)):
        raise GaitwatchError("The running service is of another release. Restart it.")
    return [TypeAdapter(hint) for hint in get_type_hints(getattr(Desk, request)).values()]


def _reply(desk: Desk, request: str, *arguments: object) -> dict[str, object]:
    try:
        typed = zip(_types_of(request)[:-1], arguments, strict=True)
        checked = [kind.validate_python(argument) for kind, argument in typed]
        return {"result": getattr(desk, request)(*checked)}
    except Exception as error:
        log.debug("A request failed", exc_info=True)
        return {"error": explain(error), "usage": isinstance(error, UsageError)}


class _Remote:
    def __init__(self, link: Link) -> None:
        self._link = link
        self.close = link.close

    def _call(self, request: str, *arguments: object) -> object:
        return _types_of(request)[-1].validate_python(self._link.call(request, *arguments))

    def __getattr__(self, request: str) -> Callable[..., object]:
        return partial(self._call, request)


def remote_desk(link: Link) -> Desk:
    """The desk of a service in another process."""
    return cast(Desk, _Remote(link))


class Server:
    """Gives each connection a thread and a desk."""

    def __init__(self, listener: Listener, key: bytes | None, new_desk: Callable[[], Desk]) -> None:
        self._listener = listener
        self._key = key
        self._new_desk = new_desk
        self._closing = threading.Event()
        self._serving: list[threading.Thread] = []
        self._accepting = threading.Thread(target=self._accept, name="gaitwatch-link", daemon=True)
        self._accepting.start()

    @property
    def is_in_use(self) -> bool:
        return any(thread.is_alive() for thread in self._serving)

    def _accept(self) -> None:
        while not self._closing.is_set():
            try:
                connection = self._listener.accept()
            except OSError:  # Such as too many open files, which may pass.
                self._closing.wait(LOOK_UP_S)
                continue
            thread = threading.Thread(
                target=self._serve, args=[connection], name="gaitwatch-desk", daemon=True
            )
            thread.start()
            self._serving = [other for other in (*self._serving, thread) if other.is_alive()]

    def _serve(self, connection: Connection) -> None:
        gone_or_garbled = (OSError, EOFError, ValueError, TypeError, AuthenticationError)
        with connection, closing(self._new_desk()) as desk, suppress(*gone_or_garbled):
            if self._key:
                deliver_challenge(connection, self._key)
                answer_challenge(connection, self._key)
            while not self._closing.is_set():
                if connection.poll(LOOK_UP_S):
                    send(connection, _reply(desk, *receive(connection)))

    def close(self) -> None:
        self._closing.set()
        with suppress(OSError):
            Client(self._listener.address).close()  # Nothing else ends a wait for a connection.
        self._accepting.join(CLOSING_S)
        for thread in self._serving:
            thread.join(CLOSING_S)
