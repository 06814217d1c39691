"""A walk: one person's usable silhouettes, in order."""

from dataclasses import dataclass, field

import numpy as np

from gaitwatch.embedding.embedding import Embedding
from gaitwatch.embedding.model import Encoded, GaitModel
from gaitwatch.support.arrays import Array

LEAST_S, LEAST_FRAMES = 0.55, 4  # About one step: enough for candidates
MOST_S = 20.0  # A longer walk is cut, so that a track's state stays bounded.


@dataclass(eq=False)
class Walk:
    track: int
    times: list[float] = field(default_factory=list)
    frames: list[Array] = field(default_factory=list)  # (64, 44) uint8 each
    _encoded: Encoded | None = None
    _embedding: Embedding | None = None
    _model: str = ""

    def add(self, time: float, silhouette: Array) -> None:
        self.times.append(time)
        self.frames.append(silhouette)

    def copy(self) -> "Walk":
        """The walk as it is now, while a camera may still be adding to it."""
        frames = self.frames[:]
        return Walk(self.track, self.times[: len(frames)], frames)

    def shorten(self, frames: int) -> None:
        if frames:
            del self.times[-frames:], self.frames[-frames:]
            self._encoded = self._embedding = None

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
    def progress(self) -> float:
        """1 once it is long enough for a verdict."""
        if not self.times:
            return 0.0
        return min((self.end - self.start) / LEAST_S, len(self.times) / LEAST_FRAMES, 1.0)

    def embedding(self, model: GaitModel) -> Embedding:
        """The embedding of the walk so far. Each frame is encoded once."""
        if self._model != model.hash:
            self._encoded, self._embedding, self._model = None, None, model.hash
        done = self._embedding.frames if self._embedding else 0
        if self._embedding is None or done < len(self.frames):
            new = model.encode(np.array(self.frames[done:]))
            self._encoded = self._encoded.then(new) if self._encoded else new
            self._embedding = model.finish(self._encoded)
        return self._embedding

    def close(self) -> None:
        """It is embedded and no more frames will come, so the encoder's maps can go."""
        self._encoded = None
