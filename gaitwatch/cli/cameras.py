"""`cameras`."""

import typer

from gaitwatch.cli import options
from gaitwatch.cli.terminal import say, say_json, tell
from gaitwatch.support.text import counted

app = typer.Typer()


@app.callback(invoke_without_command=True)
def cameras(context: typer.Context, json: options.Json = False) -> None:
    """For each camera: how many tracks gave a usable walk, and why the others did not."""
    from gaitwatch.tracking.reasons import USABLE, Reason

    if context.invoked_subcommand:
        return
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
