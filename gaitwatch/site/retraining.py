"""Improving the model from the gallery's own walks."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gaitwatch.embedding.model import ENCODER, GaitModel, ModelFiles
from gaitwatch.gallery.embeddings import Enrolled
from gaitwatch.matching.calibration import self_test
from gaitwatch.matching.matcher import Matcher
from gaitwatch.matching.tuning import Tuning
from gaitwatch.matching.whitening import fit_whitening, held_out_hits, nearest_others
from gaitwatch.site.loading import embedded
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.progress import Progress

LEAST_PEOPLE, LEAST_WALKS = 4, 3
MOST_PEOPLE, MOST_WALKS = 150, 24  # More add time, and nothing that a site-wide fit can use.
FOLDS = 3
LEAST_GAIN = 0.002  # Of rank-1, for the closed form
LEAST_FINE_TUNING_GAIN = 0.02  # Over the closed form: a changed network has more ways to go wrong.
UNSEEN_STRETCH = 0.9  # Strangers lie nearer to each other than the people who were fitted to.
FALSE_ALARMS = 0.01

FineTuner = Callable[[ModelFiles, set[str]], ModelFiles]  # Given the ids of the people to fit to


@dataclass(frozen=True)
class Outcome:
    """Rank-1 on people who were not fitted to."""

    people: int
    walks: int
    before: float
    closed_form: float
    fine_tuned: float | None
    chosen: str | None = None


def material(enrolled: Enrolled) -> Enrolled:
    """The walks to fit to."""
    rng, counts = np.random.default_rng(0), np.bincount(enrolled.owners)
    people = np.flatnonzero(counts >= LEAST_WALKS)
    if len(people) < LEAST_PEOPLE:
        raise GaitwatchError(
            "Too little to retrain on: "
            f"{len(people)} enrolled with {LEAST_WALKS} or more walks, and "
            f"{LEAST_PEOPLE} are needed. Collect several walks of each person, on different days, "
            "cameras and clothes: enrol more clips, or confirm sightings in the window. "
            "A dozen people with ten walks each is plenty."
        )
    rows = [
        rng.permutation(np.flatnonzero(enrolled.owners == p))[:MOST_WALKS]
        for p in rng.permutation(people)[:MOST_PEOPLE]
    ]
    return enrolled.only(np.sort(np.concatenate(rows)))


def _vectors(recogniser: Recogniser, model: GaitModel, walks: Enrolled) -> Array:
    if model is recogniser.model:
        return walks.vectors
    made = embedded(recogniser.gallery, model, walks.walks.tolist())
    if len(made) < len(walks.walks):
        raise GaitwatchError("Walks were deleted meanwhile. Nothing was changed: run it again.")
    return np.array([embedding.vector for embedding in made.values()])


def _validated(walks: Enrolled, fit: Callable[[Array], Array]) -> float:
    """`fit` takes a mask of the walks that it may learn from, and gives every walk's vector."""
    folds = walks.owners % min(FOLDS, len(walks.people))
    hits = [
        held_out_hits(fit(folds != f), walks.owners, np.flatnonzero(folds == f))
        for f in np.unique(folds)
    ]
    return float(np.concatenate(hits).mean())


def switch(
    recogniser: Recogniser, model: GaitModel, whitening: Array | None, progress: Progress
) -> None:
    """Make a model the gallery's: re-embed, recalibrate, and store all that in one transaction."""
    gallery, old = recogniser.gallery, recogniser.matcher
    new_network = model.hash != old.model.hash
    made = embedded(recogniser.gallery, model, gallery.embeddings.missing(model.hash), progress)
    held = old.enrolled
    if new_network and held.people:
        held = held.only(np.isin(held.walks, list(made)))
        held = replace(held, vectors=np.array([made[walk].vector for walk in held.walks]))
    tuning = Tuning(
        max(model.thresholds["threshold"], old.tuning.threshold),
        model.thresholds["typical"],
        whitening,
    )
    if len(held.people) > 1:
        if whitening is not None:  # It stretches distances. Keep the typical one in step.
            rows = np.random.default_rng(0).permutation(len(held.walks))[:2000]
            plain, owners = held.vectors[rows], held.owners[rows]
            stretch = np.median(
                nearest_others(plain @ whitening, owners) / nearest_others(plain, owners).clip(1e-6)
            )
            tuning = replace(tuning, typical=tuning.typical * UNSEEN_STRETCH * float(stretch))
        trials = self_test(Matcher(model, held, gallery.scenes.means(model.hash), tuning))
        if trials.supports(FALSE_ALARMS):  # Fitted people flatter it, so it only tightens.
            tuning = replace(
                tuning, threshold=max(tuning.threshold, trials.threshold(FALSE_ALARMS))
            )
    with gallery.store.writing():
        own_network = new_network or ENCODER in gallery.models.current()
        gallery.models.push((model.files if own_network else {}) | tuning.saved(), model.hash)
        gallery.embeddings.put(model.hash, made)
    recogniser.refresh()


def retrain(recogniser: Recogniser, fine_tune: FineTuner | None, progress: Progress) -> Outcome:
    """Try the closed form and, if given, fine-tuning. Switch only to what validates better."""
    recogniser.refresh()
    current, walks = recogniser.matcher, material(recogniser.matcher.enrolled)
    owners = walks.owners

    def network(fitted: Array, tuned: bool) -> tuple[GaitModel, Array, Array]:
        model = current.model
        if tuned and fine_tune:
            model = GaitModel(fine_tune(model.files, {walks.people[p][0] for p in owners[fitted]}))
        vectors = _vectors(recogniser, model, walks)
        return model, vectors, fit_whitening(vectors[fitted], owners[fitted])

    def score(tuned: bool) -> float:
        return _validated(walks, lambda fitted: np.matmul(*network(fitted, tuned)[1:]))

    # An earlier whitening was fitted to these same people, so only the network is a fair "before".
    before, closed_form = _validated(walks, lambda _: walks.vectors), score(tuned=False)
    outcome = Outcome(
        len(walks.people),
        len(owners),
        before,
        closed_form,
        score(tuned=True) if fine_tune else None,
    )
    tuned = (outcome.fine_tuned or 0) >= max(before, closed_form) + LEAST_FINE_TUNING_GAIN
    if not tuned and closed_form < before + LEAST_GAIN:
        return outcome
    model, _, whitening = network(np.ones(len(owners), bool), tuned)
    if (
        not tuned
        and current.tuning.whitening is not None
        and np.allclose(whitening, current.tuning.whitening, atol=1e-4)
    ):
        return outcome
    switch(recogniser, model, whitening, progress)
    return replace(outcome, chosen="fine-tuned" if tuned else "closed-form")
