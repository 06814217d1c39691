"""What is fitted once the gradient steps are done."""

import numpy as np
import torch
from torch.nn import functional as F

from training.batches import NO_LABEL, Batches
from training.networks.network import GaitNetwork
from training.recipe import Recipe

STEADY_PEOPLE = 5000  # At most, which bounds the memory that their walks' features take
STEADY_FRAMES = 10  # About one stride. Longer walks fit no better a discriminant.
SCALE_WALKS = 300


@torch.no_grad()
def fit_steady(network: GaitNetwork, batches: Batches) -> None:
    assert network.steady
    rng = np.random.default_rng(batches.recipe.seed)
    averages, chances, people = [], [], []
    for person, numbers in enumerate(batches.by_person[:STEADY_PEOPLE]):
        walks = [batches.walk(number, STEADY_FRAMES, False, rng)[0] for number in numbers]
        features = network.features(torch.from_numpy(np.array(walks)))
        averages.append(features[..., -network.backbone.averages :])
        chances.append(network.head(features)[1].softmax(dim=1))
        people += [person] * len(numbers)
    network.steady.fit(torch.cat(averages), torch.cat(chances), torch.tensor(people))


@torch.no_grad()
def typical_distance(network: GaitNetwork, batches: Batches) -> float:
    """A cautious guess at how far apart two people are: that of each walk's nearest other
    person.
    """
    vectors, people = [], []
    for step in range(min(SCALE_WALKS, len(batches.data)) // batches.plan_size + 1):
        walks, numbers, _ = batches[step]
        known = numbers != NO_LABEL
        vectors += [
            network.embed(torch.from_numpy(walk[None]))[0].flatten().numpy()
            for walk in walks[known]
        ]
        people.append(numbers[known])
    unit, owners = F.normalize(torch.tensor(np.array(vectors))).numpy(), np.concatenate(people)
    nearest_other = np.where(owners[:, None] == owners, np.inf, 1 - unit @ unit.T).min(axis=1)
    return max(float(np.median(nearest_other)), 1e-6)


def finish(network: GaitNetwork, recipe: Recipe, batches: Batches) -> Recipe:
    """Returns the recipe with its matching scale filled in."""
    network.cpu().eval()
    batches.rank, batches.ranks = 0, 1
    if network.steady and not recipe.start_from:  # A site has too few people to fit it anew.
        fit_steady(network, batches)
    recipe = recipe.model_copy(deep=True)
    recipe.matching.typical = recipe.matching.typical or typical_distance(network, batches)
    return recipe
