"""From the gallery to a matcher."""

from collections.abc import Sequence

from gaitwatch.embedding.embedding import Embedding
from gaitwatch.embedding.model import GaitModel, model_hash, model_in
from gaitwatch.gallery.embeddings import Enrolled
from gaitwatch.gallery.gallery import Gallery
from gaitwatch.gallery.store import DiskFullError
from gaitwatch.matching.matcher import Matcher
from gaitwatch.matching.tuning import Tuning
from gaitwatch.support.progress import Progress, unwatched


def embedded(
    gallery: Gallery, model: GaitModel, walks: Sequence[int], progress: Progress = unwatched
) -> dict[int, Embedding]:
    """Stored walks' embeddings under a network. One that has been deleted meanwhile is left out."""
    made = {}
    for done, walk in enumerate(walks):
        progress(done / len(walks))
        if (silhouettes := gallery.walks.silhouettes(walk)) is not None:
            made[walk] = model.embed(silhouettes)
    return made


def _enrolled(gallery: Gallery, model: GaitModel) -> Enrolled:
    """Walks that another network embedded are embedded anew, and stored if there is room."""
    made = embedded(gallery, model, gallery.embeddings.missing(model.hash))
    try:
        if made:
            gallery.embeddings.put(model.hash, made)
    except DiskFullError:
        return gallery.embeddings.enrolled(model.hash, unstored=made)
    return gallery.embeddings.enrolled(model.hash)


def load_matcher(
    gallery: Gallery, loaded: GaitModel | None, provider: str, threshold: float | None
) -> Matcher:
    """`loaded` is used again if it is still the gallery's network."""
    site = gallery.models.current()
    files = model_in(site)
    model = loaded if loaded and loaded.hash == model_hash(files) else GaitModel(files, provider)
    tuning = Tuning.load(site, model, gallery.store.meta("threshold"), threshold)
    return Matcher(model, _enrolled(gallery, model), gallery.scenes.means(model.hash), tuning)
