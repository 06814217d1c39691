"""The names of cameras and scenes, wherever the gallery holds them."""

import re
import sqlite3

from gaitwatch.sources.address import ANY_FILE, HIDDEN, is_file_label, safe_label
from gaitwatch.support.text import name_key, numbered, spells

_CAMERAS = ("sightings", "track_outcomes", "alerts", "learning")  # Tables with a camera's name
LEARNING_ACTIONS = (
    "learning start",
    "learning stop",
)  # In the audit log, a camera is their subject.
_ABOUT_A_CAMERA = f"action IN {LEARNING_ACTIONS}"
_SCENES = {"scenes": "name", "walks": "scene", "sighting_silhouettes": "scene"}  # With its key
_CUT_ADDRESS = re.compile(r"(?=.*[/@=]).{94,}")  # Format 1 kept only the end of a long address.


def _cameras(db: sqlite3.Connection) -> list[str]:
    sql = " UNION ".join(f"SELECT camera FROM {table}" for table in _CAMERAS)
    sql += f" UNION SELECT subject FROM audit WHERE {_ABOUT_A_CAMERA}"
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
    db.execute(f"UPDATE audit SET subject = ? WHERE subject = ? AND {_ABOUT_A_CAMERA}", [new, old])
    _rename_scene(db, name_key(old), name_key(new))


def gives_away(label: str, name: str) -> bool:
    """A file given to `run` is a camera with the file's name, which may well be a person's."""
    return is_file_label(label) and spells(label.rpartition(".")[0], name)


def is_spelt(db: sqlite3.Connection, name: str) -> bool:
    return any(gives_away(label, name) for label in _scenes(db) + _cameras(db))


def forget_files_spelling(db: sqlite3.Connection, name: str) -> None:
    for scene in (scene for scene in _scenes(db) if gives_away(scene, name)):
        db.execute("DELETE FROM scenes WHERE name = ?", [scene])
        _rename_scene(db, scene, "")
    for camera in (camera for camera in _cameras(db) if gives_away(camera, name)):
        for table in ("track_outcomes", "learning"):
            db.execute(f"DELETE FROM {table} WHERE camera = ?", [camera])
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
