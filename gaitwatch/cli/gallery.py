"""`sightings`, `cameras` and `gallery`."""

import io
import re
import sys
import time
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gaitwatch.cli import options
from gaitwatch.cli.people import confirm
from gaitwatch.cli.terminal import say, say_json, say_table, tell
from gaitwatch.support import paths
from gaitwatch.support.errors import GaitwatchError, UsageError
from gaitwatch.support.text import counted

app = typer.Typer(no_args_is_help=True, help="Back up, restore, export and audit the gallery.")
UNIT_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
DAYS_AGO = {"today": 0, "yesterday": 1}


def moment(when: str) -> float:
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
            f"--since {when} is unclear. Write 2h, 7d, today, 2027-01-31 or 2027-01-31T08:00."
        ) from None


def sightings(
    since: Annotated[
        str | None, Option(metavar="WHEN", help="Such as 2h, 7d, today or 2027-01-31T08:00.")
    ] = None,
    person: Annotated[str | None, Option(metavar="NAME", help="Only this person's.")] = None,
    camera: Annotated[str | None, Option(metavar="NAME", help="Only this camera's.")] = None,
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    json: options.Json = False,
) -> None:
    """List who was seen, newest first."""
    from gaitwatch.gallery.sightings import Filter
    from gaitwatch.outputs.records import sighting_record, write_csv
    from gaitwatch.support.text import local_time

    if csv and json:
        raise UsageError("Give --csv or --json, not both.")
    start = moment(since) if since else None
    with options.open_gallery() as gallery:
        found = gallery.sightings.all(
            Filter(person and gallery.people.get(person).id, camera=camera, since=start)
        )
        if csv:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8")
            write_csv(found, sys.stdout)
        elif json:
            for sighting in found:
                say_json(sighting_record(sighting))
        elif rows := [
            (s.id, local_time(s.time), s.camera, s.person or "", s.score or "", s.status)
            for s in found
        ]:
            say_table(("Id", "Time", "Camera", "Person", "Score", "Status"), rows)
        else:
            tell("No sightings.")


def cameras(json: options.Json = False) -> None:
    """For each camera: how many tracks gave a usable walk, and why the others did not."""
    from gaitwatch.tracking.follower import USABLE, Reason

    with options.open_gallery() as gallery:
        report = gallery.sightings.track_outcomes()
    if not report:
        tell("No camera has followed anyone yet.")
    remedies = {reason.label: reason.remedy for reason in Reason}
    for camera, counts in report.items():
        tracks, usable = counts.total(), counts.pop(USABLE, 0)
        if json:
            say_json({"camera": camera, "tracks": tracks, "usable": usable, "unusable": counts})
            continue
        say(f"{camera}: {usable} of {counted(tracks, 'track')} gave a usable walk.")
        for reason, count in counts.most_common():
            say(f"  {count} {reason}. {remedies[reason]}")


@app.command()
def backup(out: Annotated[Path, Argument(help="The file to write.")]) -> None:
    """Copy the gallery, safely even while it is in use."""
    from gaitwatch.gallery import store

    options.refuse_existing(out)
    with options.open_gallery() as gallery:
        store.backup(gallery.store, out)
    say(f"Wrote {out}. It holds biometric data: keep it safe.")


@app.command()
def restore(backup: Path, yes: options.Yes = False) -> None:
    """Replace the gallery with a backup."""
    from gaitwatch.gallery import store

    confirm(
        "Replace the gallery? Later enrolments are lost, and people forgotten since come back.", yes
    )
    aside = store.restore(backup, paths.home() / store.FILE_NAME)
    say(
        "Restored."
        + (f" The unreadable gallery is kept as {aside}: delete it when sure." if aside else "")
    )


@app.command()
def dataset(out: Annotated[Path, Argument(help="The folder to write.")]) -> None:
    """Export every walk as a packed dataset, under opaque ids, with the model to fine-tune."""
    from gaitwatch.embedding.model import model_in, write_model
    from gaitwatch.gallery.exports import labelled_walks
    from gaitwatch.gallery.packed import write_packed

    options.refuse_existing(out)
    with options.open_gallery() as gallery:
        if not gallery.people.count():
            raise GaitwatchError("Nobody is enrolled, so there is nothing to export.")
        write_packed(out, labelled_walks(gallery))
        write_model(model_in(gallery.models.current()), out / "model")
    say(f"Wrote {out}. It holds biometric data: keep it safe.")


@app.command()
def audit(json: options.Json = False) -> None:
    """Show the audit log, in which people appear only as opaque ids."""
    from gaitwatch.support.text import iso_time

    with options.open_gallery() as gallery:
        entries = gallery.store.rows("SELECT time, action, subject, detail FROM audit ORDER BY id")
    columns, rows = (
        ("time", "action", "subject", "detail"),
        [(iso_time(t), *rest) for t, *rest in entries],
    )
    if json:
        for row in rows:
            say_json(dict(zip(columns, row, strict=True)))
    else:
        say_table([column.capitalize() for column in columns], rows)
