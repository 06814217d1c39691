"""`train`, `evaluate`, `export`, `synthesize` and `pack`."""

import json as jsonlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from gaitwatch.cli import options
from gaitwatch.cli.terminal import say, say_json, say_table, tell, watched
from gaitwatch.support.errors import GaitwatchError, UsageError
from gaitwatch.support.text import counted

if TYPE_CHECKING:
    from training.datasets.reading import Source
    from training.recipe import Recipe

ReadLayout = Literal["packed", "folders", "casia-a", "casia-b", "casia-c", "ou-mvlp", "opengait"]
WriteLayout = Literal["packed", "folders", "videos", "casia-b", "ou-mvlp"]
Layout = Annotated[
    ReadLayout | None,
    Option(help="How the dataset is laid out. [default: packed, or the recipe's]"),
]
Device = Annotated[Literal["auto", "cpu", "cuda"], Option(help="Where PyTorch runs.")]


@contextmanager
def _source(path: Path, layout: str) -> Iterator["Source"]:
    """A dataset, whose unusable parts are reported once it has been read."""
    from training.datasets.reading import Source

    with ExitStack() as stack:
        may_hold_videos = layout == "folders"
        recogniser = stack.enter_context(options.open_recogniser()) if may_hold_videos else None
        source = Source(path, layout, recogniser)
        yield source
    skipped = ", ".join(f"{what}: {count:,}" for what, count in source.skipped.items() if count)
    tell(
        f"{path}: {counted(len(source.people), 'person', 'people')}, "
        f"{counted(len(source.labels), 'walk')}. {skipped.capitalize()}"
    )


def _pack(path: Path, layout: str, out: Path) -> None:
    from gaitwatch.gallery.packed import write_packed

    with _source(path, layout) as source:
        write_packed(
            out,
            watched("Reading walks")(source.walks(source.people), len(source.labels)),
            source.skipped,
        )


def pack(
    data: Path,
    out: Path,
    layout: Annotated[ReadLayout, Option(help="How the dataset is laid out.")],
) -> None:
    """Align a raw dataset once, for many runs to share."""
    options.refuse_existing(out)
    _pack(data, layout, out)
    say(f"Wrote {out}.")


def _packed_data(recipe: "Recipe", out: Path) -> Path:
    """The recipe's walks in packed form, which a run keeps in its folder if they were not
    already.
    """
    from gaitwatch.gallery.packed import INDEX

    data, folder = recipe.data, out / "data"
    if data.path and (data.path / INDEX).exists():
        return data.path
    stamp, wanted = out / "data.json", data.model_dump_json(include={"path", "layout", "synthetic"})
    if (folder / INDEX).exists():
        if stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
            return folder
        raise GaitwatchError(f"{out} holds a run on other data. Choose another --out.")
    if not (data.path or data.synthetic):
        raise UsageError("This recipe needs a dataset. Give --data DIR.")
    out.mkdir(parents=True, exist_ok=True)
    stamp.write_text(wanted, encoding="utf-8")
    if data.path:
        _pack(data.path, data.layout, folder)
    elif data.synthetic:
        from training.synthetic.writing import synthesize as write

        write(folder, "packed", data.synthetic, watched("Making walkers"))
    return folder


