"""Table 3 of the two-path paper, on CASIA-B, with the same short training for each row.

Give it CASIA-B as `gaitwatch pack` wrote it. Runs resume.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.data import gaitwatch, print_table

RUNS, RECIPE, STEPS = Path("runs/ablation"), "two-path-casia-b-small", 1000
NO_VIEW: dict[str, object] = {"view_embedding": "none"}
SPATIAL = NO_VIEW | {"short_term": False, "long_term": False}
VARIANTS: dict[str, dict[str, object]] = {
    "Baseline": SPATIAL | {"flsfe": False, "kernels": [1]},
    "+ MSFE": SPATIAL | {"flsfe": False},
    "+ FLSFE": SPATIAL,
    "+ MSTFE": NO_VIEW,
    "+ view embedding, separate matrices": {"view_matrices": "separate"},
    "+ view embedding, mixed matrices": {"view_matrices": "mixed"},
}


def scores(data: Path, out: Path, network: dict[str, object], home: str) -> list[str]:
    changes = [f"network.{key}={json.dumps(value)}" for key, value in network.items()]
    sets = [part for change in (f"schedule.steps={STEPS}", *changes) for part in ("--set", change)]
    results = out / "results.json"
    if not results.exists():
        gaitwatch(home, "train", RECIPE, "--data", data, "--out", out, *sets)
        gaitwatch(home, "evaluate", data, "--model", out / "model", "--out", out)
    kinds = json.loads(results.read_text(encoding="utf-8"))["probes"]
    return [f"{kind['rank_1']:.1f}" for kind in kinds.values()]


def main(data: Annotated[Path, typer.Argument(exists=True, file_okay=False)]) -> None:
    with TemporaryDirectory() as home:
        rows = (
            [name, *scores(data, RUNS / str(number), network, home)]
            for number, (name, network) in enumerate(VARIANTS.items())
        )
        print_table(("Rank-1, %", "NM", "BG", "CL"), rows)


if __name__ == "__main__":
    typer.run(main)
