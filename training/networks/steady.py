"""A second embedding beside the learnt one, fitted in closed form after training.

A learnt head leans on details of synthetic bodies. Each layer's plain average over a walk carries
over to real people far better, once the ways in which one person's walks differ are whitened out.
"""

import torch
from torch import Tensor, nn

SHRINKAGE = 0.08  # Added to the variance within a person, of inputs that are scaled to about 1
LEAST_SPREAD = 0.1  # Of the mean spread: an input that hardly varies is not scaled up without end.
EMPHASIS = 0.4  # The power of its share of variance between people that weighs each direction
VIEW_PRIOR = 1.0  # Walks' worth of belief that a view has no offset, for views with few walks


def _discriminant(walks: Tensor, people: Tensor, outputs: int) -> Tensor:
    """The directions (inputs, outputs) that best tell people apart, from centred walks."""
    _, owners, counts = people.unique(return_inverse=True, return_counts=True)
    sums = walks.new_zeros(len(counts), walks.shape[1]).index_add(0, owners, walks)
    between = (sums / counts[:, None]).T @ sums / len(walks)
    within = walks.T @ walks / len(walks) - between + SHRINKAGE * torch.eye(walks.shape[1])
    whiten = torch.linalg.inv(torch.linalg.cholesky(within)).T
    ratios, axes = torch.linalg.eigh(whiten.T @ between @ whiten)
    best = ratios.argsort(descending=True)[:outputs]
    ratios = ratios[best].clamp(min=1e-6)
    return whiten @ axes[:, best] * (ratios / (1 + ratios)) ** EMPHASIS


class Steady(nn.Module):
    """(batch, parts, averages) to (batch, parts, dimensions), by a linear discriminant of
    each part. Given `views`, it also removes what is usual for the walk's view.
    """

    mean: Tensor
    matrices: Tensor
    offsets: Tensor | None

    def __init__(self, parts: int, inputs: int, outputs: int, views: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(parts, inputs))
        self.register_buffer("matrices", torch.eye(inputs, outputs).repeat(parts, 1, 1))
        self.register_buffer("offsets", torch.zeros(views, parts * inputs) if views else None)

    @staticmethod
    def _evened(averages: Tensor) -> Tensor:
        return (averages.clamp(min=0) + 1e-3).sqrt()  # Activations are skewed, like counts.

    def _centred(self, averages: Tensor, chances: Tensor) -> Tensor:
        centred = self._evened(averages) - self.mean
        if self.offsets is None:
            return centred
        return centred - (chances @ self.offsets).reshape(-1, *self.mean.shape)

    def forward(self, averages: Tensor, chances: Tensor) -> Tensor:
        return (self._centred(averages, chances).transpose(0, 1) @ self.matrices).transpose(0, 1)

    @torch.no_grad()
    def fit(self, averages: Tensor, chances: Tensor, people: Tensor) -> None:
        evened = self._evened(averages)
        spread = evened.std(dim=0)
        spread += LEAST_SPREAD * spread.mean(dim=1, keepdim=True) + 1e-9
        self.mean.copy_(evened.mean(dim=0))
        if self.offsets is not None:
            overlap = chances.T @ chances + VIEW_PRIOR * torch.eye(chances.shape[1])
            totals = chances.T @ (evened - self.mean).flatten(1)
            self.offsets.copy_(torch.linalg.solve(overlap, totals))
        scaled = self._centred(averages, chances) / spread
        for part, walks in enumerate(scaled.unbind(1)):
            directions = _discriminant(walks.double(), people, self.matrices.shape[2])
            self.matrices[part] = directions / spread[part, :, None]