def train(
    recipe: Annotated[
        str,
        Argument(help="A TOML file, or a built-in name such as default or two-path-casia-b-lt."),
    ],
    data: Annotated[
        Path | None, Option(metavar="DIR", help="The dataset. [default: the recipe's]")
    ] = None,
    layout: Layout = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run's folder. [default: runs/RECIPE]")
    ] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change a recipe key. Repeatable."),
    ] = None,
    device: Device = "auto",
    devices: Annotated[int, Option(min=1, help="GPUs, or CPU processes, on each machine.")] = 1,
    nodes: Annotated[int, Option(min=1, help="Machines.")] = 1,
) -> None:
    """Train a network and export it. The same command resumes an interrupted run."""
    from training.recipe import load_recipe

    plan = load_recipe(recipe, [*(changes or []), *([f"data.layout={layout}"] if layout else [])])
    plan.data.path = data or plan.data.path
    out = out or Path("runs") / Path(recipe).stem

    from exporters.gait import CALIBRATION_WALKS, export_gait
    from gaitwatch.gallery.packed import TRAINED_ON, Packed
    from training.datasets.reading import split_people
    from training.pace import Pace
    from training.train import train as fit

    packed = Packed(_packed_data(plan, out))
    people, _ = split_people({label.person for label in packed.labels}, plan.data.split)
    pace = Pace()
    if fit(plan, packed, people, out, device, devices, nodes, (pace,)):
        if pace.frames_a_second:
            tell(f"Trained at {pace.frames_a_second:,.0f} frames a second.")
        spread = range(0, len(packed), max(len(packed) // CALIBRATION_WALKS, 1))
        error = export_gait(out / "model", [packed.walk(i) for i in spread[:CALIBRATION_WALKS]])
        (out / "model" / TRAINED_ON).write_text(jsonlib.dumps(sorted(people)), encoding="utf-8")
        say(f"Wrote {out / 'model'}. Its ONNX files differ from PyTorch by at most {error:.1e}.")


def _show(record: dict[str, Any]) -> None:
    def cell(value: float | None) -> str:
        return "" if value is None else f"{value:.1f}"

    kinds = record["probes"]
    views = next(iter(kinds.values()))["views"]
    if len(views) > 1:
        say("Rank-1 (%) for each probe view, identical views left out")
        rows = [
            (kind, *map(cell, k["rank_1_by_probe_view"]), cell(k["rank_1"]))
            for kind, k in kinds.items()
        ]
        say_table(("Probe", *(f"{view:g}°" for view in views), "Mean"), rows)
        say("")
    keys = ("rank_1", "rank_5", "rank_1_unmated_as_misses", "miss_rate")
    header = (
        "Probe",
        "Rank-1",
        "Rank-5",
        "Rank-1, unmated as misses",
        f"Misses at {record['false_alarm_rate']:g}% false alarms",
    )
    say_table(header, [(kind, *(cell(k[key]) for key in keys)) for kind, k in kinds.items()])
    if record["view_accuracy"] is not None:
        say(f"View accuracy: {cell(record['view_accuracy'])}%")


def evaluate(
    data: Annotated[Path, Argument(help="The dataset.")],
    model: Annotated[
        Path | None, Option(metavar="DIR", help="A model folder. [default: the shipped model]")
    ] = None,
    layout: Layout = None,
    split: Annotated[
        str | None,
        Option(help="all, site, st, mt, lt, ou-mvlp or a partition file. [default: the model's]"),
    ] = None,
    false_alarms: Annotated[
        float, Option(min=0, max=100, help="The rate, in percent, at which misses are counted.")
    ] = 1.0,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write results.json and plots here.")
    ] = None,
    json: options.Json = False,
    device: Device = "auto",
) -> None:
    """Score a model by the papers' protocols."""
    from gaitwatch.embedding.model import DEFAULT_MODEL
    from gaitwatch.gallery.packed import INDEX
    from training.datasets.reading import split_people
    from training.evaluation.evaluate import evaluate as measure
    from training.networks.network import load_network, torch_device

    network, recipe = load_network(model or DEFAULT_MODEL)
    kind = layout or ("packed" if (data / INDEX).exists() else recipe.data.layout)
    with _source(data, kind) as source:
        own_kind = kind in ("packed", "opengait", recipe.data.layout)
        _, people = split_people(source.people, split or (recipe.data.split if own_kind else "all"))
        walks = watched("Embedding walks")(source.walks(people), source.count(people))
        evaluation = measure(network, recipe.data.fps, walks, torch_device(device))
    record = evaluation.record(false_alarms / 100) | {"skipped": source.skipped}
    if out:
        from training.evaluation.plots import save_plots

        out.mkdir(parents=True, exist_ok=True)
        (out / "results.json").write_text(jsonlib.dumps(record, indent=1), encoding="utf-8")
        save_plots(evaluation.scores, out)
    (say_json if json else _show)(record)


def export(
    model: Annotated[
        Path | None, Argument(help="A gait model's folder. Without it, YOLO is exported.")
    ] = None,
    check: Annotated[
        list[str] | None,
        Option(
            metavar="CLIP",
            help="A walk to compare ONNX and PyTorch on. Repeatable. [default: a demo video]",
        ),
    ] = None,
    yolo: options.Yolo = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also copy the YOLO bundle here, for a machine without torch."),
    ] = None,
) -> None:
    """Export YOLO as one portable bundle, or a gait network as ONNX."""
    from gaitwatch.support import paths
    from gaitwatch.support.files import replacing

    if model:
        from exporters.gait import export_gait

        clips = check or [str(paths.ASSETS / "demo" / "walker-a-1.mp4")]
        with options.open_recogniser(None if check else "motion", None, yolo) as recogniser:
            walks = [walk.silhouettes for clip in clips for walk in recogniser.walks_in(clip).walks]
        say(
            f"Wrote {model}. Its ONNX files differ from PyTorch by at most "
            f"{export_gait(model, walks):.1e}."
        )
        return

    from gaitwatch.segmenting.weights import bundle_path, weights_path
    from gaitwatch.site.settings import load_settings

    weights = weights_path(options.overridden(load_settings(paths.home()), None, None, yolo).yolo)
    if not (weights.exists() and bundle_path(weights).exists()):
        from exporters.yolo import download_weights, export_yolo

        if not weights.exists():
            download_weights(weights)
        export_yolo(weights, bundle_path(weights))
    if out:
        with replacing(out) as partial:
            partial.write_bytes(bundle_path(weights).read_bytes())
    say(f"Wrote {out or bundle_path(weights)}.")


def synthesize(
    out: Annotated[Path, Argument(help="The folder to write.")],
    people: Annotated[int, Option(min=2, max=99_999)] = 100,
    walks: Annotated[
        int,
        Option(min=2, max=1000, help="For each person. The two datasets' layouts fix their own."),
    ] = 12,
    frames: Annotated[
        int, Option(min=1, max=1000, help="In each walk. A video lasts one pass.")
    ] = 30,
    layout: WriteLayout = "packed",
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Make synthetic walkers: real motion driving a parametric body."""
    from training.recipe import Synthetic
    from training.synthetic.writing import synthesize as write

    options.refuse_existing(out)
    write(
        out,
        layout,
        Synthetic(people=people, walks=walks, frames=frames, seed=seed),
        watched("Making walkers"),
    )
    say(f"Wrote {counted(people, 'walker')} to {out}.")
