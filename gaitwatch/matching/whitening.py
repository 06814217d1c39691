"""The closed-form step of retraining, and how a candidate model is validated."""

import numpy as np

from gaitwatch.matching.tuning import unit
from gaitwatch.support.arrays import Array

SHRINKAGE = 2.0  # Of the mean variance. A site has few people, so its covariance is mostly noise.
DRAWS = 30


def fit_whitening(vectors: Array, owners: Array) -> Array:
    """A matrix that plays down the ways in which one person's walks differ at this site.

    It also removes what all of the site's walks share, which says nothing of who is walking.
    """
    _, owners, counts = np.unique(owners, return_inverse=True, return_counts=True)
    means = np.zeros((len(counts), vectors.shape[1]))
    np.add.at(means, owners, vectors)
    spread = vectors - (means / counts[:, None])[owners]
    within, shared = spread.T @ spread / len(spread), vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(within + np.outer(shared, shared))
    floor = SHRINKAGE * within.diagonal().mean() + 1e-9
    return (axes * np.sqrt(floor / (variances.clip(0) + floor)) @ axes.T).astype("f4")


def held_out_hits(vectors: Array, owners: Array, probes: Array) -> Array:
    """For each probe walk, how often its person comes first when everyone has one walk enrolled.

    One walk each, drawn again and again, is the hard case: it is seldom from the probe's scene.
    """
    rng, vectors = np.random.default_rng(0), unit(vectors)
    own = [np.flatnonzero(owners == person) for person in np.unique(owners)]
    alike = vectors[probes] @ vectors.T
    hits, tries = np.zeros(len(probes)), np.zeros(len(probes))
    for _ in range(DRAWS):
        enrolled = np.array([rng.choice(rows) for rows in own])
        asked = ~np.isin(probes, enrolled)
        hits += asked & (owners[enrolled[alike[:, enrolled].argmax(axis=1)]] == owners[probes])
        tries += asked
    return hits / tries.clip(1)


def nearest_others(vectors: Array, owners: Array) -> Array:
    """For each walk, the distance to the nearest walk of somebody else."""
    vectors = unit(vectors)
    return np.where(owners[:, None] == owners, np.inf, 1 - vectors @ vectors.T).min(axis=1)
