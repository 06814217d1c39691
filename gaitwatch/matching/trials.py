"""Letting enrolled walks play strangers and newcomers, so that a gallery can test itself."""

from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np

from gaitwatch.gallery.embeddings import Enrolled
from gaitwatch.matching.matcher import LEAST_NAMED_FRAMES, Matcher, Probes
from gaitwatch.support.arrays import Array
from gaitwatch.support.progress import Progress, unwatched

FOLDS = 3
AT_ONCE = 100  # Walks compared in one step, which bounds the memory that a large gallery needs


@dataclass(frozen=True)
class Trials:
    """One row for each walk. A distance is in bounds, and infinite where no name could be given."""

    people: Array  # Ids
    as_stranger: Array  # To whoever comes first, with its own person hidden
    has_mate: Array  # Another walk of its person was enrolled.
    is_first: Array  # Its own person came first.
    as_themselves: Array  # To its own person, where they came first

    @staticmethod
    def joined(parts: Iterable["Trials"]) -> "Trials":
        tables = [[getattr(part, field.name) for field in fields(part)] for part in parts]
        return Trials(*map(np.concatenate, zip(*tables, strict=True)))


def folds(enrolled: Enrolled) -> list[Array]:
    """Masks of walks. Each person's walks are all in one."""
    count = min(FOLDS, len(enrolled.people))
    return [enrolled.owners % count == fold for fold in range(count)]


def _some_trials(matcher: Matcher, probes: Enrolled, rows: Array) -> Trials:
    held = matcher.enrolled
    held_ids = np.array([person for person, _ in held.people])
    ids = np.array([person for person, _ in probes.people])[probes.owners[rows]]
    walks = Probes(probes.vectors[rows], probes.spreads[rows], probes.frames[rows])
    own = ids[:, None] == held_ids[held.owners]
    itself = probes.walks[rows, None] == held.walks

    stranger, themselves = matcher.compare(walks, own), matcher.compare(walks, itself)
    has_mate = (own & ~itself).sum(axis=1) > 0
    is_first = has_mate & (held_ids[themselves.people[:, 0]] == ids)
    return Trials(
        people=ids,
        as_stranger=np.where(stranger.contested, np.inf, stranger.bounds[:, 0]),
        has_mate=has_mate,
        is_first=is_first,
        as_themselves=np.where(is_first & ~themselves.contested, themselves.bounds[:, 0], np.inf),
    )


def try_walks(matcher: Matcher, probes: Enrolled, progress: Progress = unwatched) -> Trials:
    """A probe that is itself enrolled is hidden from itself. Too short a one is left out."""
    rows = np.flatnonzero(probes.frames >= LEAST_NAMED_FRAMES)
    if not len(rows):
        nothing = np.zeros(0, bool)
        return Trials(np.zeros(0, str), np.zeros(0), nothing, nothing, np.zeros(0))
    parts = []
    for start in range(0, len(rows), AT_ONCE):
        progress(start / len(rows))
        parts.append(_some_trials(matcher, probes, rows[start : start + AT_ONCE]))
    return Trials.joined(parts)
