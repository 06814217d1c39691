"""Sightings as JSON objects and CSV rows."""

import csv
from collections.abc import Iterable
from dataclasses import fields
from typing import Any, TextIO

from gaitwatch.gallery.sightings import Sighting
from gaitwatch.support.text import iso_time, spreadsheet_text


def sighting_record(sighting: Sighting) -> dict[str, Any]:
    return vars(sighting) | {"time": iso_time(sighting.time)}


def write_csv(sightings: Iterable[Sighting], file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(field.name for field in fields(Sighting))
    for sighting in sightings:
        values = sighting_record(sighting).values()
        writer.writerow(spreadsheet_text(v) if isinstance(v, str) else v for v in values)
