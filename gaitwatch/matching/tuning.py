"""The numbers that turn distances into verdicts: the model's own, or a site's."""

import io
import json
from dataclasses import dataclass, replace

import numpy as np

from gaitwatch.embedding.model import GaitModel
from gaitwatch.support.arrays import Array

FILE_NAME = "tuning.npz"
COHORT = 5  # The best distance is judged against this many next people's.
PRIOR_PEOPLE = 2.0  # How many of those the typical distance counts as, in a small gallery
PRIOR_FADES_AT = 30  # People. A larger gallery has close neighbours of its own, and needs no prior.
MOST_COHORT = 1.5  # Typical distances. People who look nothing alike are no evidence for a match.
FRONTAL_CAUTION = 1.1  # People look more alike from the front or back than from the side.


def unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


@dataclass(frozen=True)
class Tuning:
    threshold: float  # The score that a name needs
    typical: float  # The distance (one less the cosine) between two people in one scene
    whitening: Array | None = None  # A matrix, fitted by `retrain`

    @staticmethod
    def load(
        site: dict[str, bytes], model: GaitModel, calibration: str | None, chosen: float | None
    ) -> "Tuning":
        """The settings file's threshold wins, then one calibrated for this very model."""
        tuning = Tuning(model.thresholds["threshold"], model.thresholds["typical"])
        if FILE_NAME in site:
            saved = np.load(io.BytesIO(site[FILE_NAME]))
            tuning = Tuning(
                float(saved["threshold"]), float(saved["typical"]), saved.get("whitening")
            )
        calibrated = json.loads(calibration or "{}").get(tuning.key(model.hash))
        return replace(tuning, threshold=chosen or calibrated or tuning.threshold)

    def key(self, model: str) -> str:
        """What a calibration is valid for."""
        return f"{model}/{self.typical:.6f}"

    def saved(self) -> dict[str, bytes]:
        file = io.BytesIO()
        np.savez(file, **{key: value for key, value in vars(self).items() if value is not None})
        return {FILE_NAME: file.getvalue()}

    def whitened(self, vectors: Array) -> Array:
        return vectors if self.whitening is None else vectors @ self.whitening

    def scores(self, distances: Array, people: int, frontal: bool) -> Array:
        """Ascending distances to people, as scores: high where the nearest stands apart."""
        cohort = np.minimum(distances[1 : 1 + COHORT], MOST_COHORT * self.typical)
        prior = PRIOR_PEOPLE * max(1 - people / PRIOR_FADES_AT, 0)
        reference = (cohort.sum() + prior * self.typical) / (len(cohort) + prior)
        ratios = distances / max(reference, 1e-6) * (FRONTAL_CAUTION if frontal else 1)
        return np.exp(-2 * ratios**2)
