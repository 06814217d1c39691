"""Whether a gallery that was enrolled on a CPU serves on a GPU, whose graphs are not in int8.

All graphs run on the CPU here. It takes YOLO's fp16 weights, and works most layers out in fp32.
"""

from collections.abc import Iterator
from itertools import product
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.accuracy import matcher_of, rank_one
from benchmarks.data import print_table, use_shared_weights
from benchmarks.samples import Clip, embedded, kth_clips, pick
from benchmarks.simulation import Passers, Tally
from gaitwatch.cli.options import prepared_bundle
from gaitwatch.embedding.model import GaitModel, as_on_a_gpu, model_in
from gaitwatch.embedding.sessions import CPU
from gaitwatch.segmenting.yolo import PRECISIONS
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.site.settings import Settings

ENROLLED_TAKES, PROBE_TAKES = "12", "34"


def kth_through(precision: str, model: GaitModel) -> list[Clip]:
    with (
        patch.dict(PRECISIONS, {CPU: precision}),
        TemporaryDirectory() as home,
        Recogniser(home, Settings(device="cpu"), prepared_bundle) as recogniser,
    ):
        return embedded(model, kth_clips(recogniser))


def figures(model: GaitModel, held: list[Clip], probes: list[Clip]) -> list[object]:
    """Rank-1 with everyone enrolled. For names, each person in turn is left out as the stranger."""
    first = [hit for _, hit in rank_one(matcher_of(model, held), probes)]
    tally, passers = Tally(), Passers(probes, PROBE_TAKES)
    for stranger in sorted({clip.person for clip in held}):
        others = [clip for clip in held if clip.person != stranger]
        passers.add_to([tally], matcher_of(model, others))
    return [
        f"{sum(first)} of {len(first)}",
        f"{100 * tally.alike_named / tally.alike:.0f}",
        f"{tally.strangers_named} of {tally.strangers}",
        f"{tally.enrolled_misnamed} of {tally.enrolled}",
    ]


def rows() -> Iterator[list[object]]:
    model = GaitModel(model_in({}))
    clips = {
        "CPU": kth_through("int8", model),
        "GPU": kth_through("fp16", GaitModel(as_on_a_gpu(model.files))),
    }
    for enrolled, probed in product(clips, repeat=2):
        held = pick(clips[enrolled], takes=ENROLLED_TAKES)
        probes = pick(clips[probed], takes=PROBE_TAKES)
        yield [enrolled, probed, *figures(model, held, probes)]


def main() -> None:
    use_shared_weights()
    header = ("Enrolled", "Probed", "Rank-1", "Named, %", "Strangers named", "Enrolled misnamed")
    print_table(header, rows())


if __name__ == "__main__":
    main()
