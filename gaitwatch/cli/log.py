"""`sightings`, `visits` and `alerts`."""

import io
import itertools
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Option

from gaitwatch.cli import options
from gaitwatch.cli.terminal import say_json, say_table, tell
from gaitwatch.support.errors import UsageError
from gaitwatch.support.text import local_time

if TYPE_CHECKING:
    from gaitwatch.gallery.gallery import Gallery
    from gaitwatch.gallery.sightings import Filter
    from gaitwatch.outputs.records import Recorded

UNIT_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
DAYS_AGO = {"today": 0, "yesterday": 1}
Since = Annotated[
    str | None, Option(metavar="WHEN", help="Such as 2h, 7d, today or 2027-01-31T08:00.")
]
Until = Annotated[
    str | None, Option(metavar="WHEN", help="Only before this. A date means the start of that day.")
]
OnlyPerson = Annotated[str | None, Option(metavar="NAME", help="Only this person's.")]
OnlyCamera = Annotated[str | None, Option(metavar="NAME", help="Only this camera's.")]
Csv = Annotated[bool, Option("--csv", help="Print CSV.")]
Entry = TypeVar("Entry", bound="Recorded")


def moment(when: str, option: str = "--since") -> float:
    """Seconds since 1970 for an age such as 2h, a day's name, or an ISO date or time."""
    text = when.strip().lower()
    if age := re.fullmatch(
        r"(\d{1,9}(?:\.\d+)?) ?(s|m|h|d|w)(?:ec|econd|in|inute|our|ay|eek)?s?(?: ago)?", text
    ):
        return time.time() - float(age[1]) * UNIT_S[age[2]]
    if text in DAYS_AGO:
        text = str(date.today() - timedelta(DAYS_AGO[text]))
    try:
        return datetime.fromisoformat(text.upper().replace("Z", "+00:00")).timestamp()
    except (ValueError, OverflowError):
        raise UsageError(
            f"{option} {when} is unclear. Write 2h, 7d, today, 2027-01-31 or 2027-01-31T08:00."
        ) from None


def _filter(
    gallery: "Gallery", since: str | None, until: str | None, person: str | None, camera: str | None
) -> "Filter":
    from gaitwatch.gallery.sightings import Filter

    return Filter(
        since=moment(since) if since else None,
        until=moment(until, "--until") if until else None,
        person=person and gallery.people.get(person).id,
        camera=camera,
    )


def _print(
    kind: type[Entry],
    entries: Iterator[Entry],
    header: Sequence[str],
    row: Callable[[Entry], Sequence[object]],
    csv: bool,
    json: bool,
) -> None:
    from gaitwatch.outputs.records import write_csv

    if csv and json:
        raise UsageError("Give --csv or --json, not both.")
    if csv:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        write_csv(kind, entries, sys.stdout)
    elif json:
        for entry in entries:
            say_json(entry.record())
    elif first := next(entries, None):
        say_table(header, map(row, itertools.chain([first], entries)))
    else:
        tell(f"No {kind.__name__.lower()}s.")


def sightings(
    since: Since = None,
    until: Until = None,
    person: OnlyPerson = None,
    camera: OnlyCamera = None,
    csv: Csv = False,
    json: options.Json = False,
) -> None:
    """List every walk that was seen, newest first."""
    from gaitwatch.gallery.sightings import Sighting

    def row(one: Sighting) -> Sequence[object]:
        return (
            one.id,
            local_time(one.time),
            one.camera,
            one.person or "",
            one.score or "",
            one.status,
        )

    with options.open_gallery() as gallery:
        found = gallery.sightings.all(_filter(gallery, since, until, person, camera))
        _print(
            Sighting, found, ("Id", "Time", "Camera", "Person", "Score", "Status"), row, csv, json
        )


def visits(
    since: Since = None,
    until: Until = None,
    person: OnlyPerson = None,
    camera: OnlyCamera = None,
    csv: Csv = False,
    json: options.Json = False,
) -> None:
    """List who came and when, newest first. Half an hour unseen ends a visit."""
    from gaitwatch.site.visits import Visit, visits_in

    def row(one: Visit) -> Sequence[object]:
        first, last = local_time(one.first), local_time(one.last)
        return one.person, first, last, one.sightings, ", ".join(one.cameras)

    with options.open_gallery() as gallery:
        found = visits_in(gallery, _filter(gallery, since, until, person, camera))
        _print(
            Visit, found, ("Person", "First seen", "Last seen", "Walks", "Cameras"), row, csv, json
        )


def alerts(csv: Csv = False, json: options.Json = False) -> None:
    """List the latest alerts, newest first."""
    from gaitwatch.gallery.alerts import Alert

    def row(one: Alert) -> Sequence[object]:
        return local_time(one.time), one.text

    with options.open_gallery() as gallery:
        _print(Alert, iter(gallery.alerts.latest()), ("Time", "Alert"), row, csv, json)
