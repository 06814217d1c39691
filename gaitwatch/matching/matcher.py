"""Comparing one walk with every enrolled walk."""

import numpy as np

from gaitwatch.embedding.embedding import VIEW_GROUPS, Embedding, view_group, view_groups
from gaitwatch.embedding.model import GaitModel
from gaitwatch.gallery.embeddings import Enrolled
from gaitwatch.gallery.learnt import SceneMeans
from gaitwatch.matching.scenes import LEAST_PEOPLE, scene_offsets
from gaitwatch.matching.tuning import Tuning, unit
from gaitwatch.matching.verdict import LIKELY, NAMED, STRANGER, UNCLEAR, Candidate, Status, Verdict
from gaitwatch.support.arrays import Array

CANDIDATES = 5
SHORTLIST = 12  # People, picked by their nearest walk, whose walks are then blended
BLEND = 0.07  # A walk this much less alike than a person's best counts 1/e as much.
CENTRED_SCALE = (
    1.0  # Typical distances. Removing a scene's mean stretches distances; this undoes it.
)
LEAST_MARGIN = 1.15  # The runner-up must be this much further away, or it could be either.
LEAST_NAMED_FRAMES = 9  # A shorter walk gets candidates, and never a name.


class Matcher:
    """The gallery at one moment. It never changes, so threads can share it."""

    def __init__(
        self, model: GaitModel, enrolled: Enrolled, means: SceneMeans, tuning: Tuning
    ) -> None:
        self.model, self.enrolled, self.tuning = model, enrolled, tuning
        self._starts = np.searchsorted(enrolled.owners, np.arange(len(enrolled.people) + 1))
        offsets = scene_offsets(means)
        unplaced = enrolled.scenes == ""
        if offsets and len(np.unique(enrolled.owners[unplaced])) >= LEAST_PEOPLE:
            # Walks enrolled without a scene are taken as one, with their own mean.
            mean = (unplaced / unplaced.sum()).astype("f4") @ enrolled.vectors
            offsets[""] = np.tile(mean, (len(VIEW_GROUPS), 1))
        self._scenes = {name: index for index, name in enumerate(offsets)}
        if not enrolled.people:
            return
        self._walks = tuning.whitened(enrolled.vectors)
        squares = np.einsum("ij,ij->i", self._walks, self._walks)
        self._lengths = np.sqrt(squares)
        if offsets:
            self._offsets = tuning.whitened(np.concatenate(list(offsets.values())))
            scenes = np.array([self._scenes.get(scene, -1) for scene in enrolled.scenes])
            self._learnt = scenes >= 0
            self._offset_of = scenes.clip(0) * len(VIEW_GROUPS) + view_groups(enrolled.views)
            cross = (self._walks @ self._offsets.T)[np.arange(len(scenes)), self._offset_of]
            centred = squares - 2 * cross + (self._offsets**2).sum(axis=1)[self._offset_of]
            self._centred_lengths = np.sqrt(centred.clip(1e-9))

    def knows(self, scene: str) -> bool:
        return bool(scene) and scene in self._scenes

    def _blended(self, walks: Array, probe: Array) -> float:
        """The distance to a mean of one person's walks in which the more alike count more."""
        walks = unit(walks)
        alike = walks @ probe
        return float(1 - unit(np.exp((alike - alike.max()) / BLEND) @ walks) @ probe)

    def _distances(
        self, embedding: Embedding, scene: str, hidden: Array | None
    ) -> list[tuple[float, int]]:
        """The nearest people. Between learnt scenes, each side's offset may be taken away first."""
        vector = self.tuning.whitened(embedding.vector)
        probe, centred = unit(vector), None
        scale = CENTRED_SCALE * self.tuning.typical
        if not self.knows(scene):
            apart = 1 - self._walks @ probe / self._lengths
        else:
            centred = unit(
                vector
                - self._offsets[self._scenes[scene] * len(VIEW_GROUPS) + view_group(embedding.view)]
            )
            plain, moved = (self._walks @ np.stack([probe, centred], axis=1)).T
            alike = (moved - (self._offsets @ centred)[self._offset_of]) / self._centred_lengths
            apart = np.minimum(
                1 - plain / self._lengths, np.where(self._learnt, scale * (1 - alike), np.inf)
            )
        if hidden is not None:
            apart[hidden] = np.inf
        nearest = np.minimum.reduceat(apart, self._starts[:-1])
        found = []
        for person in np.argpartition(nearest, min(SHORTLIST, len(nearest) - 1))[:SHORTLIST]:
            rows = np.arange(*self._starts[person : person + 2])
            if len(rows := rows[np.isfinite(apart[rows])]):
                distance = self._blended(self._walks[rows], probe)
                if centred is not None and len(rows := rows[self._learnt[rows]]):
                    walks = self._walks[rows] - self._offsets[self._offset_of[rows]]
                    distance = min(distance, scale * self._blended(walks, centred))
                found.append((distance, int(person)))
        return sorted(found)

    def match(self, embedding: Embedding, scene: str = "", hidden: Array | None = None) -> Verdict:
        """`hidden` marks enrolled walks to leave out, so that the gallery can test itself."""
        people = self.enrolled.people
        if not people or not (found := self._distances(embedding, scene, hidden)):
            return Verdict(STRANGER, [])
        present = len(found) if len(people) <= SHORTLIST else len(people)
        frontal = view_group(embedding.view) == 0
        scores = self.tuning.scores(np.array([d for d, _ in found]), present, frontal)
        candidates = [
            Candidate(*people[person], float(score))
            for (_, person), score in zip(found[:CANDIDATES], scores, strict=False)
        ]
        named = scores[0] >= self.tuning.threshold and embedding.frames >= LEAST_NAMED_FRAMES
        if len(found) > 1 and found[1][0] < LEAST_MARGIN * found[0][0] + 1e-6:
            named = False
        if embedding.frames < LEAST_NAMED_FRAMES:
            return Verdict(UNCLEAR, candidates, "too short")
        status: Status = NAMED if named else LIKELY if scores[0] > 0.45 else STRANGER
        return Verdict(status, candidates)

    def same_person(self, one: Embedding, other: Embedding) -> bool:
        """Two people's walks pass this less than once in a hundred, even before one camera."""
        return bool(1 - one.vector @ other.vector < 0.52 * self.model.thresholds["typical"])
