"""`gallery`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gaitwatch.cli import options
from gaitwatch.cli.people import confirm
from gaitwatch.cli.terminal import say, say_json, say_table, tell
from gaitwatch.support import paths
from gaitwatch.support.signals import uninterrupted
from gaitwatch.support.text import counted

app = typer.Typer(
    no_args_is_help=True, help="Back up, restore, export, tidy and audit the gallery."
)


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
