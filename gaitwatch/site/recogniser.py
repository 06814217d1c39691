"""The gallery, the model and the segmenter together: what enrols and identifies."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import Any

from gaitwatch.embedding.embedding import Embedding
from gaitwatch.embedding.model import GaitModel, model_hash, model_in
from gaitwatch.embedding.sessions import LABELS, best_provider
from gaitwatch.gallery.gallery import Gallery
from gaitwatch.matching.matcher import Matcher
from gaitwatch.matching.scenes import LEAST_COUNT, LEAST_PEOPLE, taught_means
from gaitwatch.matching.tuning import Tuning
from gaitwatch.matching.verdict import Result, Verdict
from gaitwatch.segmenting.boxes import Segmenter
from gaitwatch.segmenting.motion import MotionSegmenter
from gaitwatch.segmenting.weights import exported_bundle
from gaitwatch.segmenting.yolo import Yolo
from gaitwatch.site.settings import Settings, load_settings
from gaitwatch.support.errors import GaitwatchError, SetupError
from gaitwatch.support.text import clean_name, name_key
from gaitwatch.walks.clips import FOLDER_FPS, ClipWalks, Progress, folder_walks, video_walks
from gaitwatch.walks.walk import Walk


def _unwatched(_share: float) -> None:
    return


class Recogniser:
    """Safe to share between threads. Close it, or use it in a `with` block."""

    def __init__(
        self,
        home: Path | str | None = None,
        settings: Settings | None = None,
        find_bundle: Callable[[str | None], Path] = exported_bundle,
    ) -> None:
        with ExitStack() as undo:
            self.gallery = Gallery(Path(home) if home else None)
            undo.callback(self.gallery.close)
            self.settings = settings or load_settings(self.gallery.home)
            self.gallery.tidy(self.settings.retention_days)
            self._provider = best_provider(self.settings.device)
            self._find_bundle = find_bundle
            self._yolo: Yolo | None = None
            self._yolo_error: tuple[SetupError, float] | None = None
            self._loading, self._refreshing = threading.Lock(), threading.Lock()
            self._revision: Any = None
            self._load(None)
            undo.pop_all()

    def __enter__(self) -> "Recogniser":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._yolo:
            self._yolo.close()
        self.gallery.close()

    @property
    def model(self) -> GaitModel:
        return self.matcher.model

    @property
    def provider(self) -> str:
        return LABELS[self._yolo.provider if self._yolo else self._provider]

    def segmenter(self) -> Segmenter:
        """A segmenter for one source. YOLO is loaded on first use."""
        if self.settings.segmenter == "motion":
            return MotionSegmenter()
        with self._loading:
            if self._yolo_error and time.monotonic() - self._yolo_error[1] < 2:
                raise self._yolo_error[0]  # Those who waited for the same attempt share its fate.
            try:
                self._yolo = self._yolo or Yolo(
                    self._find_bundle(self.settings.yolo), self._provider
                )
            except SetupError as error:
                self._yolo_error = (error, time.monotonic())
                raise
        return self._yolo

    def embeddings_under(
        self, model: GaitModel, walks: Sequence[int], progress: Progress = _unwatched
    ) -> dict[int, Embedding]:
        made = {}
        for done, walk in enumerate(walks):
            progress(done / len(walks))
            if (silhouettes := self.gallery.walks.silhouettes(walk)) is not None:
                made[walk] = model.embed(silhouettes)
        return made

    def _load(self, model: GaitModel | None) -> None:
        gallery = self.gallery
        with gallery.store.reading():
            revision, site = (
                (gallery.store.meta("revision"), date.today()),
                gallery.models.current(),
            )
        files = model_in(site)
        if model is None or model.hash != model_hash(files):
            model = GaitModel(files, self._provider)
        if stale := gallery.walks.unembedded(model.hash):
            gallery.walks.set_embeddings(model.hash, self.embeddings_under(model, stale))
        tuning = Tuning.load(site, model, gallery.store.meta("threshold"), self.settings.threshold)
        self.matcher = Matcher(
            model, gallery.walks.enrolled(model.hash), gallery.scenes.means(model.hash), tuning
        )
        self._revision = revision

    def refresh(self) -> None:
        """Take up enrolments, deletions, expiry and a new model, whichever process made them."""
        with self._refreshing:
            if self._revision != (self.gallery.store.meta("revision"), date.today()):
                self._load(self.model)

    def walks_in(
        self, clip: str | Path, fps: float = FOLDER_FPS, progress: Progress = _unwatched
    ) -> ClipWalks:
        """The walks in a video, or in a folder of silhouettes taken at `fps`."""
        try:
            if "://" not in str(clip) and Path(clip).is_dir():
                return folder_walks(str(clip), fps, self.model.fps)
            return video_walks(str(clip), self.segmenter, self.model.fps, progress)
        except OSError as error:
            raise GaitwatchError(
                f"{clip}: cannot be read ({error.strerror}). Check the path."
            ) from error

    def judge(self, walk: Walk, scene: str = "") -> Verdict:
        matcher = self.matcher
        return matcher.match(walk.embedding(matcher.model), name_key(scene))

    def results(self, found: ClipWalks, scene: str = "") -> list[Result]:
        """A verdict on each walk. Of two walks at one time, only the better can take a name."""
        self.refresh()
        judged = [Result.of(found.source, walk, self.judge(walk, scene)) for walk in found.walks]

        def outdone(result: Result) -> bool:
            mine = result.verdict.named
            return mine is not None and any(
                other is not result
                and (theirs := other.verdict.named)
                and theirs.id == mine.id
                and theirs.score >= mine.score
                and other.start_s <= result.end_s
                and result.start_s <= other.end_s
                for other in judged
            )

        return [
            Result.of(r.source, r.walk, r.verdict.unnamed()) if outdone(r) else r for r in judged
        ]

    def identify(self, clip: str | Path, scene: str = "") -> list[Result]:
        return self.results(self.walks_in(clip), scene)

    def teach_scene(self, scene: str, walks: Sequence[Walk]) -> None:
        """Learn a scene anew from unlabelled walks."""
        model, gallery = self.model, self.gallery
        means, people = taught_means(
            [w.embedding(model) for w in walks], model.thresholds["typical"]
        )
        if people < LEAST_COUNT:
            raise GaitwatchError(
                f"A scene is learnt from at least {LEAST_PEOPLE} different people, and these walks "
                f"seem to be of fewer. Add clips of other people. Nothing was changed."
            )
        with gallery.store.writing():
            gallery.scenes.drop(name_key(scene), model.hash)
            for view, (mean, count) in means.items():
                gallery.scenes.learn(name_key(scene), view, model.hash, mean, count)

    def enroll(
        self,
        name: str,
        walks: Sequence[Walk],
        scene: str = "",
        consent: str | None = None,
        expires: date | None = None,
    ) -> int:
        """Store walks under a name, all or none. Returns how many were new."""
        name, gallery, model = clean_name(name), self.gallery, self.model
        if not walks:
            raise GaitwatchError("Choose at least one walk to enrol.")
        embeddings = [walk.embedding(model) for walk in walks]
        with gallery.store.writing():
            person = gallery.people.ensure(name)
            ids = [
                gallery.walks.add(person, w.silhouettes, model.fps, name_key(scene)) for w in walks
            ]
            new = {i: embedding for i, embedding in zip(ids, embeddings, strict=True) if i}
            gallery.walks.set_embeddings(model.hash, new)
            if consent is not None:
                gallery.people.set_consent(name, consent)
            if expires:
                gallery.people.set_expiry(name, expires)
        return len(new)
