"""The embedding of a walk that is still growing. Each frame is encoded once."""

from collections import deque
from collections.abc import Sequence
from functools import reduce

import numpy as np

from gaitwatch.embedding.embedding import Embedding
from gaitwatch.embedding.model import Encoded, GaitModel
from gaitwatch.support.arrays import Array

PIECE = 3  # Frames encoded together
WINDOW_PIECES = 3
WINDOW = PIECE * WINDOW_PIECES  # Frames: about one stride


class RunningEmbedding:
    def __init__(self, model: GaitModel) -> None:
        self.model = model
        self._whole: Encoded | None = None
        self._latest: deque[Encoded] = deque(maxlen=WINDOW_PIECES)
        self._windows: deque[Array] = deque(maxlen=WINDOW_PIECES + 1)  # One a piece

    @property
    def _done(self) -> int:
        return len(self._whole) if self._whole else 0

    def _encode(self, frames: Sequence[Array]) -> Encoded:
        return self.model.encode(np.array(frames))

    def change(self, frames: Sequence[Array]) -> float:
        """How far the newest window lies from the one before it. Zero where nothing is new."""
        distance = 0.0
        while self._done + PIECE <= len(frames):
            piece = self._encode(frames[self._done : self._done + PIECE])
            self._whole = self._whole.then(piece) if self._whole else piece
            self._latest.append(piece)
            if len(self._latest) == WINDOW_PIECES:
                window = reduce(Encoded.then, self._latest)
                self._windows.append(self.model.finish(window).vector)
            if len(self._windows) > WINDOW_PIECES:
                distance = 1 - float(self._windows[0] @ self._windows[-1])
        return distance

    def of(self, frames: Sequence[Array]) -> Embedding:
        """The embedding of all the frames so far."""
        pieces = [self._whole] if self._whole else []
        if len(frames) > self._done:
            pieces.append(self._encode(frames[self._done :]))
        return self.model.finish(reduce(Encoded.then, pieces))
