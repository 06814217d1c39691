"""Finding the YOLO bundle: named by the user, cached, or still to be made."""

import hashlib
import os
from pathlib import Path

from gaitwatch.segmenting.yolo import BUNDLE_FORMAT
from gaitwatch.support import paths
from gaitwatch.support.errors import SetupError

DEFAULT_WEIGHTS = "yolov8n-seg.pt"


def weights_path(named: str | None) -> Path:
    """The file that the user named, or where the default weights are kept once fetched."""
    if not (named := named or os.environ.get("GAITWATCH_YOLO")):
        return paths.cache("yolo") / DEFAULT_WEIGHTS
    path = Path(named).expanduser()
    if not path.is_file():
        raise SetupError(
            f"{path}: no such YOLO weights. Check --yolo and GAITWATCH_YOLO, "
            "or use --segmenter motion."
        )
    return path


def bundle_path(weights: Path) -> Path:
    """Where the bundle of these weights is, or would be, cached."""
    if weights.suffix.lower() != ".pt":
        return weights
    digest = hashlib.sha256(weights.read_bytes()).hexdigest()[:16]
    return paths.cache("yolo") / f"{digest}-{BUNDLE_FORMAT}.zip"


def exported_bundle(named: str | None) -> Path:
    """The bundle, which must exist already."""
    weights = weights_path(named)
    if not (weights.exists() and (bundle := bundle_path(weights)).exists()):
        raise SetupError(
            "The YOLO weights have not been exported. Run `gaitwatch export` once, name a bundle "
            "with --yolo, or use --segmenter motion."
        )
    return bundle
