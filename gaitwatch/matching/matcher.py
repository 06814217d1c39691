"""Comparing walks with everyone who is enrolled.

Two questions are kept apart. Who comes first is decided by all that the site has taught. Whether
they are named is decided by the bound alone, so a lesson that is wrong can only withhold a name.
"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gaitwatch.embedding.embedding import Embedding, view_groups
from gaitwatch.embedding.model import GaitModel
from gaitwatch.gallery.embeddings import Enrolled
from gaitwatch.gallery.learnt import SceneMeans
from gaitwatch.matching.bound import INTERIM_SHARE, LIKELY_REACH, bound, score_at
from gaitwatch.matching.metric import (
    LEAST_CROWD,
    Metric,
    Variation,
    fit_variation,
    metric_against,
    scatter,
)
from gaitwatch.matching.space import Measured, Space
from gaitwatch.matching.verdict import LIKELY, NAMED, STRANGER, UNCLEAR, Candidate, Verdict
from gaitwatch.support.arrays import Array

CANDIDATES = 5
SHORTLIST = 8  # People, picked by their nearest walk, whose walks are then blended
MOST_AT_ONCE = 100  # Walks in one comparison, which bounds its memory
LEAST_MARGIN = 1.15  # Anyone else must be this much further away, or it could be either.
LEAST_NAMED_FRAMES = 9  # A shorter walk gets candidates, and never a name.
QUICK_FIT = (2, 20, 16)  # Least walks, most people, most walks each: it is made on every change.
# Typical distances. People's walks in one scene scatter less, and a fit to them ranks coats worse.
MIXED_SCATTER = 0.25
TOO_SHORT = "too short"


@dataclass(frozen=True)
class Probes:
    """Several walks' embeddings, as columns."""

    vectors: Array
    spreads: Array
    frames: Array

    @staticmethod
    def of(walks: Sequence[Embedding]) -> "Probes":
        vectors = np.array([walk.vector for walk in walks])
        spreads = np.array([walk.spread for walk in walks])
        return Probes(vectors, spreads, np.array([walk.frames for walk in walks]))


@dataclass(frozen=True)
class Comparison:
    """Each of some walks, with the people whom it resembles most."""

    people: Array  # (walks, shortlist): indices, best first. Those who are hidden come last.
    bounds: Array  # How many bounds away each of them is. Infinite for one who is hidden.
    contested: Array  # For each walk: somebody else is about as near as the first.
    short: Array

    def named(self, reach: float, final: Array | bool = True) -> Array:
        """`final` marks the walks that have ended."""
        is_near = self.bounds[:, 0] <= reach * np.where(final, 1, INTERIM_SHARE)
        return is_near & ~self.contested & ~self.short

    def likely(self, reach: float) -> Array:
        """Likely, or named."""
        return (self.bounds[:, 0] <= max(reach, LIKELY_REACH)) & ~self.short


def _crowd_means(enrolled: Enrolled) -> list[Array]:
    """The mean embedding in each scene and view in which several people were enrolled."""
    scenes = np.unique(enrolled.scenes.astype(str), return_inverse=True)[1]
    places = np.stack([scenes, view_groups(enrolled.views)], axis=1)
    groups = np.unique(places, axis=0, return_inverse=True)[1].ravel()
    members = (groups == group for group in range(groups.max() + 1))
    crowds = (rows for rows in members if len(set(enrolled.owners[rows])) >= LEAST_CROWD)
    return [(rows / rows.sum()).astype("f4") @ enrolled.vectors for rows in crowds]


@dataclass(frozen=True)
class Learnt:
    """What a site has learnt under one network."""

    scenes: SceneMeans = field(default_factory=dict)
    variation: Variation | None = None  # From `retrain`
    reach: float = 1.0  # How many bounds away a person may be named
    scale: float = 1.0  # Another network's distances are multiplied by this, to suit the bound.


def _metric(enrolled: Enrolled, learnt: Learnt, typical: float) -> Metric:
    """Once a site has several scenes or views, its gallery teaches it without being asked."""
    taught = [mean for mean, people in learnt.scenes.values() if people >= LEAST_CROWD]
    offsets = taught + _crowd_means(enrolled)
    if len(offsets) < 2:  # Taking away one scene's offset, and no other's, does harm.
        offsets = []
    if learnt.variation is not None:
        return metric_against(learnt.variation, offsets)
    walks = enrolled.sample(*QUICK_FIT)
    if not offsets and scatter(walks.vectors, walks.owners) < MIXED_SCATTER * typical:
        return enrolled.vectors[:0]
    return metric_against(fit_variation(walks.vectors, walks.owners), offsets)


