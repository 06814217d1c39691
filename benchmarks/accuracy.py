"""The whole accuracy table, beside the gait-energy-image baseline.

Clips go through the same reader, model and matcher as `enroll` and `identify`, with default
settings. They are read once, since the table needs hundreds of galleries.
"""

import itertools
from collections.abc import Iterator
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.data import PETS, STREET, print_table, use_shared_weights
from benchmarks.samples import (
    Clip,
    embedded,
    enrolled,
    pick,
    read_clips,
    real_sets,
    synthetic_clips,
)
from gaitwatch.cli.options import prepared_bundle
from gaitwatch.embedding.model import GaitModel
from gaitwatch.gallery.learnt import SceneMeans
from gaitwatch.matching.matcher import Matcher
from gaitwatch.matching.scenes import taught_means
from gaitwatch.matching.tuning import Tuning
from gaitwatch.site.recogniser import Recogniser

GALLERIES = 10  # Drawn for each size above one
Trial = tuple[str, float]  # The probe's person, and 1 or 0
Search = tuple[list[Clip], list[Clip], list[Clip]]  # Enrolled, probes, unlabelled


def summary(trials: list[Trial], decimals: int = 0) -> str:
    """The rate, with a 95% interval from resampling people, whose walks are not independent."""
    people, owners = np.unique([person for person, _ in trials], return_inverse=True)
    hits, counts = np.bincount(owners, [hit for _, hit in trials]), np.bincount(owners)
    draws = np.random.default_rng(0).integers(len(people), size=(2000, len(people)))
    low, high = np.percentile(100 * hits[draws].sum(1) / counts[draws].sum(1), [2.5, 97.5])
    return (
        f"{100 * hits.sum() / counts.sum():.{max(decimals, 1)}f} ({low:.{decimals}f} to "
        f"{high:.{decimals}f})"
    )


def baseline(gallery: list[Clip], probes: list[Clip]) -> list[Trial]:
    """The nearest mean silhouette, with mirror images."""
    rows = [(c.person, w.mean(axis=0)) for c in gallery for w in c.walks]
    rows += [(person, image[:, ::-1]) for person, image in rows]
    images, known = np.array([image for _, image in rows]), {person for person, _ in rows}

    def nearest(clip: Clip) -> str:
        return rows[((images - clip.walks[0].mean(axis=0)) ** 2).sum((1, 2)).argmin()][0]

    return [
        (c.person, bool(c.walks) and nearest(c) == c.person) for c in probes if c.person in known
    ]


class Judge:
    def __init__(self, model: GaitModel) -> None:
        self.model, self.tuning = model, Tuning.load({}, model, None, None)

    def taught(self, unlabelled: list[Clip]) -> SceneMeans:
        means = {}
        for scene in {clip.scene for clip in unlabelled}:
            walks = [e for clip in pick(unlabelled, scene) for e in clip.embeddings]
            own, _ = taught_means(walks, self.model.thresholds["typical"])
            means |= {(scene, view): value for view, value in own.items()}
        return means

    def matcher(self, gallery: list[Clip], means: SceneMeans) -> Matcher:
        return Matcher(self.model, enrolled(gallery), means, self.tuning)

    def rank_one(
        self, gallery: list[Clip], probes: list[Clip], unlabelled: list[Clip]
    ) -> list[Trial]:
        """A probe with no walk is a miss. One whose person is not enrolled is left out."""
        matcher = self.matcher(gallery, self.taught(unlabelled))
        return [
            (
                c.person,
                bool(c.walks)
                and matcher.match(c.embeddings[0], c.scene).candidates[0].id == c.person,
            )
            for c in probes
            if (c.person, c.person) in matcher.enrolled.people
        ]

    def names(
        self, galleries: list[list[Clip]], probes: list[Clip], means: SceneMeans
    ) -> tuple[list[Trial], list[Trial]]:
        """For each walk: was it ever given a wrong name? For each enrolled person's clip: named?"""
        wrong, named = [], []
        for gallery in galleries:
            matcher = self.matcher(gallery, means)
            for clip in probes:
                said = [
                    [matcher.match(e, clip.scene).named for e in stages] for stages in clip.stages
                ]
                wrong += [
                    (clip.person, any(n and n.id != clip.person for n in walk)) for walk in said
                ]
                if (clip.person, clip.person) in matcher.enrolled.people:
                    named.append(
                        (clip.person, bool(said and said[0][-1] and said[0][-1].id == clip.person))
                    )
        return wrong, named


