"""Writing synthetic walkers to disk, in each layout."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from gaitwatch.gallery.packed import write_packed
from gaitwatch.support.threads import cores
from training.datasets.layouts import CASIA_B_CONDITIONS, CASIA_B_VIEWS, FPS, OU_MVLP_VIEWS
from training.recipe import Synthetic
from training.synthetic.cameras import MaskErrors, Viewpoint
from training.synthetic.datasets import varied_walks
from training.synthetic.video import walk_frames, write_video
from training.synthetic.walker import Walker

Watch = Callable[[Iterable[Any], int], Iterable[Any]]  # Wraps an iterable in a progress bar
LEAST_PARALLEL_FRAMES = 20_000  # With fewer, starting workers costs more than it saves.
CHUNK = 64  # People in flight


def _walks(plan: Synthetic, number: int) -> list[Any]:
    return list(varied_walks(plan, number))


def _each_person(work: Callable[[int], Any], plan: Synthetic, frames_each: int) -> Iterator[Any]:
    if plan.people * frames_each < LEAST_PARALLEL_FRAMES or cores() == 1:
        yield from map(work, range(plan.people))
        return
    with ProcessPoolExecutor(cores(), multiprocessing.get_context("spawn")) as pool:
        for start in range(0, plan.people, CHUNK):
            yield from pool.map(work, range(start, min(start + CHUNK, plan.people)))


def _save_masks(
    walker: Walker, condition: str, azimuth: float, frames: int, folder: Path, name: str
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    errors = MaskErrors.draw(walker.rng)
    for number, mask in enumerate(
        walker.masks(condition, Viewpoint(azimuth), errors, np.arange(frames) / FPS), 1
    ):
        Image.fromarray(np.pad(mask, 8)).save(folder / name.format(number), compress_level=1)


def _casia_b(out: Path, plan: Synthetic, number: int) -> None:
    walker, person = Walker(plan.seed, number), f"{number + 1:03d}"
    for condition in CASIA_B_CONDITIONS:
        for view in CASIA_B_VIEWS:
            name = f"{person}-{condition}-{view:03d}-{{:03d}}.png"
            _save_masks(
                walker,
                condition[:2],
                view,
                plan.frames,
                out / person / condition / f"{view:03d}",
                name,
            )


def _ou_mvlp(out: Path, plan: Synthetic, number: int) -> None:
    walker = Walker(plan.seed, number)
    for view in OU_MVLP_VIEWS:
        for sequence in range(2):
            folder = out / f"Silhouette_{view:03d}-{sequence:02d}" / f"{number + 1:05d}"
            _save_masks(walker, "nm", view, plan.frames, folder, "{:04d}.png")


def _folders(out: Path, plan: Synthetic, number: int) -> None:
    walker = Walker(plan.seed, number)
    for walk in range(plan.walks):
        view = (90, 270)[walk % 2]
        folder = out / f"walker-{number + 1}" / f"{walk + 1:02d}-view{view:03d}"
        _save_masks(walker, "nm", view, plan.frames, folder, "{:04d}.png")


def _videos(out: Path, plan: Synthetic, number: int) -> None:
    walker, folder = Walker(plan.seed, number), out / f"walker-{number + 1}"
    folder.mkdir(parents=True, exist_ok=True)
    for walk in range(plan.walks):
        write_video(
            folder / f"{walk + 1:02d}.mp4", walk_frames(walker, number, (90, 270)[walk % 2])
        )


WRITERS = {"casia-b": _casia_b, "ou-mvlp": _ou_mvlp, "folders": _folders, "videos": _videos}


def synthesize(out: Path, layout: str, plan: Synthetic, watch: Watch) -> None:
    walks_each = {"casia-b": 110, "ou-mvlp": 28, "videos": 50 * plan.walks}.get(layout, plan.walks)
    work = partial(_walks, plan) if layout == "packed" else partial(WRITERS[layout], out, plan)
    people = watch(_each_person(work, plan, walks_each * plan.frames), plan.people)
    if layout == "packed":
        write_packed(out, (walk for walks in people for walk in walks))
    else:
        list(people)
