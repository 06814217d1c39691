"""Learning a scene from those who pass."""

from collections.abc import Sequence

from gaitwatch.gallery.gallery import Gallery
from gaitwatch.matching import scenes
from gaitwatch.matching.matcher import Matcher
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.text import name_key
from gaitwatch.walks.walk import Walk


class SceneLearner:
    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self._learners: dict[str, scenes.SceneLearner] = {}

    def saw(self, scene: str, walk: Walk, matcher: Matcher) -> None:
        model = matcher.model
        learner = self._learners.setdefault(scene, scenes.SceneLearner())
        if learnt := learner.add(walk.embedding(model), model.hash, model.thresholds["typical"]):
            self._gallery.scenes.learn(name_key(scene), learnt[0], model.hash, *learnt[1:])

    def forget_old(self) -> None:
        for learner in list(self._learners.values()):
            learner.forget_old()

    def teach(self, scene: str, walks: Sequence[Walk], matcher: Matcher) -> None:
        """Learn a scene anew from unlabelled walks."""
        model, gallery = matcher.model, self._gallery
        means, people = scenes.taught_means(
            [w.embedding(model) for w in walks], model.thresholds["typical"]
        )
        if people < scenes.LEAST_COUNT:
            raise GaitwatchError(
                "A scene is learnt from at least 5 different people, and these walks "
                "seem to be of fewer. Add clips of other people. Nothing was changed."
            )
        with gallery.store.writing():
            gallery.scenes.drop(name_key(scene), model.hash)
            for view, (mean, count) in means.items():
                gallery.scenes.learn(name_key(scene), view, model.hash, mean, count)
