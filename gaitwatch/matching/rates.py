"""A share of walks, with an interval that allows for one person's walks being alike."""

import math
from dataclasses import dataclass

import numpy as np

from gaitwatch.support.arrays import Array

Z = 1.96  # Standard errors to each side, for 95%


@dataclass(frozen=True)
class Rate:
    share: float
    low: float
    high: float

    @staticmethod
    def of(hits: Array, people: Array) -> "Rate":
        """Wilson's interval, in which each person is one trial however many walks they gave."""
        count = len(np.unique(people))
        if not count:
            return Rate(0.0, 0.0, 1.0)
        share, prior = float(np.mean(hits)), Z**2 / count
        centre = (share + prior / 2) / (1 + prior)
        error = Z * math.sqrt((share * (1 - share) + prior / 4) / count) / (1 + prior)
        return Rate(share, max(centre - error, 0.0), min(centre + error, 1.0))

    def __str__(self) -> str:
        return f"{self.share:.1%} ({100 * self.low:.0f} to {100 * self.high:.0f})"
