"""A threshold from the site's own gallery, by letting each enrolled walk play a stranger."""

import math
from dataclasses import dataclass

import numpy as np

from gaitwatch.embedding.embedding import Embedding
from gaitwatch.matching.matcher import LEAST_NAMED_FRAMES, Matcher
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.progress import Progress
from gaitwatch.support.text import counted

MOST_TRIALS = 3000
LEAST_PEOPLE = 5
LEAST_THRESHOLD = 0.5  # Below this, the best candidate hardly stands out from the rest.


@dataclass(frozen=True)
class Trials:
    strangers: Array  # Each walk's best score with its own person hidden, descending
    enrolled: Array  # Its own person's score with only itself hidden; 0 if somebody else was first
    people: int

    def supports(self, rate: float) -> bool:
        return self.people >= LEAST_PEOPLE and rate * (len(self.strangers) + 1) >= 1

    def threshold(self, rate: float) -> float:
        """The lowest at which a new stranger's walk is expected to be named at most at `rate`."""
        if not self.supports(rate):
            walks = len(self.strangers)
            least = (
                f" These support no less than {100 / (walks + 1):.2g}%."
                if self.people >= LEAST_PEOPLE
                else ""
            )
            raise GaitwatchError(
                f"Too few walks to support a false-alarm rate of {100 * rate:g}%: that needs "
                f"{math.ceil(1 / rate) - 1:,} walks of at least {LEAST_PEOPLE} people, "
                "and there are "
                f"{counted(walks, 'walk')} of {self.people}.{least} The threshold is unchanged."
            )
        passed = self.strangers[int(rate * (len(self.strangers) + 1)) - 1]
        return float(np.clip(passed + 1e-4, LEAST_THRESHOLD, 0.9999))

    def false_alarms(self, threshold: float) -> float:
        return float(np.mean(self.strangers >= threshold))

    def misses(self, threshold: float) -> float | None:
        """None where nobody has two walks."""
        return float(np.mean(self.enrolled < threshold)) if len(self.enrolled) else None


def self_test(matcher: Matcher, progress: Progress = lambda _: None) -> Trials:
    held, strangers, enrolled = matcher.enrolled, [], []
    rows = np.random.default_rng(0).permutation(len(held.walks))[:MOST_TRIALS]
    for done, row in enumerate(rows):
        progress(done / len(rows))
        probe = Embedding(held.vectors[row], held.views[row], LEAST_NAMED_FRAMES)
        own = held.owners == held.owners[row]
        strangers += [c.score for c in matcher.match(probe, held.scenes[row], own).candidates[:1]]
        if own.sum() > 1:
            best = matcher.match(probe, held.scenes[row], held.walks == held.walks[row]).candidates[
                0
            ]
            enrolled.append(best.score * (best.id == held.people[held.owners[row]][0]))
    return Trials(np.sort(strangers)[::-1], np.array(enrolled), len(held.people))
