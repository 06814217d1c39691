"""When one source's walks are judged, and the rule that one person is in one place at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gaitwatch.embedding.model import PIECE
from gaitwatch.matching.matcher import LEAST_NAMED_FRAMES, Matcher
from gaitwatch.matching.verdict import LIKELY, NAMED, STRANGER, UNCLEAR, Result, Verdict
from gaitwatch.walks.walk import MOST_S, Walk

SETTLED_FRAMES = 24  # A longer walk's embedding changes little, so it is judged less often.
JUDGE_EVERY, SETTLED_JUDGE_EVERY = PIECE, 3 * PIECE  # Frames
LONG_FRAMES, LONG_JUDGE_EVERY = 60, 10 * PIECE  # The same again, since long walks cost the most.


def is_due(frames: int, judged_at: int) -> bool:
    """Whether a walk in progress has grown enough since its last verdict for another."""
    if not judged_at:
        return frames >= LEAST_NAMED_FRAMES
    if judged_at >= LONG_FRAMES:
        return frames >= judged_at + LONG_JUDGE_EVERY
    wait = JUDGE_EVERY if judged_at < SETTLED_FRAMES else SETTLED_JUDGE_EVERY
    return frames >= judged_at + wait


@dataclass(frozen=True)
class Judged:
    """The latest verdict on a walk in progress."""

    verdict: Verdict
    frames: int
    view: float | None
    matcher: Matcher

    @property
    def person(self) -> str | None:
        return self.verdict.named.id if self.verdict.named else None


class Naming:
    def __init__(self, source: str) -> None:
        self.judged: dict[Walk, Judged] = {}
        self._source = source
        self._left_at: dict[str, float] = {}  # When each person's last named walk ended

    def _is_elsewhere(self, person: str, walk: Walk) -> bool:
        """Of two walks at one time, the first to be named keeps the name."""
        walking = (judged.person for other, judged in self.judged.items() if other is not walk)
        return person in walking or self._left_at.get(person, -MOST_S) > walk.start

    def _verdict(self, walk: Walk, matcher: Matcher, final: bool) -> Verdict:
        verdict = matcher.match(walk.embedding(matcher.model), final)
        if flaw := walk.flaw:
            return replace(verdict, status=UNCLEAR, cause=flaw)
        if verdict.named and self._is_elsewhere(verdict.named.id, walk):
            return replace(verdict, status=LIKELY)
        return verdict

    def final(self, walk: Walk, matcher: Matcher) -> Result:
        verdict = self._verdict(walk, matcher, final=True)
        shown = self.judged.pop(walk, None)
        walk.close()
        if person := verdict.named.id if verdict.named else shown and shown.person:
            self._left_at[person] = walk.end
        return Result.of(self._source, walk, verdict)

    def _interim(self, walk: Walk, matcher: Matcher) -> Result | None:
        """A result only where a name is given, changes or is withdrawn."""
        before = self.judged.get(walk)
        outdated = before is not None and before.matcher is not matcher
        if not outdated and not is_due(len(walk.frames), before.frames if before else 0):
            return None
        shown = before.person if before else None
        rough = walk.rough_embedding(matcher.model)
        verdict = matcher.match(rough)
        if verdict.status != STRANGER:  # A stranger under the widest bound is one under any.
            verdict = self._verdict(walk, matcher, final=False)
        if verdict.status == LIKELY and verdict.candidates[0].id == shown:
            verdict = replace(verdict, status=NAMED)  # A name that is shown does not flicker.
        self.judged[walk] = judged = Judged(verdict, len(walk.frames), rough.view, matcher)
        if judged.person == shown:
            return None
        return Result.of(self._source, walk, verdict, final=False)

    def step(self, ended: Sequence[Walk], going: Sequence[Walk], matcher: Matcher) -> list[Result]:
        results = [self.final(walk, matcher) for walk in ended]
        interim = (self._interim(walk, matcher) for walk in going if walk.is_long_enough)
        return results + [result for result in interim if result]

    def break_off(self) -> None:
        """Time may start again, as it does after a seek."""
        self._left_at.clear()
