"""Learning each scene's offset: what every walk before one camera has in common.

The offset is the mean embedding of several different people. The mean of one or two would be
their own embedding, and would make everybody else look alike, so people are counted, not walks.
"""

import threading
import time
from collections import deque
from collections.abc import Sequence

import numpy as np

from gaitwatch.embedding.embedding import VIEW_GROUPS, Embedding, view_group
from gaitwatch.gallery.learnt import SceneMeans
from gaitwatch.support.arrays import Array

LEAST_PEOPLE = 5
LEAST_FRAMES = 12  # A shorter walk is too noisy to count as someone new.
SAME_WALKER = 0.8  # Typical distances. Generous: merging two people only delays learning.
LEAST_COUNT = (
    3.2  # What five people count as, since some look alike. Two seldom count as this many.
)
LEAST_UNTAUGHT_COUNT = 5.0  # Stricter for a live camera, whose walks nobody has picked.
MOST_WALKS = 60
VIEW_PRIOR = (
    10.0  # People. A view's own mean takes over from the scene's as it sees more than this.
)
REMEMBER_S = 3600.0


def scene_offsets(means: SceneMeans) -> dict[str, Array]:
    """For each scene, its offset in each view group: (groups, dimensions)."""
    offsets = {}
    for scene in sorted({scene for scene, _ in means}):
        own = {view: value for (name, view), value in means.items() if name == scene}
        overall = sum(mean * people for mean, people in own.values()) / sum(
            n for _, n in own.values()
        )
        views = (own.get(view, (overall, 0.0)) for view in range(len(VIEW_GROUPS)))
        offsets[scene] = np.array(
            [(n * m + VIEW_PRIOR * overall) / (n + VIEW_PRIOR) for m, n in views], "f4"
        )
    return offsets


def shares(vectors: Array, typical: float) -> Array:
    """How much of a person each walk counts as: a tenth, if nine others look like the same one."""
    distances = 1 - vectors @ vectors.T
    return 1 / np.exp(-((distances / (SAME_WALKER * typical)) ** 4)).sum(axis=1)


def _mean_and_people(embeddings: Sequence[Embedding], typical: float) -> tuple[Array, float]:
    vectors = np.array([embedding.vector for embedding in embeddings])
    weights = shares(vectors, typical)
    return weights @ vectors / weights.sum(), float(weights.sum())


def taught_means(
    embeddings: Sequence[Embedding], typical: float
) -> tuple[dict[int, tuple[Array, float]], float]:
    """A scene's means from a batch of walks, by view group, and how many people they count as."""
    if not embeddings:
        return {}, 0.0
    overall, people = _mean_and_people(embeddings, typical)
    groups, means = {view_group(embedding.view) for embedding in embeddings}, {}
    for group in groups:
        mean, count = _mean_and_people(
            [e for e in embeddings if view_group(e.view) == group], typical
        )
        means[group] = (mean if count >= LEAST_COUNT else overall, count)
    return means, people


class SceneLearner:
    """One running camera's latest walks, in memory only, until one view has seen enough people."""

    def __init__(self) -> None:
        self._views: dict[tuple[str, int], deque[tuple[float, Embedding]]] = {}
        self._lock = threading.Lock()

    def add(
        self, embedding: Embedding, model: str, typical: float
    ) -> tuple[int, Array, float] | None:
        """Once enough people have passed: their view group, their mean and their number."""
        if embedding.frames < LEAST_FRAMES:
            return None
        key = (model, view_group(embedding.view))
        with self._lock:
            walks = self._views.setdefault(key, deque(maxlen=MOST_WALKS))
            walks.append((time.monotonic(), embedding))
            mean, people = _mean_and_people([walk for _, walk in walks], typical)
            if people < LEAST_UNTAUGHT_COUNT:
                return None
            del self._views[key]
        return key[1], mean, people

    def forget_old(self) -> None:
        with self._lock:
            for walks in self._views.values():
                while walks and time.monotonic() - walks[0][0] > REMEMBER_S:
                    walks.popleft()
