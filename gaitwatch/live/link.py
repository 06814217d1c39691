"""The link to a home's service. A message is JSON, followed by the pictures that it holds."""

import json
import threading
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection
from pathlib import Path
from typing import Any

from gaitwatch.live.address import address_of, key_of
from gaitwatch.support.errors import GaitwatchError, UsageError

ANSWER_WAIT_S = 120.0  # An answer may wait for a large gallery's file to be rebuilt.
MOST_BYTES = 128 * 2**20  # Of one part of a message
_BYTES = {"$bytes": True}  # Stands for the next part


class NoServiceError(GaitwatchError):
    def __init__(self) -> None:
        super().__init__(
            "Gaitwatch is not running, and walks wait for review only in its memory. "
            "Start it with `gaitwatch run`."
        )


def send(connection: Connection, message: object) -> None:
    parts: list[bytes] = []

    def plain(value: object) -> object:
        if isinstance(value, bytes):
            parts.append(value)
            return _BYTES
        return vars(value)  # A dataclass, or a camera

    connection.send_bytes(json.dumps(message, default=plain).encode())
    for part in parts:
        connection.send_bytes(part)


def receive(connection: Connection) -> Any:
    def whole(value: dict[str, Any]) -> object:
        return connection.recv_bytes(MOST_BYTES) if value == _BYTES else value

    return json.loads(connection.recv_bytes(MOST_BYTES), object_hook=whole)


class Link:
    """One connection, which threads may share. `gaitwatch.live.desk` has the requests."""

    def __init__(self, home: Path) -> None:
        self._lock = threading.Lock()
        try:
            with address_of(home) as address:
                self._connection: Connection = Client(address, authkey=key_of(home))
        except PermissionError:
            raise GaitwatchError(f"The service of {home} is another user's.") from None
        except (OSError, EOFError, AuthenticationError):
            raise NoServiceError from None

    def call(self, request: str, *arguments: object) -> Any:
        with self._lock:
            try:
                send(self._connection, [request, *arguments])
                if not self._connection.poll(ANSWER_WAIT_S):
                    raise TimeoutError
                reply = receive(self._connection)
            except (OSError, EOFError):
                self._connection.close()
                raise NoServiceError from None
        if "error" in reply:
            raise (UsageError if reply["usage"] else GaitwatchError)(reply["error"])
        return reply["result"]

    def close(self) -> None:
        self._connection.close()
