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
    from gaitwatch.walks.outcomes import stored_advice

    if context.invoked_subcommand:
        return
    with options.open_gallery() as gallery:
        report = gallery.sightings.track_outcomes()
    if not report:
        tell("No camera has followed anyone yet.")
    remedies = {reason.label: reason.remedy for reason in Reason}
    for camera, counts in report.items():
        advice = stored_advice(counts)
        tracks = counts.total()
        usable = counts.pop(USABLE, 0)
        if json:
            totals = {"tracks": tracks, "usable": usable, "unusable": counts}
            say_json({"camera": camera} | totals | {"advice": advice or None})
            continue
        say(f"{camera}: {usable} of {counted(tracks, 'track')} gave a usable walk.")
        if advice:
            say(f"  {advice}")
        for reason, count in counts.most_common():
            say(f"  {count} {reason}. {'' if reason in advice else remedies[reason]}".rstrip())
