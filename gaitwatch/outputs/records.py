"""Sightings, visits and alerts as CSV rows."""

import csv
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any, ClassVar, Protocol, TextIO

from gaitwatch.support.files import replacing
from gaitwatch.support.text import spreadsheet_text


class Recorded(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def record(self) -> dict[str, Any]: ...


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = ", ".join(value)
    return spreadsheet_text(value) if isinstance(value, str) else value


def write_csv(kind: type[Recorded], entries: Iterable[Recorded], file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(field.name for field in fields(kind))
    writer.writerows(map(_cell, entry.record().values()) for entry in entries)


def save_csv(kind: type[Recorded], entries: Iterable[Recorded], path: Path) -> None:
    """With a byte-order mark, which is how a spreadsheet knows that the names are UTF-8."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        write_csv(kind, entries, file)
