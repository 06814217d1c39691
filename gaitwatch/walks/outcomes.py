"""What became of a source's tracks, and what that says of the source."""

from collections import Counter, deque
from collections.abc import Mapping

from gaitwatch.tracking.reasons import USABLE, Reason, main_reason

FEW_WALKERS = 3  # So many must fail in one way before the camera is blamed.
MOST_USABLE = 0.3  # Of its tracks. With more that gave a walk it works, at least for near people.
RECENT_TRACKS = 12  # Advice follows these, so that it goes once the camera is put right.
# Any camera sees people who stand, pass each other or show for a moment.
NOT_THE_CAMERAS = (Reason.STANDING, Reason.NOT_WALKING, Reason.OVERLAPPED, Reason.TOO_SHORT)
ODDITIES = (Reason.TOO_SMALL, Reason.TOO_THIN, Reason.TOO_WIDE, Reason.TOO_STEEP)


def advice(outcomes: Mapping[Reason | None, int]) -> str:
    """Why a camera cannot work, if its tracks show that. None counts those that gave a walk."""
    repeated = {reason: n for reason, n in outcomes.items() if reason and n >= FEW_WALKERS}
    faults = Counter({r: n for r, n in repeated.items() if r not in NOT_THE_CAMERAS})
    reason, usable = main_reason(faults), outcomes.get(None, 0)
    if not faults or usable > MOST_USABLE * (usable + faults[reason]):
        return ""
    return f"This camera cannot work for most who pass: {reason.label}. {reason.remedy}"


def stored_advice(counts: Mapping[str, int]) -> str:
    """The same, from the labels under which the gallery counts tracks."""
    reasons: dict[Reason | None, int] = {reason: counts.get(reason.label, 0) for reason in Reason}
    return advice(reasons | {None: counts.get(USABLE, 0)})


class Outcomes:
    def __init__(self) -> None:
        self.counts: Counter[Reason | None] = Counter()  # Whoever stores these may clear them.
        self.advice = ""
        self._recent: deque[Reason | None] = deque(maxlen=RECENT_TRACKS)
        self._oddity: Reason | None = None  # What the latest walkers in a row had in common,
        self._in_a_row = 0  # how many they are,
        self._held = 0  # and how many of them are not counted yet

    def _count(self, outcome: Reason | None, tracks: int) -> None:
        self.counts.update([outcome] * tracks)
        self._recent.extend([outcome] * tracks)
        self.advice = advice(Counter(self._recent))

    def _note_figure(self, oddity: Reason | None) -> None:
        """An odd figure counts against the camera only once a few in a row have been as odd."""
        if oddity is not self._oddity:
            self.settle()
            self._oddity, self._in_a_row = oddity, 0
        self._in_a_row += 1

    def _blame_if_due(self) -> None:
        if self._oddity is None or self._in_a_row >= FEW_WALKERS:
            self._count(self._oddity, self._held)
            self._held = 0

    def failed(self, reason: Reason) -> None:
        if reason in ODDITIES:
            self._note_figure(reason)
            self._blame_if_due()
        self._count(reason, 1)

    def walked(self, oddity: Reason | None) -> None:
        self._note_figure(oddity)
        self._held += 1
        self._blame_if_due()

    def settle(self) -> None:
        """Those who were held back had their own build."""
        self._count(None, self._held)
        self._held = 0
