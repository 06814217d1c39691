"""A walk: one person's usable silhouettes, in order."""

from dataclasses import dataclass, field

import numpy as np

from gaitwatch.embedding.embedding import Embedding
from gaitwatch.embedding.model import GaitModel
from gaitwatch.embedding.running import RunningEmbedding
from gaitwatch.support.arrays import Array

LEAST_S, LEAST_FRAMES = 0.55, 4  # About one step: enough for candidates
MOST_S = 20.0  # A longer walk is cut, so that a track's state stays bounded.
LEAST_FPS = 7.0  # With fewer usable frames a second, the network sees another gait.


@dataclass(eq=False)
class Walk:
    track: int
    times: list[float] = field(default_factory=list)
    frames: list[Array] = field(default_factory=list)  # (64, 44) uint8 each
    segmenter: str = ""  # What made its silhouettes
    split_from: int | None = None  # The track that it took over from, without a break
    _running: RunningEmbedding | None = None
    _embedded: tuple[str, Embedding] | None = None  # With its network's hash

    def add(self, time: float, silhouette: Array) -> None:
        self.times.append(time)
        self.frames.append(silhouette)

    def part(self, frames: slice) -> "Walk":
        """Some of its frames as they are now, while a camera may still be adding to it."""
        count = len(self.frames)
        times, kept = self.times[:count][frames], self.frames[:count][frames]
        return Walk(self.track, times, kept, self.segmenter, self.split_from)

    def copy(self) -> "Walk":
        return self.part(slice(None))

    @property
    def start(self) -> float:
        return self.times[0]

    @property
    def end(self) -> float:
        return self.times[-1]

    @property
    def silhouettes(self) -> Array:
        return np.array(self.frames)

    @property
    def is_long_enough(self) -> bool:
        """For a verdict."""
        return len(self.times) >= LEAST_FRAMES and self.end - self.start >= LEAST_S

    @property
    def flaw(self) -> str:
        """Why it is too poor to say who walks, if it is."""
        shortest_step = float(np.percentile(np.diff(self.times), 25))  # Some frames are skipped.
        return "too few frames a second" if shortest_step > 1 / LEAST_FPS else ""

    def _under(self, model: GaitModel) -> RunningEmbedding:
        if self._running is None or self._running.model.hash != model.hash:
            self._running = RunningEmbedding(model)
        return self._running

    def change(self, model: GaitModel) -> float:
        """How unlike its newest stride is to the one before."""
        return self._under(model).change(self.frames)

    def embedding(self, model: GaitModel) -> Embedding:
        """The embedding of the walk so far."""
        if self._embedded:
            network, embedding = self._embedded
            if network == model.hash and embedding.frames == len(self.frames):
                return embedding
        running = self._under(model) if self._running else RunningEmbedding(model)
        embedding = running.of(self.frames)
        self._embedded = (model.hash, embedding)
        return embedding

    def close(self) -> None:
        """No more frames will come, so the encoder's maps can go."""
        self._running = None
