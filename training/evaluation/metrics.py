"""Cross-view rank tables and error rates from embeddings."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gaitwatch.gallery.packed import Label
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from training.evaluation.protocols import roles

RANKS = 20
MOST_IMPOSTORS = 50_000  # Distances kept for each pair of views, evenly spaced


@dataclass(frozen=True)
class Scores:
    """One kind of probe. Rates are fractions."""

    views: list[float | None]
    cmc: Array  # (probe view, gallery view, rank), NaN where there was nothing to search
    strict: Array  # (probe view, gallery view): rank-1 where a probe with no mate is a miss
    genuine: Array  # Distances from probes to their own person, over the pairs that count
    impostor: Array

    def counted(self, table: Array) -> Array:
        """Leave out identical views, unless there is only one."""
        table = table.copy()
        if len(self.views) > 1:
            table[np.diag_indices(len(self.views))] = np.nan
        return table

    def by_probe_view(self, table: Array) -> Array:
        return np.ma.masked_invalid(self.counted(table)).mean(axis=1).filled(np.nan)

    def mean(self, table: Array) -> Array:
        return np.nanmean(self.by_probe_view(table), axis=0)

    def miss_rate(self, false_alarms: float) -> float:
        """The share of true matches lost at the loosest threshold that keeps to this rate."""
        allowed = min(int(false_alarms * len(self.impostor)), len(self.impostor) - 1)
        return float(np.mean(self.genuine >= self.impostor[allowed]))


def distances(probes: Tensor, gallery: Tensor) -> Tensor:
    """The mean over parts of the Euclidean distance: (probes, gallery)."""
    total = torch.zeros(len(probes), len(gallery), device=probes.device)
    for part in range(probes.shape[1]):
        total += torch.cdist(probes[:, part].float(), gallery[:, part].float())
    return total / probes.shape[1]


def score(embeddings: Tensor, labels: Sequence[Label], device: str = "cpu") -> dict[str, Scores]:
    """One search for each pair of views. A rank counts people, each by their nearest walk."""
    gallery, kinds, view_of = roles(labels)
    people = torch.from_numpy(np.unique([label.person for label in labels], return_inverse=True)[1])
    if len(people[gallery].unique()) < 2 or not any(kinds.values()):
        raise GaitwatchError(
            "Evaluation needs at least two people, with an enrolled walk and a probe each: "
            "with one, every answer is right. Check the dataset and its split."
        )
    views = sorted(set(view_of), key=lambda view: view or 0)

    def by_view(rows: list[int]) -> list[list[int]]:
        return [[i for i in rows if view_of[i] == view] for view in views]

    results = {}
    for kind, probes in kinds.items():
        cmc = np.full((len(views), len(views), RANKS), np.nan)
        strict, genuine, impostor = cmc[..., 0].copy(), [], []
        for (p, asked), (g, held) in itertools.product(
            enumerate(by_view(probes)), enumerate(by_view(gallery))
        ):
            enrolled, owners = people[held].unique(return_inverse=True)
            own = people[asked][:, None] == enrolled
            mated = own.any(dim=1)
            if not mated.any():
                continue
            apart = distances(embeddings[asked].to(device), embeddings[held].to(device)).cpu()
            nearest = torch.full(own.shape, torch.inf).scatter_reduce(
                1, owners.expand_as(apart), apart, "amin"
            )
            ahead = (nearest[mated] <= nearest[own][:, None]).sum(dim=1)  # A tie counts against.
            cmc[p, g] = (ahead[:, None] <= torch.arange(1, RANKS + 1)).double().mean(dim=0)
            strict[p, g] = int((ahead == 1).sum()) / len(asked)
            if p != g or len(views) == 1:
                genuine.append(nearest[own].numpy())
                impostor.append(nearest[~own][:: own.numel() // MOST_IMPOSTORS + 1].numpy().copy())
        if genuine:
            results[kind] = Scores(
                views, cmc, strict, np.concatenate(genuine), np.sort(np.concatenate(impostor))
            )
    if not results:
        raise GaitwatchError("No probe has its person enrolled in another view. Check the dataset.")
    return results
