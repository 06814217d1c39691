"""The gallery as a whole."""

from pathlib import Path

from gaitwatch.gallery.learnt import Scenes, SiteModels
from gaitwatch.gallery.people import People
from gaitwatch.gallery.sightings import Sightings
from gaitwatch.gallery.store import FILE_NAME, Store
from gaitwatch.gallery.walks import Walks
from gaitwatch.support import paths


class Gallery:
    def __init__(self, home: Path | None = None) -> None:
        self.home = home or paths.home()
        self.store = Store(self.home / FILE_NAME)
        self.people = People(self.store)
        self.walks = Walks(self.store)
        self.sightings = Sightings(self.store, self.walks)
        self.scenes = Scenes(self.store)
        self.models = SiteModels(self.store)

    def forget(self, name: str) -> str:
        """Erase a person, and say what still reflects them."""
        name = self.people.get(name).name
        self.people.forget(name)
        if not self.models.generation:
            return f"Forgot {name}. Backups and exports that you made still hold them."
        return (
            f"Forgot {name}. The retrained model may have been fitted to their walks, and then "
            "still reflects them. Drop it with `gaitwatch retrain --reset`, then retrain."
        )

    def tidy(self, retention_days: float) -> None:
        """Enforce retention, and finish an erasure that was interrupted."""
        self.sightings.expire(retention_days)
        self.store.scrub()

    def close(self) -> None:
        self.store.close()
