"""`calibrate` and `retrain`: fitting the product to one site."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gaitwatch.cli import options
from gaitwatch.cli.clips import read_clips
from gaitwatch.cli.terminal import progress_bar, say, say_json
from gaitwatch.sources.source import Source
from gaitwatch.support.errors import UsageError
from gaitwatch.support.text import clean_name, counted

if TYPE_CHECKING:
    from gaitwatch.site.recogniser import Recogniser

MOST_RATE = 0.1


def _teach_scene(recogniser: "Recogniser", scene: str, clips: list[Source]) -> bool:
    """True if every clip could be used."""
    from gaitwatch.embedding.embedding import VIEW_GROUPS

    with closing(read_clips(recogniser, clips)) as reading:
        found = list(reading)
    walks = [walk for clip in found if clip for walk in clip.walks if not walk.fault]
    offsets = recogniser.scene_learner.teach(scene, walks, recogniser.matcher)
    say(f"Learnt the scene {scene} from {counted(len(walks), 'walk')}.")
    for offset in offsets:
        say(
            f"{VIEW_GROUPS[offset.view].capitalize()} view: {offset.people} people or more. "
            f"Its offset is {offset.shared} of the walk of someone who was left out."
        )
    return all(found)


def _rate(text: str) -> float:
    try:
        rate = float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        rate = 0
    if not 0 < rate <= MOST_RATE:
        raise UsageError(f"--false-alarms {text} is no rate up to 10%. Write it as 1% or 0.01.")
    return rate


def calibrate(
    clips: Annotated[
        list[str] | None,
        Argument(
            metavar="[CLIP]...", help="With --scene: unlabelled walks of at least five people."
        ),
    ] = None,
    scene: Annotated[
        str | None, Option(metavar="NAME", help="Teach this scene from the clips.")
    ] = None,
    false_alarms: Annotated[
        str,
        Option(metavar="RATE", help="The share of strangers' walks that may be named: 1% or 0.01."),
    ] = "1%",
    json: options.Json = False,
    fps: options.Fps = None,
    segmenter: options.Segmenter = None,
    device: options.Device = None,
    yolo: options.Yolo = None,
) -> None:
    """Check the threshold against your own gallery, or teach a scene from clips."""
    from gaitwatch.site import calibration

    if (scene is None) != (not clips):
        raise UsageError("--scene NAME and CLIP... go together.")
    rate = _rate(false_alarms)
    with options.open_recogniser(segmenter, device, yolo) as recogniser:
        if scene is not None and clips:
            sources = [Source(clip, fps=fps) for clip in clips]
            raise typer.Exit(0 if _teach_scene(recogniser, clean_name(scene), sources) else 1)
        with progress_bar("Testing the gallery") as progress:
            outcome = calibration.calibrate(recogniser, rate, progress)
    say_json(outcome.record()) if json else say(outcome.summary)


def retrain(
    rollback: Annotated[bool, Option("--rollback", help="Go back to the model before.")] = False,
    reset: Annotated[
        bool, Option("--reset", help="Erase every retrained model, and use the shipped one.")
    ] = False,
    use: Annotated[
        Path | None, Option(metavar="DIR", help="Try a model that was trained elsewhere.")
    ] = None,
    json: options.Json = False,
    device: options.Device = None,
) -> None:
    """Improve the model from the gallery's walks. It switches only if the new one is better."""
    from gaitwatch.site import retraining

    if rollback + reset + bool(use) > 1:
        raise UsageError("Give only one of --rollback, --reset and --use.")
    with options.open_recogniser(device=device) as recogniser:
        if rollback or reset:
            models = recogniser.gallery.models
            models.pop(everything=reset)
            recogniser.refresh()
            say(f"Back to the {'earlier' if models.generation else 'shipped'} model.")
            return
        with progress_bar("Retraining") as progress:
            if use:
                outcome = retraining.adopt(recogniser, use, progress)
            else:
                outcome = retraining.retrain(recogniser, progress)
    say_json(outcome.record()) if json else say(outcome.summary)
