"""The names of cameras and scenes, wherever the gallery holds them."""

import re
import sqlite3

from gaitwatch.sources.address import ANY_FILE, HIDDEN, is_file_label, safe_label
from gaitwatch.support.text import name_key, numbered, spells

_CAMERAS = ("sightings", "track_outcomes")  # Tables with a camera's name
_SCENES = {"scenes": "name", "walks": "scene", "sighting_silhouettes": "scene"}  # With its key
_CUT_ADDRESS = re.compile(r"(?=.*[/@=]).{94,}")  # Format 1 kept only the end of a long address.


def _cameras(db: sqlite3.Connection) -> list[str]:
    sql = " UNION ".join(f"SELECT camera FROM {table}" for table in _CAMERAS)
    return [name for (name,) in db.execute(sql).fetchall()]


def _scenes(db: sqlite3.Connection) -> list[str]:
    sql = " UNION ".join(f"SELECT {column} FROM {table}" for table, column in _SCENES.items())
    return [name for (name,) in db.execute(sql).fetchall()]


def _rename_scene(db: sqlite3.Connection, old: str, new: str) -> None:
    for table, column in _SCENES.items():
        db.execute(f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {column} = ?", [new, old])


def rename_camera(db: sqlite3.Connection, old: str, new: str) -> None:
    """Its sightings, counts, scene and walks all go with it."""
    for table in _CAMERAS:
        db.execute(f"UPDATE OR REPLACE {table} SET camera = ? WHERE camera = ?", [new, old])
    _rename_scene(db, name_key(old), name_key(new))


def forget_files_spelling(db: sqlite3.Connection, name: str) -> None:
    """A file given to `run` is a camera with the file's name, which may well be a person's."""

    def gives_away(label: str) -> bool:
        return is_file_label(label) and spells(label.rpartition(".")[0], name)

    for scene in filter(gives_away, _scenes(db)):
        db.execute("DELETE FROM scenes WHERE name = ?", [scene])
        _rename_scene(db, scene, "")
    for camera in filter(gives_away, _cameras(db)):
        db.execute("DELETE FROM track_outcomes WHERE camera = ?", [camera])
        rename_camera(db, camera, ANY_FILE)


def hide_addresses(db: sqlite3.Connection) -> None:
    """Format 1 named a camera after its address, which could hold a password."""

    def safe(label: str) -> str:
        return HIDDEN if _CUT_ADDRESS.fullmatch(label) else safe_label(label)

    for camera in _cameras(db):
        if safe(camera) != camera:
            rename_camera(db, camera, numbered(safe(camera), _cameras(db)))
    for scene in _scenes(db):
        if safe(scene) != scene:
            _rename_scene(db, scene, numbered(safe(scene), _scenes(db)))
