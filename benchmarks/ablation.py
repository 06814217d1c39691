"""Table 3 of the two-path paper, and GaitSet and GaitGL with and without view embedding.

Each gets the same short training on synthetic walkers, at reduced width. Runs resume.
"""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.accuracy import matcher_of, rank_one, rank_protocols
from benchmarks.data import gaitwatch, print_table, use_shared_weights
from benchmarks.samples import Clip, embedded, pick, real_sets, synthetic_clips
from gaitwatch.cli.options import prepared_bundle
from gaitwatch.embedding.model import GaitModel, read_model
from gaitwatch.site.recogniser import Recogniser

RUNS, RECIPE = Path("runs/ablation"), Path(__file__).with_name("ablation.toml")
NO_VIEW = {"view_embedding": "none"}
SPATIAL = NO_VIEW | {"short_term": False, "long_term": False}
GAITSET = {"name": "gaitset", "widths": [8, 16, 32]}
GAITGL = {"name": "gaitgl", "widths": [8, 8, 16], "strips": [8]}
VARIANTS: dict[str, dict[str, object]] = {
    "Baseline": SPATIAL | {"flsfe": False, "kernels": [1]},
    "+ MSFE": SPATIAL | {"flsfe": False},
    "+ FLSFE": SPATIAL,
    "+ MSTFE": NO_VIEW,
    "+ view embedding": {},
    "GaitSet": GAITSET | NO_VIEW,
    "Vi-GaitSet": GAITSET,
    "GaitGL": GAITGL | NO_VIEW,
    "Vi-GaitGL": GAITGL,
}
COLUMNS = {  # Each is the mean of the protocols whose names start so.
    "KTH, same scenes": "KTH, same",
    "KTH, other scenes": "KTH, enrolled in d1",
    "CASIA-A, same view": "CASIA-A, same",
    "CASIA-A, across views": "CASIA-A, across views",
    "CASIA-C": "CASIA-C",
}


def trained(number: int, changes: dict[str, object], home: str) -> GaitModel:
    out = RUNS / str(number)
    if not (out / "model" / "head.onnx").exists():
        sets = [
            part
            for key, value in changes.items()
            for part in ("--set", f"network.{key}={json.dumps(value)}")
        ]
        gaitwatch(home, "train", RECIPE, "--data", RUNS / "data", "--out", out, *sets)
    return GaitModel(read_model(out / "model"))


def scores(model: GaitModel, sets: dict[str, list[Clip]]) -> Iterator[str]:
    sets = {name: embedded(model, clips, interim=False) for name, clips in sets.items()}
    unseen = sets["synthetic"]
    views = itertools.permutations(("front", "diagonal", "side"), 2)
    groups = [[(pick(unseen, a), pick(unseen, b)) for a, b in views]]
    protocols = [(name, own) for name, own in rank_protocols(sets) if "beside" not in name]
    groups += [
        [s for name, own in protocols if name.startswith(start) for s in own]
        for start in COLUMNS.values()
    ]
    for searches in groups:
        hits = [
            hit for held, probes in searches for _, hit in rank_one(matcher_of(model, held), probes)
        ]
        yield f"{100 * np.mean(hits):.0f}"


def main() -> None:
    use_shared_weights()
    with TemporaryDirectory() as home, Recogniser(home, None, prepared_bundle) as recogniser:
        if not (RUNS / "data").exists():
            gaitwatch(home, "synthesize", RUNS / "data", "--people", 500, "--frames", 8)
        shots = {
            name: (azimuth, 3, 8, 8, 1)
            for name, azimuth in (("front", 0), ("diagonal", 45), ("side", 90))
        }
        sets = real_sets(recogniser) | {"synthetic": synthetic_clips(range(50), shots)}
        rows = (
            [name, *scores(trained(number, changes, home), sets)]
            for number, (name, changes) in enumerate(VARIANTS.items())
        )
        print_table(("Rank-1, %", "Synthetic, across views", *COLUMNS), rows)


if __name__ == "__main__":
    main()
