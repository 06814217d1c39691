"""Training batches. Each depends only on the seed and its step, which makes resuming exact."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import cv2
import numpy as np
import torch

from gaitwatch.gallery.packed import Dataset
from gaitwatch.segmenting import HEIGHT, WIDTH
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from training.recipe import Recipe

FRONTAL = 12.0  # Degrees from straight on within which a walk faces neither way
NO_LABEL = -100  # What cross-entropy ignores
BLOT_CENTRES = (10, 10), (34, 48)  # Least and most x and y: about the trunk and the thighs
BLOT_RADII = 3, 10  # Pixels


def nearest_view(views: Sequence[float], azimuth: float | None) -> int:
    if azimuth is None:
        return NO_LABEL
    return int(abs((np.array(views) - azimuth + 180) % 360 - 180).argmin())


def _jittered(frames: Array, size: float, rng: np.random.Generator) -> Array:
    stretch, lean, shift = rng.normal(0, size, 3) * (1, 0.5, 20)
    move = np.array([[1 + stretch, lean, shift - (stretch * WIDTH + lean * HEIGHT) / 2], [0, 1, 0]])
    return np.stack([cv2.warpAffine(frame, move, (WIDTH, HEIGHT)) for frame in frames])


def _blotted(frames: Array, count: int, rng: np.random.Generator) -> Array:
    """With ellipses that move with the body: white, as a bag is, or black, as a gap in a mask."""
    frames = frames.copy()
    for _ in range(count):
        centre, radii = rng.integers(*BLOT_CENTRES), rng.integers(*BLOT_RADII, size=2)
        blot = np.zeros((HEIGHT, WIDTH), np.uint8)
        cv2.ellipse(blot, centre.tolist(), radii.tolist(), rng.uniform(0, 180), 0, 360, 1, -1)
        frames[:, blot > 0] = rng.choice((0, 255))
    return frames


class Batches(torch.utils.data.Dataset[tuple[Array, Array, Array]]):
    """Item `step` is this rank's share of that step's walks, person numbers and view numbers."""

    def __init__(self, data: Dataset, people: set[str], recipe: Recipe) -> None:
        walks = defaultdict(list)
        for number, label in enumerate(data.labels):
            if label.person in people:
                walks[label.person].append(number)
        if len(walks) < 2:
            raise GaitwatchError("Training needs walks of at least two people. Check data.split.")
        self.data, self.recipe, self.by_person = data, recipe, list(walks.values())
        self.rank, self.ranks = 0, 1
        self.plan_size = min(recipe.batch.people, len(walks)) * recipe.batch.walks

    def walk(
        self, number: int, length: int, turned: bool, rng: np.random.Generator
    ) -> tuple[Array, int]:
        """`length` frames of one walk, as the network learns from them, and its view number."""
        batch, network, label = self.recipe.batch, self.recipe.network, self.data.labels[number]
        frames, view = self.data.walk(number), label.view
        offsets = np.arange(length) * label.fps / self.recipe.data.fps
        start = rng.integers(max(len(frames) - int(offsets[-1]), 1))
        frames = frames[(start + offsets.astype(int)) % len(frames)]
        flip = batch.mirror and rng.random() < 0.5
        if network.one_sided and view is not None and FRONTAL < view % 180 < 180 - FRONTAL:
            flip = (view > 180) != turned
        if flip:
            frames, view = frames[:, :, ::-1], None if view is None else -view % 360
        if batch.blots:
            frames = _blotted(frames, rng.poisson(batch.blots), rng)
        if batch.jitter:
            frames = _jittered(frames, batch.jitter, rng)
        return frames, nearest_view(network.views, view)

    def _shuffled(self, own: list[int], rng: np.random.Generator) -> Array:
        """One person's walks, in the order in which to take them."""
        if not self.recipe.batch.even_conditions:
            return rng.permutation(own)
        kinds = [self.data.labels[number].condition.partition("-")[0] for number in own]
        counts = Counter(kinds)
        chances = [1 / counts[kind] / len(counts) for kind in kinds]
        return rng.choice(own, len(own), replace=False, p=chances)

    def __getitem__(self, step: int) -> tuple[Array, Array, Array]:
        batch, rng = self.recipe.batch, np.random.default_rng([self.recipe.seed, step])
        plan = []
        for person in rng.choice(
            len(self.by_person), min(batch.people, len(self.by_person)), False
        ):
            own = self._shuffled(self.by_person[person], rng)
            plan += [(person, number) for number in np.resize(own, batch.walks)]
        plan += [(NO_LABEL, plan[i][1]) for i in rng.integers(len(plan), size=batch.turned)]
        if len(plan) % self.ranks:
            raise GaitwatchError(
                f"A batch of {len(plan)} walks does not divide among {self.ranks} devices."
            )
        seeded = list(zip(plan, rng.integers(2**62, size=len(plan)), strict=True))
        length = batch.frames
        rows = [
            (*self.walk(number, length, person == NO_LABEL, np.random.default_rng(seed)), person)
            for (person, number), seed in seeded[self.rank :: self.ranks]
        ]
        frames, views, people = map(np.array, zip(*rows, strict=True))
        return frames, people, views
