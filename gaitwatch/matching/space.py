"""Distances from walks to enrolled people, under one metric."""

from dataclasses import dataclass

import numpy as np

from gaitwatch.gallery.embeddings import Enrolled
from gaitwatch.matching.metric import Metric
from gaitwatch.support.arrays import Array

BLEND = 0.17  # Typical distances. A walk this much further than a person's nearest counts 1/e.


class Space:
    """Under a metric it compares directions alone, which ranks better and proves nothing.

    `unit` is the plain distance that counts as 1.
    """

    def __init__(self, enrolled: Enrolled, unit: float, metric: Metric | None = None) -> None:
        self._enrolled = enrolled
        self._unit = unit
        self._by_angle = metric is not None
        self._metric = enrolled.vectors[:0] if metric is None else metric
        self._lost = enrolled.vectors @ self._metric.T
        self._squares = _squares(self._lost)

    def _distances(self, products: Array, squares: Array, their_squares: Array) -> Array:
        if self._by_angle:
            return (1 - products / np.sqrt(squares * their_squares)) / self._unit
        return ((squares + their_squares) / 2 - products) / self._unit

    def measure(self, vectors: Array, plain: Array, hidden: Array | None) -> "Measured":
        """`plain` is the vectors' products with the enrolled ones."""
        lost = vectors @ self._metric.T
        products, squares = plain - lost @ self._lost.T, _squares(lost)
        to_walks = self._distances(products, squares[:, None], self._squares)
        if hidden is not None:
            to_walks[hidden] = np.inf
        to_people = np.minimum.reduceat(to_walks, self._enrolled.starts[:-1], axis=1)
        return Measured(products, squares, to_walks, to_people)

    def blended(self, measured: "Measured", rows: Array, person: int) -> tuple[Array, Array]:
        """Distances to a mean of their walks, in which the nearer count more, and its spread."""
        own = slice(*self._enrolled.starts[person : person + 2])
        behind = measured.to_walks[rows, own] - measured.to_people[rows, person, None]
        weights = np.exp(-behind / BLEND)
        weights /= weights.sum(axis=1, keepdims=True)
        vectors, lost = self._enrolled.vectors[own], self._lost[own]
        among_them = vectors @ vectors.T - lost @ lost.T
        products = (weights * measured.products[rows, own]).sum(axis=1)
        their_squares = (weights @ among_them * weights).sum(axis=1)
        distances = self._distances(products, measured.squares[rows], their_squares)
        return distances.clip(0), weights**2 @ self._enrolled.spreads[own]


@dataclass(frozen=True)
class Measured:
    products: Array  # (walks, enrolled walks)
    squares: Array  # Each walk's squared length
    to_walks: Array  # (walks, enrolled walks). Infinite to one that is hidden.
    to_people: Array  # (walks, people): to the nearest walk of each


def _squares(lost: Array) -> Array:
    """Of embeddings, which have unit length before the metric takes its share."""
    return (1 - (lost**2).sum(axis=1)).clip(1e-6)
