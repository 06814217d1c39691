"""What is said of a walk."""

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Any, Final, Literal

from gaitwatch.walks.walk import Walk

Status = Literal["named", "likely", "stranger", "unclear"]
NAMED: Final = "named"  # A stranger gets this on at most 1% of walks,
LIKELY: Final = "likely"  # and this on at most 10%. It is worth an operator's look.
STRANGER: Final = "stranger"  # A good walk that resembles nobody
UNCLEAR: Final = "unclear"  # Too poor a walk to say


@dataclass(frozen=True)
class Candidate:
    id: str
    name: str
    score: float  # From 0 to 1. A name needs it to reach the threshold.


@dataclass(frozen=True)
class Verdict:
    status: Status
    candidates: list[Candidate]  # The best five, best first
    cause: str = ""  # Why it is unclear

    @property
    def named(self) -> Candidate | None:
        return self.candidates[0] if self.status == NAMED else None

    def among(self, people: Container[str]) -> "Verdict":
        """With no trace of anyone but the people with these ids."""
        kept = [candidate for candidate in self.candidates if candidate.id in people]
        lost_its_best = self.status in (NAMED, LIKELY) and kept[:1] != self.candidates[:1]
        return Verdict(STRANGER, kept) if lost_its_best else replace(self, candidates=kept)


@dataclass(frozen=True)
class Result:
    """A verdict on one walk of one source."""

    source: str
    walk: Walk
    start_s: float
    end_s: float  # When the verdict was given. A walk in progress goes on after it.
    verdict: Verdict
    final: bool

    @staticmethod
    def of(source: str, walk: Walk, verdict: Verdict, final: bool = True) -> "Result":
        return Result(source, walk, walk.start, walk.end, verdict, final)

    @property
    def person(self) -> str | None:
        return self.verdict.named.name if self.verdict.named else None

    @property
    def status(self) -> Status:
        return self.verdict.status

    def record(self) -> dict[str, Any]:
        candidates = self.verdict.candidates
        return {
            "source": self.source,
            "track": self.walk.track,
            "start_s": round(self.start_s, 2),
            "end_s": round(self.end_s, 2),
            "final": self.final,
            "status": self.status,
            "cause": self.verdict.cause or None,
            "person": self.person,
            "candidates": [{"person": c.name, "score": round(c.score, 3)} for c in candidates],
        }
