"""Each real and synthetic clip, read once through the product's own pipeline."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.data import KTH, unpacked
from gaitwatch.embedding.embedding import Embedding
from gaitwatch.embedding.model import GaitModel
from gaitwatch.gallery.embeddings import Enrolled
from gaitwatch.matching.naming import is_due
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.walks.walk import Walk


@dataclass(frozen=True)
class Clip:
    person: str
    scene: str
    take: str  # Which walk of that scene
    walks: list[Array]  # Longest first. Empty if the clip gave none.
    stages: list[list[Embedding]]  # For each walk: at every interim verdict of `run`, then whole

    @property
    def embeddings(self) -> list[Embedding]:
        return [stages[-1] for stages in self.stages]


def staged(model: GaitModel, silhouettes: Array) -> list[Embedding]:
    walk, stages = Walk(0), []
    for number, frame in enumerate(silhouettes):
        walk.add(number / model.fps, frame)
        judged = stages[-1].frames if stages else 0
        if (walk.is_long_enough and is_due(number + 1, judged)) or number == len(silhouettes) - 1:
            stages.append(walk.embedding(model))
    return stages


def embedded(model: GaitModel, clips: Iterable[Clip], interim: bool = True) -> list[Clip]:
    def embed(clip: Clip) -> Clip:
        return replace(
            clip, stages=[staged(model, w) if interim else [model.embed(w)] for w in clip.walks]
        )

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(embed, clips))


def read_clips(
    recogniser: Recogniser, paths: Iterable[Path], name: Callable[[Path], tuple[str, str, str]]
) -> list[Clip]:
    def read(path: Path) -> Clip:
        try:
            walks = [walk.silhouettes for walk in recogniser.walks_in(path).walks]
        except GaitwatchError:
            walks = []
        return Clip(*name(path), sorted(walks, key=len, reverse=True), [])

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(read, sorted(paths)))


def real_sets(recogniser: Recogniser) -> dict[str, list[Clip]]:
    def scene_and_take(path: Path) -> tuple[str, str, str]:
        return path.parent.name, path.stem[:2], path.stem[-1]

    return {
        "KTH": read_clips(recogniser, KTH.glob("*/*.mp4"), scene_and_take),
        "CASIA-A": read_clips(recogniser, unpacked("casia-a.tar.xz").glob("*/*"), scene_and_take),
        "CASIA-C": read_clips(recogniser, unpacked("casia-c.tar.xz").glob("*/*"), scene_and_take),
    }


def pick(clips: list[Clip], scenes: str = "", takes: str = "") -> list[Clip]:
    """The clips of these scenes (space-separated) and takes (one character each)."""
    return [
        c
        for c in clips
        if (not scenes or c.scene in scenes.split()) and (not takes or c.take in takes)
    ]


def enrolled(clips: list[Clip]) -> Enrolled:
    rows = sorted(((c, e) for c in clips for e in c.embeddings), key=lambda row: row[0].person)
    people, owners = np.unique([clip.person for clip, _ in rows], return_inverse=True)
    return Enrolled(
        np.arange(len(rows)),
        owners,
        np.array([clip.scene for clip, _ in rows], object),
        np.array([embedding.view for _, embedding in rows], float),
        np.array([embedding.vector for _, embedding in rows]),
        [(person, person) for person in people.tolist()],
    )


def synthetic_clips(
    people: range, shots: dict[str, tuple[float, float, float, float, int]], seed: int = 1000
) -> list[Clip]:
    """Unseen walkers.

    A shot is an azimuth, least and most elevation, distance and number of takes.
    """
    from training.synthetic.cameras import MaskErrors, Viewpoint
    from training.synthetic.datasets import aligned
    from training.synthetic.walker import Walker

    clips, errors = [], MaskErrors(blur=2.0, level=0.42, wobble=0.08, grain=10)
    for number in people:
        walker = Walker(seed, number)
        for scene, (azimuth, low, high, distance, takes) in shots.items():
            for take in range(1, takes + 1):
                view = Viewpoint(
                    azimuth + walker.rng.normal(0, 5), walker.rng.uniform(low, high), distance
                )
                walk = aligned(walker.masks("nm", view, errors, np.arange(18) / 10))
                clips.append(Clip(f"synthetic {number}", scene, str(take), [walk], []))
    return clips
