"""`sightings` and `gallery`."""

import io
import itertools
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
from gaitwatch.support.errors import UsageError
from gaitwatch.support.signals import uninterrupted
from gaitwatch.support.text import counted

app = typer.Typer(
    no_args_is_help=True, help="Back up, restore, export, tidy and audit the gallery."
)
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
    from gaitwatch.outputs.records import write_csv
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
                say_json(sighting.record())
        elif first := next(found, None):
            rows = (
                (s.id, local_time(s.time), s.camera, s.person or "", s.score or "", s.status)
                for s in itertools.chain([first], found)
            )
            say_table(("Id", "Time", "Camera", "Person", "Score", "Status"), rows)
        else:
            tell("No sightings.")


@app.command()
def backup(out: Annotated[Path, Argument(help="The file to write.")]) -> None:
    """Copy the gallery, safely even while it is in use."""
    from gaitwatch.gallery import backups
    from gaitwatch.site.settings import chosen_retention

    options.refuse_existing(out)
    with options.open_gallery() as gallery:
        backups.backup(gallery.store, out, chosen_retention(gallery.home))
    say(f"Wrote {out}. It holds biometric data: keep it safe.")


def _say_restored(aside: Path | None) -> None:
    say("Restored: the backup has replaced the gallery.")
    if aside:
        say(f"The unreadable gallery is kept as {aside}: delete it when sure.")


@app.command()
def restore(backup: Path, yes: options.Yes = False) -> None:
    """Replace the gallery with a backup."""
    from gaitwatch.gallery import backups

    confirm(
        "Replace the gallery? Later enrolments are lost, and people forgotten since come back.", yes
    )
    backups.restore(backup, paths.home(), _say_restored, uninterrupted)


@app.command()
def dataset(out: Annotated[Path, Argument(help="The folder to write.")]) -> None:
    """Export every walk as a packed dataset, under opaque ids, with the model in use."""
    from gaitwatch.gallery.exports import export_dataset

    options.refuse_existing(out)
    with options.open_gallery() as gallery:
        export_dataset(gallery, out)
    say(f"Wrote {out}. It holds biometric data: keep it safe.")


@app.command()
def tidy(
    trust_clock: Annotated[
        bool, Option("--trust-clock", help="Today's date is right, however far it has jumped.")
    ] = False,
) -> None:
    """Erase the sightings that are past the retention period, as `run` does each hour."""
    from gaitwatch.site.settings import chosen_retention

    with options.open_gallery() as gallery:
        gallery.retention.choose(chosen_retention(gallery.home))
        tidied = gallery.retention.enforce(trust_clock)
    say(f"Erased {counted(tidied.erased, 'sighting')}.")
    if tidied.held_back:
        tell(tidied.held_back)


@app.command()
def audit(json: options.Json = False) -> None:
    """Show the audit log, in which people appear only as opaque ids."""
    with options.open_gallery() as gallery:
        entries = map(vars, gallery.audit())
        if json:
            for entry in entries:
                say_json(entry)
        else:
            say_table(("Time", "Action", "Subject", "Detail"), (list(e.values()) for e in entries))
