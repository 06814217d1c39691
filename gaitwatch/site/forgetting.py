"""Forgetting a person, in the gallery and in the settings."""

from gaitwatch.gallery.gallery import Gallery
from gaitwatch.gallery.labels import gives_away
from gaitwatch.site.settings import change_settings, load_settings
from gaitwatch.sources.address import ANY_FILE
from gaitwatch.support.errors import GaitwatchError, explain
from gaitwatch.support.text import numbered


def _rename_saved_files(gallery: Gallery, name: str) -> bool:
    """A saved camera that is named after its file would write the name into the log again."""
    cameras = load_settings(gallery.home).cameras
    telling = [camera for camera in cameras if gives_away(camera.name, name)]
    for camera in telling:
        camera.name = numbered(ANY_FILE, [other.name for other in cameras])
    if telling:
        change_settings(gallery.home, cameras=cameras)
    return bool(telling)


def forget(gallery: Gallery, name: str) -> str:
    """Returns what still reflects them, in words that do not name them."""
    name = gallery.people.get(name).name
    told = gallery.forget(name)
    try:
        if _rename_saved_files(gallery, name):
            told += " A saved camera still reads a file whose name spells theirs."
    except (GaitwatchError, OSError) as error:
        told += f" The saved cameras were not checked for their name. {explain(error)}"
    return told
