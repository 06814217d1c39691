"""Options that several commands share, and opening what they describe."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from gaitwatch.cli.terminal import tell
from gaitwatch.sources.source import checked_aspect, checked_rate, checked_turn
from gaitwatch.support import paths
from gaitwatch.support.errors import GaitwatchError, SetupError, UsageError

if TYPE_CHECKING:
    from gaitwatch.gallery.gallery import Gallery
    from gaitwatch.site.recogniser import Recogniser
    from gaitwatch.site.settings import Settings


SegmenterName = Literal["yolo", "motion"]
DeviceName = Literal["auto", "cpu", "cuda", "tensorrt"]
Json = Annotated[bool, Option("--json", help="Print JSON lines.")]
Headless = Annotated[bool, Option("--headless", help="Open no window.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask.")]
Segmenter = Annotated[
    SegmenterName | None,
    Option(
        help="What makes silhouettes. Motion needs no weights, but a fixed camera. [default: yolo]"
    ),
]
Device = Annotated[DeviceName | None, Option(help="Where the networks run. [default: auto]")]
Yolo = Annotated[
    str | None,
    Option(
        metavar="FILE",
        help="YOLO segmentation weights (.pt), or a bundle from `export`. Also GAITWATCH_YOLO.",
    ),
]
Scene = Annotated[
    str, Option(metavar="NAME", help="The camera or scene where the clips were filmed.")
]


def _checked(check: Callable[[Any], object]) -> Callable[[Any], object]:
    return lambda value: None if value is None else check(value)


Fps = Annotated[
    float | None,
    Option(
        metavar="N",
        help="The frame rate of a source that has no clock, such as a folder or raw H.264.",
        callback=_checked(checked_rate),
    ),
]
Rotate = Annotated[
    int | None,
    Option(
        metavar="90|180|270",
        help="Turn the picture clockwise, in degrees.",
        callback=_checked(checked_turn),
    ),
]
Aspect = Annotated[
    str | None,
    Option(
        metavar="W:H",
        help="The true shape of the whole upright picture, such as 16:9.",
        callback=_checked(checked_aspect),
    ),
]


def _refuse(arguments: list[str] | None) -> None:
    if arguments:
        raise UsageError('Give a camera as --camera "ADDRESS", in quotes.')


# The parser would repeat a stray argument, which may be an address or a piece of its password.
Unexpected = Annotated[list[str] | None, Argument(hidden=True, metavar="", callback=_refuse)]


def prepared_bundle(named: str | None) -> Path:
    """The YOLO bundle, made on first use. That runs apart, so that torch's memory is given back."""
    from gaitwatch.segmenting.weights import bundle_path, exported_bundle, weights_path

    weights = weights_path(named)
    if not (weights.exists() and bundle_path(weights).exists()):
        if not find_spec("ultralytics"):
            raise SetupError(
                'There are no exported YOLO weights. Run pip install ".[export]", '
                "name a bundle from "
                "`gaitwatch export` with --yolo, or use --segmenter motion."
            )
        tell("Preparing the YOLO weights. This happens once, and takes under a minute.")
        chosen = [f"--yolo={weights.absolute()}"] if named else []
        done = subprocess.run(
            [sys.executable, "-m", "gaitwatch", "export", *chosen],
            cwd=paths.cache(
                "yolo"
            ),  # `-m` imports from the working folder, which could hold anything.
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if done.returncode:
            raise SetupError(
                done.stderr.strip().rpartition("\n")[2] or "Exporting YOLO was stopped."
            )
    return exported_bundle(named)


def overridden(
    settings: "Settings",
    segmenter: SegmenterName | None,
    device: DeviceName | None,
    yolo: str | None,
) -> "Settings":
    chosen = {
        "segmenter": segmenter,
        "device": device,
        "yolo": yolo or os.environ.get("GAITWATCH_YOLO"),
    }
    return settings.model_copy(update={k: v for k, v in chosen.items() if v})


def open_recogniser(
    segmenter: SegmenterName | None = None,
    device: DeviceName | None = None,
    yolo: str | None = None,
) -> "Recogniser":
    from gaitwatch.site.recogniser import Recogniser
    from gaitwatch.site.settings import load_settings

    settings = overridden(load_settings(paths.home()), segmenter, device, yolo)
    return Recogniser(None, settings, prepared_bundle)


@contextmanager
def open_gallery() -> Iterator["Gallery"]:
    from gaitwatch.gallery.gallery import Gallery

    with closing(Gallery()) as gallery:
        yield gallery


def refuse_existing(path: Path) -> None:
    if path.is_file() or (path.is_dir() and any(path.iterdir())):
        raise GaitwatchError(f"{path} exists already. Choose another name.")
