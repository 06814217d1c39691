"""Why a person, a clip or a camera gave no usable walk."""

from collections import Counter
from enum import Enum

from gaitwatch.support.errors import GaitwatchError

USABLE = "usable walk"  # What became of a track that needs no Reason
_TURN = "Turn it {0}° further clockwise: --rotate {0}, or a saved camera's rotate key."
_SHAPE = "give its true shape, such as --aspect 16:9, or a saved camera's aspect key"


class Reason(Enum):
    NOBODY = (
        "nobody found",
        "Use video in which a person's whole body can be seen. If it is not upright, use --rotate.",
    )
    TOO_SMALL = "too small", "The body must be at least 50 pixels tall: film closer or sharper."
    CUT_OFF = "cut off", "Head and feet must both be in the picture: move the camera back."
    OVERLAPPED = "overlapped", "Film the person walking apart from others."
    STANDING = "standing still", "The person must walk, in any direction."
    TOO_SHORT = "too short", "Film at least one second of walking, and better three."
    NOT_WALKING = (
        "not walking",
        "The person must walk from one place to another, as they usually do.",
    )
    FEW_FRAMES = (
        "too few frames a second",
        "Use 10 frames a second or more. If the camera gives that, this computer is overloaded.",
    )
    UPSIDE_DOWN = "upside down", f"The picture is upside down. {_TURN.format(180)}"
    LYING_LEFT = "sideways, head to the left", f"The picture is on its side. {_TURN.format(90)}"
    LYING_RIGHT = "sideways, head to the right", f"The picture is on its side. {_TURN.format(270)}"
    TOO_THIN = "too thin", f"The picture may be squeezed: {_SHAPE}."
    TOO_WIDE = (
        "too wide",
        f"The picture may be stretched: {_SHAPE}. If it is not, mount the camera lower.",
    )
    TOO_STEEP = (
        "seen too steeply",
        f"Mount the camera lower or further away. If the picture is stretched, {_SHAPE}.",
    )

    def __init__(self, label: str, remedy: str) -> None:
        self.label = label
        self.remedy = remedy


# In a turned picture the segmenter finds people only in glimpses, so other reasons follow from it.
TURNED = (Reason.UPSIDE_DOWN, Reason.LYING_LEFT, Reason.LYING_RIGHT)


def main_reason(reasons: Counter[Reason]) -> Reason:
    ranked = [reason for reason, _ in reasons.most_common()]
    turned = [reason for reason in ranked if reason in TURNED]
    return [*turned, *ranked, Reason.NOBODY][0]


def no_walk(source: str, reasons: Counter[Reason], note: str = "") -> GaitwatchError:
    reason = main_reason(reasons)
    return GaitwatchError(
        f"{source}: no usable walk: {reason.label}. {reason.remedy} {note}".strip()
    )
