"""Sightings as CSV rows."""

import csv
from collections.abc import Iterable
from dataclasses import fields
from typing import TextIO

from gaitwatch.gallery.sightings import Sighting
from gaitwatch.support.text import spreadsheet_text


def write_csv(sightings: Iterable[Sighting], file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(field.name for field in fields(Sighting))
    for sighting in sightings:
        values = sighting.record().values()
        writer.writerow(spreadsheet_text(v) if isinstance(v, str) else v for v in values)
