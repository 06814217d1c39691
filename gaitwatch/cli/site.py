"""`calibrate` and `retrain`: fitting the product to one site."""

import json as jsonlib
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gaitwatch.cli import options
from gaitwatch.cli.clips import read_clips
from gaitwatch.cli.terminal import progress_bar, say, say_json, say_table, tell
from gaitwatch.sources.source import Source
from gaitwatch.support.errors import UsageError
from gaitwatch.support.text import clean_name, counted

if TYPE_CHECKING:
    from gaitwatch.site.recogniser import Recogniser
    from gaitwatch.site.retraining import FineTuner


def _teach_scene(recogniser: "Recogniser", scene: str, clips: list[str], fps: float | None) -> bool:
    with closing(read_clips(recogniser, [Source(clip, fps=fps) for clip in clips])) as reading:
        found = list(reading)
    walks = [walk for clip in found if clip for walk in clip.walks]
    recogniser.scene_learner.teach(scene, walks, recogniser.matcher)
    say(f"Learnt the scene {scene} from {counted(len(walks), 'walk')}.")
    return all(found)


def _rate(text: str) -> float:
    try:
        rate = float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        rate = 0
    if not 0 < rate < 0.5:
        raise UsageError(f"--false-alarms {text} is no rate under 50%. Write it as 1% or 0.01.")
    return rate


def _set_threshold(recogniser: "Recogniser", rate: float, json: bool) -> None:
    from gaitwatch.matching.calibration import self_test

    matcher, store = recogniser.matcher, recogniser.gallery.store
    with progress_bar("Testing the gallery") as progress:
        trials = self_test(matcher, progress)
    thresholds = {"before": matcher.tuning.threshold, "now": trials.threshold(rate)}
    with store.writing():
        saved = jsonlib.loads(store.meta("threshold") or "{}")
        saved[matcher.tuning.key(matcher.model.hash)] = thresholds["now"]
        store.insert("meta", key="threshold", value=jsonlib.dumps(saved))
        store.audit("calibrate", matcher.model.hash, f"threshold {thresholds['now']:.4f}")
        store.changed()
    figures = {
        k: {"threshold": t, "false_alarms": trials.false_alarms(t), "misses": trials.misses(t)}
        for k, t in thresholds.items()
    }
    if json:
        say_json(figures | {"walks": len(trials.strangers), "people": trials.people})
    else:
        rows = [
            (
                k,
                *(
                    "unknown" if v is None else f"{v:.3f}" if n == "threshold" else f"{v:.1%}"
                    for n, v in f.items()
                ),
            )
            for k, f in figures.items()
        ]
        say_table(("", "Threshold", "Strangers named", "Enrolled walks missed"), rows)
    if rate * len(trials.strangers) < 3:
        tell(
            f"With {len(trials.strangers)} walks this is a rough estimate. "
            f"{round(3 / rate):,} would make it firm."
        )
    if recogniser.settings.threshold:
        tell("The settings file has a threshold of its own, which wins. Remove it to use this one.")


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
    """Set the threshold from your own gallery, or teach a scene from clips."""
    if (scene is None) != (not clips):
        raise UsageError("--scene NAME and CLIP... go together.")
    rate = _rate(false_alarms)
    with options.open_recogniser(segmenter, device, yolo) as recogniser:
        if scene is not None and clips:
            raise typer.Exit(0 if _teach_scene(recogniser, clean_name(scene), clips, fps) else 1)
        _set_threshold(recogniser, rate, json)


def _fine_tuner(recogniser: "Recogniser") -> "FineTuner | None":
    from gaitwatch.embedding.model import WEIGHTS

    if not find_spec("lightning") or WEIGHTS not in recogniser.model.files:
        tell('Only the closed-form step is tried. Fine-tuning needs pip install ".[train]".')
        return None
    from exporters.fine_tuning import fine_tuned
    from gaitwatch.gallery.exports import labelled_walks

    device = "cpu" if recogniser.settings.device == "cpu" else "auto"
    return lambda files, people: fine_tuned(
        files, labelled_walks(recogniser.gallery, people), device
    )


def retrain(
    fine_tune: Annotated[
        bool, Option(help="Also try fine-tuning the network, where the train extra is installed.")
    ] = True,
    rollback: Annotated[bool, Option("--rollback", help="Go back to the model before.")] = False,
    reset: Annotated[
        bool, Option("--reset", help="Erase every retrained model, and use the shipped one.")
    ] = False,
    use: Annotated[
        Path | None, Option(metavar="DIR", help="Switch to a model that was trained elsewhere.")
    ] = None,
    json: options.Json = False,
    device: options.Device = None,
) -> None:
    """Improve the model from the gallery's walks. It switches only if the new one is better."""
    from gaitwatch.embedding.model import GaitModel, read_model
    from gaitwatch.site import retraining

    if rollback + reset + bool(use) > 1:
        raise UsageError("Give only one of --rollback, --reset and --use.")
    with options.open_recogniser(device=device) as recogniser:
        if rollback or reset:
            recogniser.gallery.models.pop(everything=reset)
            recogniser.refresh()
            return say(
                "Back to the earlier model."
                if recogniser.gallery.models.generation
                else "Back to the shipped model."
            )
        if use:
            with progress_bar("Embedding the gallery") as progress:
                retraining.switch(recogniser, GaitModel(read_model(use)), None, progress)
            return say(f"Switched to {use}. To go back: gaitwatch retrain --rollback")
        retraining.material(recogniser.matcher.enrolled)  # Refuse at once, before torch is loaded.
        outcome = retraining.retrain(
            recogniser, _fine_tuner(recogniser) if fine_tune else None, lambda _: None
        )
    if json:
        return say_json(vars(outcome))
    say(
        "Rank-1 on people not fitted to, "
        f"with one walk each enrolled ({outcome.people} people, {outcome.walks} walks)"
    )
    figures = {
        "before": outcome.before,
        "after, closed-form": outcome.closed_form,
        "after, fine-tuned": outcome.fine_tuned,
    }
    say_table(
        ("Model", "Rank-1"),
        [(name, f"{rate:.1%}") for name, rate in figures.items() if rate is not None],
    )
    if outcome.chosen:
        return say(
            f"Switched to the {outcome.chosen} model. To go back: gaitwatch retrain --rollback"
        )
    return say("Nothing is better than the model in use, so it stays.")
