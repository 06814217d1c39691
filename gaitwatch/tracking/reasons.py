"""Why a person, or a clip, gave no walk."""

from collections import Counter
from enum import Enum

from gaitwatch.support.errors import GaitwatchError

USABLE = "usable walk"  # What became of a track that needs no Reason


class Reason(Enum):
    NOBODY = "nobody found", "Use video in which a person's whole body can be seen."
    TOO_SMALL = "too small", "The body must be at least 50 pixels tall: film closer or sharper."
    CUT_OFF = "cut off", "Head and feet must both be in the picture: move the camera back."
    OVERLAPPED = "overlapped", "Film the person walking apart from others."
    STANDING = "standing still", "The person must walk, in any direction."
    TOO_SHORT = "too short", "Film at least one second of walking, and better three."

    def __init__(self, label: str, remedy: str) -> None:
        self.label, self.remedy = label, remedy


def no_walk(source: str, reasons: Counter[Reason], note: str = "") -> GaitwatchError:
    reason = reasons.most_common(1)[0][0] if reasons else Reason.NOBODY
    return GaitwatchError(
        f"{source}: no usable walk: {reason.label}. {reason.remedy} {note}".strip()
    )
