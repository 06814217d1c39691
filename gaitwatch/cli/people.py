"""`people`."""

import sys
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gaitwatch.cli import options
from gaitwatch.cli.terminal import say, say_json, say_table, tell
from gaitwatch.support import paths
from gaitwatch.support.errors import UsageError
from gaitwatch.support.text import clean_name, printable

app = typer.Typer(no_args_is_help=True, help="List, rename, export and forget enrolled people.")
NOBODY = "Nobody is enrolled. See `gaitwatch enroll --help`."


def confirm(question: str, yes: bool) -> None:
    if not yes and not sys.stdin.isatty():
        raise UsageError(f"{question} Add --yes to go ahead.")
    if not yes:
        typer.confirm(printable(question), abort=True, err=True)


@app.command("list")
def list_people(json: options.Json = False) -> None:
    """Show everyone who is enrolled."""

    from gaitwatch.gallery.people import People
    from gaitwatch.gallery.store import FILE_NAME, Store

    with closing(Store(paths.home() / FILE_NAME)) as store:  # The whole gallery would load NumPy.
        people = People(store).all()
    if json:
        for person in people:
            say_json(person.record())
    elif people:
        rows = (
            (
                p.name,
                p.walks,
                f"{p.expires or ''}{' (expired)' * p.expired}",
                p.consent or "(no note)",
            )
            for p in people
        )
        say_table(("Name", "Walks", "Expires", "Consent"), rows)
    else:
        tell(NOBODY)


@app.command()
def readiness(json: options.Json = False) -> None:
    """Show what each person still lacks, and which cameras have filmed them in which direction."""
    from gaitwatch.site.readiness import report

    with options.open_gallery() as gallery:
        records = [report(one, gallery.walks.of(one.id)) for one in gallery.people.all()]
    if not records:
        tell(NOBODY)
    for record in records:
        if json:
            say_json(record)
            continue
        say(f"{record['name']}: {'; '.join(record['needs']) or 'ready'}.")
        for camera, counts in record["cameras"].items():
            say(f"  {camera}: {', '.join(f'{count} {way}' for way, count in counts.items())}")


@app.command()
def rename(old: str, new: str) -> None:
    """Change a person's name."""
    with options.open_gallery() as gallery:
        gallery.people.rename(old, new)
    say(f"Renamed to {clean_name(new)}.")


@app.command()
def consent(
    name: str,
    note: Annotated[str | None, Option(help="How and when they agreed.")] = None,
    expires: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], help="The last day to recognise them.")
    ] = None,
    never_expires: Annotated[
        bool, Option("--never-expires", help="Remove the expiry date.")
    ] = False,
    pictures: Annotated[
        bool | None, Option(help="Whether they agree to a small picture with each stored walk.")
    ] = None,
) -> None:
    """Change a person's consent note, expiry date or consent to pictures."""
    given: dict[str, object] = {"consent": note, "pictures": pictures}
    changes = {key: value for key, value in given.items() if value is not None}
    if expires or never_expires:
        changes["expires"] = expires.date() if expires else None
    if (expires and never_expires) or not changes:
        raise UsageError("Give --note, --pictures, or one of --expires and --never-expires.")
    with options.open_gallery() as gallery:
        gallery.people.edit(name, **changes)
    say("Saved.")


@app.command()
def export(name: str, out: Annotated[Path, Argument(help="The ZIP file to write.")]) -> None:
    """Write everything that is held on a person."""
    from gaitwatch.gallery.exports import export_person

    out = out / "person.zip" if out.is_dir() else out
    options.refuse_existing(out)
    with options.open_gallery() as gallery:
        export_person(gallery, name, out)
    say(f"Wrote {out}.")


@app.command()
def forget(name: str, yes: options.Yes = False) -> None:
    """Erase a person, their walks and their sightings for good."""
    from gaitwatch.site import forgetting

    with options.open_gallery() as gallery:
        confirm(gallery.forgetting_question(name), yes)
        say(f"Forgot {gallery.people.get(name).name}. {forgetting.forget(gallery, name)}")
