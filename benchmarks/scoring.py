"""A quick score of one model folder on real people, for trying one change at a time.

    python -m benchmarks.scoring runs/default/model

A probe takes the person of the nearest enrolled walk by plain cosine, so that the figures are the
model's alone. CASIA-B is people 001 to 074, with half of their walks. `--report` takes people 075
to 124 by the papers' protocol instead, and is not for choosing settings.
"""

import argparse
import itertools
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import casia_b
from benchmarks.data import KTH, print_table, unpacked, use_shared_weights
from gaitwatch import GaitwatchError, Recogniser
from gaitwatch.embedding.embedding import view_difference
from gaitwatch.embedding.model import DEFAULT_MODEL, GaitModel, read_model
from gaitwatch.support import paths
from gaitwatch.support.arrays import Array
from gaitwatch.support.files import replacing
from gaitwatch.support.threads import cores

# CASIA-B's takes: those enrolled, and the probes of each kind.
Protocol = tuple[list[str], dict[str, list[str]]]
QUICK: Protocol = (["nm-01", "nm-02"], {"normal": ["nm-05"], "bag": ["bg-01"], "coat": ["cl-01"]})
PAPERS: Protocol = (
    ["nm-01", "nm-02", "nm-03", "nm-04"],
    {"normal": ["nm-05", "nm-06"], "bag": ["bg-01", "bg-02"], "coat": ["cl-01", "cl-02"]},
)
Clip = tuple[str, str, str, Array]  # Person, scene or view, take, and its longest walk
Row = tuple[str, float]


@dataclass(frozen=True)
class Sample:
    person: str
    scene: str
    take: str
    vector: Array | None  # None where the clip gave no walk
    view: float | None


def _longest_walks(clips: list[Path]) -> Iterator[Array]:
    with TemporaryDirectory() as home, Recogniser(Path(home)) as recogniser:
        for clip in clips:
            try:
                walks = [walk.silhouettes for walk in recogniser.walks_in(clip).walks]
            except GaitwatchError:
                walks = []
            yield max(walks, key=len, default=np.zeros(0, np.uint8))


def cached_clips(name: str, found: Iterable[Path]) -> Iterator[Clip]:
    """Clips named like PERSON/d1_2, read through the product once."""
    clips = sorted(found)
    cache = paths.cache("scoring") / f"{name}.npz"
    if not cache.exists():
        with replacing(cache) as partial:
            np.savez_compressed(partial, *_longest_walks(clips))
    with np.load(cache) as walks:
        for clip, walk in zip(clips, walks.values(), strict=True):
            yield clip.parent.name, clip.stem[:2], clip.stem[-1], walk


def embedded(model: GaitModel, clips: Iterable[Clip]) -> list[Sample]:
    def embed(clip: Clip) -> Sample:
        person, scene, take, walk = clip
        if not len(walk):
            return Sample(person, scene, take, None, None)
        embedding = model.embed(walk)
        return Sample(person, scene, take, embedding.vector, embedding.view)

    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(embed, clips))


def pick(
    samples: list[Sample], scene: str | None = None, takes: Iterable[str] = ()
) -> list[Sample]:
    wanted = set(takes)
    return [s for s in samples if scene in (None, s.scene) and (not wanted or s.take in wanted)]


def rank_one(gallery: list[Sample], probes: list[Sample]) -> float:
    """In percent. A probe with no walk is a miss, and one who is not enrolled is left out."""
    gallery = [sample for sample in gallery if sample.vector is not None]
    people = [sample.person for sample in gallery]
    vectors = np.array([sample.vector for sample in gallery])
    hits = [
        probe.vector is not None and people[(vectors @ probe.vector).argmax()] == probe.person
        for probe in probes
        if probe.person in people
    ]
    return 100 * float(np.mean(hits))


def by_view(gallery: list[Sample], probes: list[Sample], across: bool) -> float:
    """The mean of one search for each pair of different views, or for each view alone."""
    views = sorted({sample.scene for sample in gallery})
    pairs = [pair for pair in itertools.product(views, views) if (pair[0] != pair[1]) == across]
    return float(np.mean([rank_one(pick(gallery, a), pick(probes, b)) for a, b in pairs]))


def casia_b_rows(model: GaitModel, people: range, protocol: Protocol) -> Iterator[Row]:
    enrolled, kinds = protocol
    walks = casia_b.walks(people, [*enrolled, *itertools.chain(*kinds.values())])
    samples = embedded(model, ((w.person, str(w.view), w.condition, w.silhouettes) for w in walks))
    gallery = pick(samples, takes=enrolled)
    for kind, takes in kinds.items():
        yield f"CASIA-B across views, {kind}", by_view(gallery, pick(samples, takes=takes), True)
    yield "CASIA-B, same view", by_view(gallery, pick(samples, takes=kinds["normal"]), False)
    errors = [view_difference(sample.view, float(sample.scene)) for sample in samples]
    yield "CASIA-B, median error of the view in degrees", float(np.median(errors))


def casia_a_rows(model: GaitModel) -> Iterator[Row]:
    samples = embedded(model, cached_clips("casia-a", unpacked("casia-a.tar.xz").glob("*/*")))
    gallery, probes = pick(samples, takes="12"), pick(samples, takes="34")
    yield "CASIA-A across views", by_view(gallery, probes, True)
    yield "CASIA-A, same view", by_view(gallery, probes, False)


def kth_rows(model: GaitModel) -> Iterator[Row]:
    samples = embedded(model, cached_clips("kth", KTH.glob("*/*.mp4")))
    for name, scene in (("diagonal", "d2"), ("other clothes", "d3"), ("indoors", "d4")):
        yield f"KTH, enrolled in d1, {name}", rank_one(pick(samples, "d1"), pick(samples, scene))
    yield "KTH, each scene against each other", by_view(samples, samples, True)
    yield "KTH, same scenes", rank_one(pick(samples, takes="12"), pick(samples, takes="34"))


def casia_c_rows(model: GaitModel) -> Iterator[Row]:
    samples = embedded(model, cached_clips("casia-c", unpacked("casia-c.tar.xz").glob("*/*")))
    for name, scene in (("fast", "fq"), ("slow", "fs"), ("bag", "fb")):
        yield f"CASIA-C, {name}", rank_one(pick(samples, "fn", "01"), pick(samples, scene))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, nargs="?", default=DEFAULT_MODEL)
    parser.add_argument("--report", action="store_true", help="use CASIA-B's people 075 to 124")
    arguments = parser.parse_args()
    use_shared_weights()
    model = GaitModel(read_model(arguments.model))
    people = casia_b.FOR_REPORTING if arguments.report else casia_b.FOR_CHOOSING
    rows = itertools.chain(
        casia_b_rows(model, people, PAPERS if arguments.report else QUICK),
        casia_a_rows(model),
        kth_rows(model),
        casia_c_rows(model),
    )
    print_table(("Rank-1, %", arguments.model), [(name, f"{value:.1f}") for name, value in rows])


if __name__ == "__main__":
    main()
