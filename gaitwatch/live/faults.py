"""Faults that must not stop recognition: a full disk, a busy gallery, a listener that raises."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gaitwatch.support.errors import explain

log = logging.getLogger("gaitwatch")
REPEAT_AFTER_S = 600.0


class Faults:
    def __init__(self) -> None:
        self._told_at: dict[str, float] = {}

    @property
    def recent(self) -> list[str]:
        now = time.monotonic()
        return [text for text, at in self._told_at.copy().items() if now - at < REPEAT_AFTER_S]

    def forget_recent(self) -> None:
        """A message may hold a name."""
        self._told_at = {}

    def warn(self, message: str) -> None:
        """Log a warning, unless it was given lately."""
        now = time.monotonic()
        lately = {m: at for m, at in self._told_at.copy().items() if now - at < REPEAT_AFTER_S}
        self._told_at = {message: now} | lately
        if message not in lately:
            log.warning(message)

    @contextmanager
    def survived(self) -> Iterator[None]:
        """Whatever goes wrong inside is reported, and the caller goes on."""
        try:
            yield
        except Exception as error:
            log.debug("Survived a fault", exc_info=True)
            self.warn(explain(error))
