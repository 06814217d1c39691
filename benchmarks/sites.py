"""Wrong names, and names, at simulated sites. The worst cell is what counts."""

from collections.abc import Iterator
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks import casia_b
from benchmarks.data import print_table, use_shared_weights
from benchmarks.samples import casia_b_clips, embedded, kth_clips, real_sets
from benchmarks.simulation import SIZES, Cell, Population, Sites, Tally
from gaitwatch.cli.options import prepared_bundle
from gaitwatch.matching.bound import PROMISED_RATE
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.site.settings import Settings


def populations(recogniser: Recogniser, people: range) -> Iterator[Population]:
    model = recogniser.model
    sets = {name: embedded(model, clips) for name, clips in real_sets(recogniser).items()}
    with TemporaryDirectory() as home, Recogniser(home, Settings(segmenter="motion")) as other:
        by_motion = embedded(model, kth_clips(other))
    yield Population("KTH", sets["KTH"], "12", "34")
    yield Population("KTH, YOLO to motion", sets["KTH"], "12", "34", probes=by_motion)
    yield Population("KTH, motion to YOLO", by_motion, "12", "34", probes=sets["KTH"])
    yield Population("KTH, motion", by_motion, "12", "34")
    yield Population("CASIA-A", sets["CASIA-A"], "12", "34")
    # One thermal camera: two normal walks are enrolled, and two more pass it with all the others.
    takes = [c.take if c.scene == "fn" else "x" for c in sets["CASIA-C"]]
    thermal = [
        replace(c, scene="side", take=t) for c, t in zip(sets["CASIA-C"], takes, strict=True)
    ]
    yield Population("CASIA-C", thermal, "01", "23", changed="x")
    yield Population("CASIA-B", casia_b_clips(model, people), "12", "3456", changed="bc")


def _worst(cells: dict[Cell, Tally], rate: str) -> str:
    cell, tally = max(cells.items(), key=lambda item: getattr(item[1], rate))
    share = getattr(tally, rate)
    _, scene, layout, size, learning = cell
    return f"{share:.2%} ({scene}, {layout}, {size}, {learning})" if share else "0"


def _safety_rows(cells: dict[Cell, Tally]) -> Iterator[list[object]]:
    for name in dict.fromkeys(cell[0] for cell in cells):
        own = {cell: tally for cell, tally in cells.items() if cell[0] == name}
        enough = [tally for tally in own.values() if tally.has_enough_trials]
        over = sum(tally.wrong > PROMISED_RATE for tally in enough)
        yield [name, len(own), len(enough), over, _worst(own, "wrong"), _worst(own, "likely")]


def _naming_rows(cells: dict[Cell, Tally]) -> Iterator[list[object]]:
    """Enrolled in the watched view from two walks, with no learning."""
    rows: dict[str, dict[int, list[Tally]]] = {}
    for (name, scene, layout, size, learning), tally in cells.items():
        if (layout, learning) == ("one view", "none"):
            row = f"{name}, {scene}°" if name == "CASIA-B" else name
            rows.setdefault(row, {}).setdefault(size, []).append(tally)

    def named(tallies: list[Tally]) -> str:
        return f"{100 * sum(t.alike_named for t in tallies) / sum(t.alike for t in tallies):.0f}"

    for row, by_size in rows.items():
        yield [row, *(named(by_size[size]) if size in by_size else "" for size in SIZES)]


def report(cells: dict[Cell, Tally]) -> None:
    header = (
        "Set",
        "Cells",
        "With enough trials",
        "Of those, over 1%",
        "Worst wrong",
        "Worst likely",
    )
    print_table(header, _safety_rows(cells))
    print_table(("Named, %, in a gallery of", *SIZES), _naming_rows(cells))


def main(
    choosing: Annotated[bool, typer.Option(help="Use CASIA-B's people 001 to 074.")] = False,
    draws: Annotated[int, typer.Option(help="The fewest galleries for a cell.")] = 20,
) -> None:
    use_shared_weights()
    people = casia_b.FOR_CHOOSING if choosing else casia_b.FOR_REPORTING
    cells: dict[Cell, Tally] = {}
    with TemporaryDirectory() as home, Recogniser(home, None, prepared_bundle) as recogniser:
        for population in populations(recogniser, people):
            cells |= Sites(recogniser.model, population).cells(population.scenes, draws)
    report(cells)


if __name__ == "__main__":
    typer.run(main)
