"""`review` and `cameras learn`."""

import sys
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from gaitwatch.cli import options
from gaitwatch.cli.terminal import say, say_json, say_table, tell
from gaitwatch.support import paths
from gaitwatch.support.errors import GaitwatchError, UsageError
from gaitwatch.support.text import iso_time, local_time, name_key, printable

if TYPE_CHECKING:
    from gaitwatch.gallery.gallery import Gallery
    from gaitwatch.live.link import Link

app = typer.Typer(no_args_is_help=True, help="Say who walked, so that each camera learns them.")
GroupId = Annotated[int, Argument(metavar="ID", help="A group's id, from `review list`.")]
SHOWN_CANDIDATES = 3


def _link() -> "closing[Link]":
    from gaitwatch.live.link import Link

    return closing(Link(paths.home()))


def _walks_of(group: dict[str, Any]) -> list[int]:
    return [walk["id"] for walk in group["walks"]]


def _record(group: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": group["id"],
        "walks": len(group["walks"]),
        "camera": group["camera"],
        "candidates": [
            {"person": one["name"], "score": round(one["score"], 3)} for one in group["candidates"]
        ],
        "status": group["status"],
        "time": iso_time(group["walks"][-1]["time"]),
        "sightings": _walks_of(group),
    }


def _row(group: dict[str, Any]) -> tuple[object, ...]:
    best = group["candidates"][:SHOWN_CANDIDATES]
    candidates = ", ".join(f"{one['name']} {one['score']:.2f}" for one in best)
    last_seen = local_time(group["walks"][-1]["time"])
    return group["id"], len(group["walks"]), group["camera"], last_seen, group["status"], candidates


@app.command("list")
def list_groups(json: options.Json = False) -> None:
    """Show the groups of walks that the running service holds, most in need of an answer first."""
    with _link() as link:
        groups = link.call("groups")
    if json:
        for group in groups:
            say_json(_record(group))
    elif groups:
        header = ("Id", "Walks", "Camera", "Last seen", "Status", "Candidates")
        say_table(header, map(_row, groups))
    else:
        tell("Nothing is waiting. To hold all of a camera's walks: gaitwatch cameras learn NAME")


def _warn_of_lookalikes(others: list[str], name: str) -> None:
    doubt = f"This looks more like {' or '.join(others)} than {name}."
    if sys.stdin.isatty():
        typer.confirm(printable(f"{doubt} Confirm it all the same?"), abort=True, err=True)
    else:
        tell(f"{doubt} If that is right, run `gaitwatch review undo`.")


@app.command()
def confirm(
    number: GroupId,
    name: Annotated[
        str | None, Argument(help="An enrolled person. [default: the best candidate]")
    ] = None,
) -> None:
    """Say whose walks these are. They join that person's, and the log is corrected."""
    with _link() as link:
        group = link.call("group", number)
        if name is None and not group["candidates"]:
            raise UsageError("This group has no candidate. Give the name of an enrolled person.")
        name = group["candidates"][0]["name"] if name is None else name
        if others := link.call("lookalikes", _walks_of(group), name):
            _warn_of_lookalikes(others, name)
        say(link.call("confirm", _walks_of(group), name)["text"])


@app.command()
def reject(number: GroupId) -> None:
    """Say that these are the walks of nobody enrolled."""
    with _link() as link:
        say(link.call("reject", _walks_of(link.call("group", number)))["text"])


@app.command()
def undo() -> None:
    """Take back the last answer."""
    with _link() as link:
        say(link.call("undo"))


def _known_camera(gallery: "Gallery", name: str) -> str:
    """A camera that is saved, watched or in the log, as it is spelt there."""
    from gaitwatch.live.link import NoServiceError
    from gaitwatch.site.settings import load_settings

    known = [camera.name for camera in load_settings(gallery.home).cameras]
    try:
        with _link() as link:
            known += [camera["name"] for camera in link.call("status")["cameras"]]
    except NoServiceError:
        pass
    known += gallery.sightings.cameras()
    for camera in known:
        if name_key(camera) == name_key(name):
            return camera
    listed = f" There are: {', '.join(dict.fromkeys(known))}." if known else " Add one first."
    raise GaitwatchError(f"No camera has that name.{listed}")


def learn(
    name: Annotated[str, Argument(help="The camera.")],
    days: Annotated[
        float | None, Option(metavar="N", help="For how long, up to 7. [default: 2]")
    ] = None,
    stop: Annotated[bool, Option("--stop", help="End it now.")] = False,
) -> None:
    """Hold every walk before a camera in memory for a day, so that each can be reviewed."""
    from gaitwatch.gallery.learning import USUAL_DAYS

    if stop and days is not None:
        raise UsageError("Give --days or --stop, not both.")
    with options.open_gallery() as gallery:
        camera = _known_camera(gallery, name)
        if stop:
            was_learning = gallery.learning.stop(camera)
            return say(f"{camera} {'has stopped' if was_learning else 'was not'} learning.")
        until = gallery.learning.start(camera, USUAL_DAYS if days is None else days)
    say(f"{camera} is learning until {local_time(until)}.")
    tell("Its walks, strangers' too, stay in memory for a day. See `gaitwatch review list`.")
