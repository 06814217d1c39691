"""What `retrain` stores. It holds only for the network that it was made with."""

import io
from dataclasses import dataclass

import numpy as np

from gaitwatch.gallery.embeddings import Enrolled
from gaitwatch.matching.matcher import Learnt
from gaitwatch.matching.metric import Variation

FILE_NAME = "fit.npz"


@dataclass(frozen=True)
class Fit:
    network: str  # Its hash
    variation: Variation | None
    up_to: int  # The newest walk when the variation was fitted. Zero where there is none.
    scale: float

    @staticmethod
    def of(network: str, learnt: Learnt, enrolled: Enrolled) -> "Fit":
        up_to = 0 if learnt.variation is None else int(enrolled.walks.max())
        return Fit(network, learnt.variation, up_to, learnt.scale)

    @staticmethod
    def read(files: dict[str, bytes]) -> "Fit | None":
        if FILE_NAME not in files:
            return None
        with np.load(io.BytesIO(files[FILE_NAME])) as saved:
            variation = saved.get("variation")
            return Fit(str(saved["network"]), variation, int(saved["up_to"]), float(saved["scale"]))

    def files(self) -> dict[str, bytes]:
        file = io.BytesIO()
        np.savez(file, **{key: value for key, value in vars(self).items() if value is not None})
        return {FILE_NAME: file.getvalue()}