class Matcher:
    """The gallery at one moment. It never changes, so threads can share it."""

    def __init__(self, model: GaitModel, enrolled: Enrolled, learnt: Learnt | None = None) -> None:
        self.model = model
        self.enrolled = enrolled
        self.learnt = learnt = learnt or Learnt()
        self._typical = model.thresholds["typical"]
        self._unit = self._typical / learnt.scale
        if enrolled.people:
            self._naming = Space(enrolled, self._unit)
            self._ranking = Space(enrolled, self._typical, _metric(enrolled, learnt, self._typical))

    def changed(self, enrolled: Enrolled | None = None, **lessons: Any) -> "Matcher":
        return Matcher(self.model, enrolled or self.enrolled, replace(self.learnt, **lessons))

    def reaching(self, reach: float) -> "Matcher":
        """The same with another reach, for which nothing need be fitted again."""
        matcher = copy.copy(self)
        matcher.learnt = replace(self.learnt, reach=reach)
        return matcher

    def untaught(self) -> "Matcher":
        """With nothing fitted to the people in it, who would flatter a test."""
        return self.changed(variation=self.enrolled.vectors[:0])

    def knows(self, scene: str) -> bool:
        return any(name == scene for name, _ in self.learnt.scenes)

    @staticmethod
    def _blended(space: Space, measured: Measured, people: Array) -> tuple[Array, Array]:
        """The distances to the people of a (walks, shortlist) table, and their spreads."""
        distances, spreads = np.full(people.shape, np.inf), np.zeros(people.shape)
        present = np.isfinite(np.take_along_axis(measured.to_people, people, axis=1))
        for person in np.unique(people):
            rows, columns = np.nonzero((people == person) & present)
            distances[rows, columns], spreads[rows, columns] = space.blended(measured, rows, person)
        return distances, spreads

    def _ranked(self, vectors: Array, plain: Array, hidden: Array | None) -> Array:
        measured = self._ranking.measure(vectors, plain, hidden)
        count = min(SHORTLIST, len(self.enrolled.people))
        shortlist = np.argpartition(measured.to_people, count - 1, axis=1)[:, :count]
        distances, _ = self._blended(self._ranking, measured, shortlist)
        return np.take_along_axis(shortlist, distances.argsort(axis=1), axis=1)

    def compare(self, walks: Probes, hidden: Array | None = None) -> Comparison:
        """`hidden` marks, for each walk, enrolled ones to leave out. Someone must be enrolled."""
        vectors = walks.vectors
        plain = vectors @ self.enrolled.vectors.T
        people = self._ranked(vectors, plain, hidden)

        measured = self._naming.measure(vectors, plain, hidden)
        distances, their_spreads = self._blended(self._naming, measured, people)
        others = measured.to_people.copy()
        np.put_along_axis(others, people, distances, axis=1)
        np.put_along_axis(others, people[:, :1], np.inf, axis=1)

        spreads = walks.spreads / self._typical
        limit = bound(spreads, their_spreads[:, 0] / self._typical, others)
        return Comparison(
            people=people,
            bounds=distances / (limit[:, None] + 1e-9),
            contested=others.min(axis=1) <= LEAST_MARGIN * distances[:, 0] + 1e-6,
            short=walks.frames < LEAST_NAMED_FRAMES,
        )

    def _candidates(self, people: Array, bounds: Array) -> list[Candidate]:
        scores = np.minimum.accumulate(score_at(bounds))  # None beats one before it.
        best = [self.enrolled.people[person] for person in people[:CANDIDATES]]
        ranked = zip(best, scores.tolist(), strict=False)
        return [Candidate(person, name, score) for (person, name), score in ranked]

    def _verdicts(self, walks: Probes, final: bool) -> Iterator[Verdict]:
        if not self.enrolled.people:
            for is_short in walks.frames < LEAST_NAMED_FRAMES:
                yield Verdict(UNCLEAR, [], TOO_SHORT) if is_short else Verdict(STRANGER, [])
            return
        compared = self.compare(walks)
        named, likely = compared.named(self.learnt.reach, final), compared.likely(self.learnt.reach)
        for row, candidates in enumerate(map(self._candidates, compared.people, compared.bounds)):
            if compared.short[row]:
                yield Verdict(UNCLEAR, candidates, TOO_SHORT)
            elif named[row]:
                yield Verdict(NAMED, candidates)
            else:
                yield Verdict(LIKELY if likely[row] else STRANGER, candidates)

    def match(self, walk: Embedding, final: bool = True) -> Verdict:
        return next(self._verdicts(Probes.of([walk]), final))

    def match_all(self, walks: Sequence[Embedding]) -> Iterator[Verdict]:
        """Of walks that wait. Together, they read the gallery far less often.

        Each change of the gallery is one more chance of a false match, so no verdict is final.
        """
        for start in range(0, len(walks), MOST_AT_ONCE):
            yield from self._verdicts(Probes.of(walks[start : start + MOST_AT_ONCE]), final=False)

    def bounds_apart(self, one: Embedding, other: Embedding) -> float:
        """How many bounds two walks lie apart, with no regard to the gallery."""
        spreads = np.array([[one.spread], [other.spread]]) / self._typical
        limit = bound(spreads[0], spreads[1], np.zeros((1, 0)))
        return float((1 - one.vector @ other.vector) / self._unit / (limit[0] + 1e-9))

    def same_person(self, one: Embedding, other: Embedding) -> bool:
        """Two people's walks pass this less than once in a hundred, even before one camera."""
        return self.bounds_apart(one, other) <= 1
