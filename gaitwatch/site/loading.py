"""From the gallery to a matcher. Whatever another network made is made anew on the way."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gaitwatch.embedding.embedding import Embedding
from gaitwatch.embedding.model import ENCODER, NETWORK_FILES, GaitModel, model_hash, model_in
from gaitwatch.embedding.running import embed
from gaitwatch.gallery.embeddings import Enrolled
from gaitwatch.gallery.gallery import Gallery
from gaitwatch.gallery.learnt import Calibrated
from gaitwatch.gallery.store import DiskFullError
from gaitwatch.matching.bound import reach_at
from gaitwatch.matching.calibration import calibrate, model_reach
from gaitwatch.matching.fitting import LEAST_UNSEEN, UNMEASURED_SCALE, safe_scale, validate_fit
from gaitwatch.matching.matcher import Learnt, Matcher
from gaitwatch.site.fit import Fit
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.progress import Progress, unwatched
from gaitwatch.walks.walking import facing

TRAINED_ON_DOUBT = 1.25  # People whom a network was trained on lie further apart than strangers do.


def embedded(
    gallery: Gallery, model: GaitModel, walks: Sequence[int], progress: Progress = unwatched
) -> dict[int, Embedding]:
    """Stored walks' embeddings under a network. One that has been deleted meanwhile is left out."""
    made = {}
    for done, walk in enumerate(walks):
        progress(done / len(walks))
        if (silhouettes := gallery.walks.silhouettes(walk)) is not None:
            embedding = embed(model, silhouettes)
            view = facing(embedding.view, gallery.walks.approaching(walk))
            made[walk] = replace(embedding, view=view)
    return made


def under(
    gallery: Gallery, model: GaitModel, walks: Enrolled, progress: Progress = unwatched
) -> Matcher:
    """A matcher of the same walks, under another network."""
    made = embedded(gallery, model, walks.walks.tolist(), progress)
    if len(made) < len(walks.walks):
        raise GaitwatchError("Walks were deleted meanwhile. Nothing was changed: try again.")
    return Matcher(model, walks.with_embeddings(list(made.values())))


def _enrolled(gallery: Gallery, model: GaitModel) -> Enrolled:
    """Walks that another network embedded are embedded anew, and stored if there is room."""
    made = embedded(gallery, model, gallery.embeddings.missing(model.hash))
    try:
        if made:
            gallery.embeddings.put(model.hash, made)
    except DiskFullError:
        return gallery.embeddings.enrolled(model.hash, unstored=made)
    return gallery.embeddings.enrolled(model.hash)


def _network_scale(gallery: Gallery, site: Matcher) -> float:
    """For a site's own network, of which nobody knows any longer whom it was trained on."""
    if len(site.enrolled.people) < LEAST_UNSEEN:
        return UNMEASURED_SCALE
    shipped = under(gallery, GaitModel(model_in({})), site.enrolled)
    everyone = np.ones(len(site.enrolled.walks), bool)
    return TRAINED_ON_DOUBT * safe_scale(shipped, site, everyone)


def _fit_anew(gallery: Gallery, site: Matcher, own_network: bool) -> Fit:
    if own_network:
        site = site.changed(scale=_network_scale(gallery, site))
    learnt = site.learnt
    with suppress(GaitwatchError):  # There may be too little to fit to.
        validation = validate_fit(site)
        learnt = validation.learnt if validation.is_better else learnt
    fit = Fit.of(site.model.hash, learnt, site.enrolled)
    with suppress(DiskFullError):
        gallery.models.amend(fit.files(), kept=NETWORK_FILES)
    return fit


def _reach(gallery: Gallery, site: Matcher) -> float:
    """What `calibrate` was asked for is worked out anew for each network."""
    asked = gallery.calibrations.latest()
    if asked is None:
        return 1.0
    if asked.network == site.model.hash:
        return asked.reach
    reach = model_reach(asked.rate)
    with suppress(GaitwatchError):  # There may be too few walks now, or no room to write.
        reach = calibrate(site, asked.rate).now.reach
        gallery.calibrations.keep(Calibrated(asked.rate, reach, site.model.hash))
    return reach


def load_matcher(
    gallery: Gallery, loaded: GaitModel | None, provider: str, threshold: float | None
) -> Matcher:
    """`loaded` is used again if it is still the gallery's network. `threshold` wins if given."""
    stored = gallery.models.current()
    files = model_in(stored)
    model = loaded if loaded and loaded.hash == model_hash(files) else GaitModel(files, provider)
    enrolled, learnt = _enrolled(gallery, model), Learnt(gallery.scenes.means(model.hash))
    if stored:
        fit = Fit.read(stored)
        if fit is None or fit.network != model.hash:  # An earlier release made it.
            fit = _fit_anew(gallery, Matcher(model, enrolled, learnt), ENCODER in stored)
        learnt = replace(learnt, variation=fit.variation, scale=fit.scale)
    site = Matcher(model, enrolled, learnt)
    return site.reaching(reach_at(threshold) if threshold else _reach(gallery, site))