def galleries_of(size: int, clips: list[Clip]) -> list[list[Clip]]:
    people, rng = sorted({c.person for c in clips if c.walks}), np.random.default_rng(0)
    groups = (
        [[p] for p in people]
        if size == 1
        else [rng.permutation(people)[:size] for _ in range(GALLERIES)]
    )
    return [[clip for clip in clips if clip.person in group] for group in groups]


def rank_protocols(sets: dict[str, list[Clip]]) -> Iterator[tuple[str, list[Search]]]:
    kth, a, c = sets["KTH"], sets["CASIA-A"], sets["CASIA-C"]
    changes, views = {"diagonal": "d2", "other clothes": "d3", "indoors": "d4"}, ("00", "45", "90")
    yield "KTH, same scenes", [(pick(kth, takes="12"), pick(kth, takes="34"), [])]
    for name, scene in changes.items():
        yield f"KTH, enrolled in d1, {name}", [(pick(kth, "d1"), pick(kth, scene), [])]
    for name, scene in changes.items():  # Each person is probed with scenes learnt from the rest.
        searches = [
            (
                pick(kth, "d1"),
                [x for x in pick(kth, scene) if x.person == p],
                [x for x in pick(kth, f"d1 {scene}") if x.person != p],
            )
            for p in sorted({clip.person for clip in kth})
        ]
        yield f"KTH, scenes learnt, {name}", searches
    yield "CASIA-A, same view", [(pick(a, v, "12"), pick(a, v, "34"), []) for v in views]
    for name, unlabelled in (("", []), (", views learnt", pick(a, takes="12"))):
        pairs = itertools.permutations(views, 2)
        yield (
            f"CASIA-A, across views{name}",
            [(pick(a, u, "12"), pick(a, v, "34"), unlabelled) for u, v in pairs],
        )
    for name, kind in (("fast", "fq"), ("slow", "fs"), ("bag", "fb")):
        yield f"CASIA-C, {name}", [(pick(c, "fn", "01"), pick(c, kind), [])]


def rank_rows(
    judge: Judge, protocols: Iterator[tuple[str, list[Search]]]
) -> Iterator[list[object]]:
    for name, searches in protocols:
        ours = [trial for search in searches for trial in judge.rank_one(*search)]
        theirs = [trial for search in searches for trial in baseline(*search[:2])]
        yield [name, len(ours), summary(theirs).split()[0], summary(ours)]


def naming_protocols(sets: dict[str, list[Clip]]) -> dict[str, Search]:
    kth, a, c = sets["KTH"], sets["CASIA-A"], sets["CASIA-C"]
    return {
        "KTH, same scenes": (pick(kth, takes="12"), pick(kth, takes="34"), pick(kth, takes="12")),
        "KTH, enrolled in d1 only": (pick(kth, "d1"), pick(kth, "d2 d3 d4"), kth),
        "CASIA-A, all views": (pick(a, takes="12"), pick(a, takes="34"), pick(a, takes="12")),
        "CASIA-A, enrolled from the side": (
            pick(a, "00", "12"),
            pick(a, takes="34"),
            pick(a, takes="12"),
        ),
        "CASIA-A, front or back only": (
            pick(a, "90", "12"),
            pick(a, "90", "34"),
            pick(a, "90", "12"),
        ),
        "CASIA-C": (pick(c, "fn", "01"), pick(c, "fq fs fb"), c),
    }


def naming_rows(judge: Judge, sets: dict[str, list[Clip]]) -> Iterator[list[object]]:
    for name, (gallery, probes, unlabelled) in naming_protocols(sets).items():
        half = len({clip.person for clip in gallery}) // 2
        for learnt, means in (("no", {}), ("yes", judge.taught(unlabelled))):
            results = [
                judge.names(galleries_of(size, gallery), probes, means) for size in (1, 5, half)
            ]
            yield [
                name,
                learnt,
                *(summary(w, 2) for w, _ in results),
                *(summary(results[i][1]) for i in (0, 2)),
            ]


