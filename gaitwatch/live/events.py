"""What a running camera reports."""

from dataclasses import dataclass
from typing import Any

from gaitwatch.matching.verdict import Result
from gaitwatch.support.text import iso_time


@dataclass(frozen=True)
class Event:
    """A result as `run` reports it."""

    result: Result
    camera: str
    time: float
    sighting: int | None  # None if the gallery could not be written

    def record(self) -> dict[str, Any]:
        where = {"camera": self.camera, "time": iso_time(self.time), "sighting": self.sighting}
        return self.result.record() | where
