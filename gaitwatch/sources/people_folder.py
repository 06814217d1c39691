"""A folder of several people's clips."""

from dataclasses import dataclass, field
from pathlib import Path

from gaitwatch.sources.folder import IMAGES
from gaitwatch.support.errors import GaitwatchError

STRAYS = {".txt", ".md", ".csv", ".json", ".xml", ".pdf", ".db", ".ini", ".srt", ".thm", ".aae"}
LEAST_IMAGES = 4  # Fewer beside a person's clips are portraits, and not the frames of a walk.


@dataclass
class PeopleFolder:
    clips: dict[str, list[Path]] = field(default_factory=dict)  # By name
    unused: list[str] = field(default_factory=list)  # A message for each thing that was left out


def _contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """Its clips and its images, without what operating systems and cameras leave beside them."""
    visible = sorted(
        p for p in folder.iterdir() if not p.name.startswith((".", "__MACOSX", "@eaDir"))
    )
    clips = [p for p in visible if p.is_dir() or p.suffix.lower() not in IMAGES | STRAYS]
    images = [p for p in visible if p.suffix.lower() in IMAGES and not p.is_dir()]
    return clips, images


def _clips_of(person: Path) -> list[Path]:
    clips, images = _contents(person)
    return [*clips, person] if len(images) >= LEAST_IMAGES else clips


def read_people_folder(root: Path) -> PeopleFolder:
    """It may hold NAME/CLIP, NAME/*.png and NAME.mp4."""
    if not root.is_dir():
        raise GaitwatchError(f"{root}: no such folder. Check the path.")
    found = PeopleFolder()
    entries, images = _contents(root)
    for entry in entries:
        if entry.is_dir() and (clips := _clips_of(entry)):
            found.clips.setdefault(entry.name, []).extend(clips)
        elif entry.is_dir():
            found.unused.append(f"{entry}: skipped, since it holds no clip.")
        elif any(map(str.isdigit, entry.stem)):  # Ada-1.mp4 and Ada-2.mp4 are not two people.
            found.unused.append(
                f"{entry}: skipped, since a name with digits may not be a person's. "
                "Move it into a folder that has their name."
            )
        else:
            found.clips.setdefault(entry.stem, []).append(entry)
    if len(images) >= LEAST_IMAGES:
        found.unused.append(
            f"{root}: its own images are skipped. Move them into a folder with the person's name."
        )
    return found