def stress_rows(
    judge: Judge, recogniser: Recogniser, sets: dict[str, list[Clip]]
) -> Iterator[list[object]]:
    def row(
        name: str, gallery: list[list[Clip]], probes: list[Clip], means: SceneMeans
    ) -> list[object]:
        wrong, named = judge.names(gallery, probes, means)
        return [
            name,
            f"{sum(hit for _, hit in wrong):.0f} of {len(wrong)}",
            summary(named).split()[0] if named else "",
        ]

    crowds = embedded(
        judge.model, read_clips(recogniser, (PETS, STREET), lambda p: (p.stem, p.stem, ""))
    )
    for name, clips in sets.items():
        yield row(f"Crowd videos against all of {name}", [clips], crowds, {})
        yield row(f"Crowd videos against each one of {name}", galleries_of(1, clips), crowds, {})
    kth = sets["KTH"]
    for count in (1, 2):  # What the learner refuses to store, forced on the matcher
        few = [c for c in kth if c.person in sorted({c.person for c in kth})[:count]]
        means = {
            (s, 0): (enrolled(pick(few, s)).vectors.mean(axis=0), 5.0)
            for s in {c.scene for c in few}
        }
        yield row(
            f"KTH, half enrolled, scene means forced from {count}",
            galleries_of(6, pick(kth, takes="12")),
            pick(kth, takes="34"),
            means,
        )
    many = synthetic_clips(range(1600), {"side": (90, 3, 8, 8, 3)})
    held = embedded(judge.model, pick(many[:3000], takes="12"), interim=False)
    probes = embedded(judge.model, pick(many, takes="3"))
    for size in (10, 100, 1000):
        yield row(
            f"Synthetic, {size:,} enrolled: 600 strangers", [held[: 2 * size]], probes[1000:], {}
        )
        yield row(
            f"Synthetic, {size:,} enrolled: their own walks", [held[: 2 * size]], probes[:size], {}
        )


def door_protocols(judge: Judge) -> Iterator[tuple[str, list[Search]]]:
    shots = {"side": (90, 3, 8, 8, 2), "door": (0, 20, 40, 5, 4)}
    clips = embedded(judge.model, synthetic_clips(range(100), shots), interim=False)
    own, others = clips[:300], clips[300:]
    yield "Synthetic, 50 people: side to door camera", [(pick(own, "side"), pick(own, "door"), [])]
    yield "The same, scenes learnt from 50 others", [(pick(own, "side"), pick(own, "door"), others)]
    yield (
        "The same, enrolled at the door camera",
        [(pick(own, "door", "12"), pick(own, "door", "34"), [])],
    )


def seconds_to_name(judge: Judge, kth: list[Clip]) -> float:
    """The median, from a walk's first usable frame. One that is never named counts as endless."""
    matcher = judge.matcher(pick(kth, takes="12"), {})
    named = [
        [e for e in c.stages[0] if matcher.match(e).named] if c.stages else []
        for c in pick(kth, takes="34")
    ]
    return float(np.median([own[0].frames / judge.model.fps if own else np.inf for own in named]))


def main() -> None:
    use_shared_weights()
    with TemporaryDirectory() as home, Recogniser(home, None, prepared_bundle) as recogniser:
        recogniser.segmenter()
        judge = Judge(recogniser.model)
        sets = {name: embedded(judge.model, clips) for name, clips in real_sets(recogniser).items()}
        protocols = itertools.chain(rank_protocols(sets), door_protocols(judge))
        print_table(
            ("Rank-1, %", "Probes", "Baseline", "Gaitwatch (95% interval)"),
            rank_rows(judge, protocols),
        )
        header = (
            "%",
            "Scenes learnt",
            "Wrong name, gallery of 1",
            "of 5",
            "of half",
            "Named, gallery of 1",
            "of half",
        )
        print_table(header, naming_rows(judge, sets))
        print_table(
            ("Stress", "Walks given a wrong name", "Named, %"), stress_rows(judge, recogniser, sets)
        )
        print(f"KTH, first usable frame to name: {seconds_to_name(judge, sets['KTH']):.1f} s")


if __name__ == "__main__":
    main()
