"""Training batches of walkers who are rendered for one step and never seen again."""

import numpy as np
import torch

from gaitwatch.gallery.packed import InMemory
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from training.batches import NO_LABEL, Batches
from training.recipe import Recipe
from training.synthetic.datasets import varied_walks


class FreshBatches(torch.utils.data.Dataset[tuple[Array, Array, Array]]):
    """Item `step` is as in `Batches`. Each rank renders only its own share of the people."""

    def __init__(self, recipe: Recipe, rank: int, ranks: int) -> None:
        assert recipe.data.synthetic
        batch = recipe.batch
        if batch.people % ranks or batch.people < 2 * ranks:
            raise GaitwatchError(
                f"A batch of {batch.people} people does not give each of {ranks} devices "
                "an equal share of two or more. Change batch.people."
            )
        self.recipe, self.rank, self.share = recipe, rank, batch.people // ranks
        self.plan = recipe.data.synthetic.model_copy(
            update={"walks": batch.walks, "frames": batch.frames}
        )

    def __getitem__(self, step: int) -> tuple[Array, Array, Array]:
        # The stored walkers take the first numbers.
        first = self.plan.people + step * self.recipe.batch.people + self.rank * self.share
        numbers = range(first, first + self.share)
        data = InMemory(walk for number in numbers for walk in varied_walks(self.plan, number))
        frames, people, views = Batches(data, {x.person for x in data.labels}, self.recipe)[first]
        return frames, np.where(people == NO_LABEL, NO_LABEL, people + first), views
