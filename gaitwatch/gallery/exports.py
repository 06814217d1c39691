"""Taking data out of the gallery: all that is held on a person, or every walk as a dataset."""

import io
import json
import zipfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
from PIL import Image

from gaitwatch.gallery.gallery import Gallery
from gaitwatch.gallery.packed import Label
from gaitwatch.gallery.sightings import Filter
from gaitwatch.outputs.records import sighting_record
from gaitwatch.support import paths
from gaitwatch.support.arrays import Array
from gaitwatch.support.text import iso_time


def export_person(gallery: Gallery, name: str, out: Path) -> None:
    """A ZIP of `person.json` and every silhouette as PNG."""
    with gallery.store.reading():
        person = gallery.people.get(name)
        walks = gallery.walks.of(person.id)
        sightings = list(gallery.sightings.all(Filter(person=person.id)))
        pictures = {f"walks/{w.id}": gallery.walks.silhouettes(w.id) for w in walks}
        pictures |= {f"sightings/{s.id}": gallery.sightings.silhouettes(s.id) for s in sightings}
        sql = "SELECT walk, model, vector FROM embeddings JOIN walks ON id = walk WHERE person = ?"
        embeddings = gallery.store.rows(sql, [person.id])
        audit = gallery.store.rows(
            "SELECT time, action, detail FROM audit WHERE subject = ?", [person.id]
        )
    held = person.record() | {
        "walks": [asdict(walk) | {"added_at": iso_time(walk.added_at)} for walk in walks],
        "sightings": [sighting_record(sighting) for sighting in sightings],
        "audit": [{"time": iso_time(t), "action": a, "detail": d} for t, a, d in audit],
        "embeddings": [
            {"walk": w, "model": m, "vector": np.frombuffer(v, "<f4").tolist()}
            for w, m, v in embeddings
        ],
    }
    with paths.replacing(out) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr("person.json", json.dumps(held, indent=1, ensure_ascii=False))
        for folder, frames in pictures.items():
            for number, frame in enumerate([] if frames is None else frames):
                png = io.BytesIO()
                Image.fromarray(frame).save(png, "PNG")
                archive.writestr(f"{folder}/{number:04d}.png", png.getvalue())


def labelled_walks(gallery: Gallery, only: set[str] | None = None) -> Iterator[tuple[Label, Array]]:
    """The walks of everyone whose consent holds, under opaque ids, with estimated views."""
    for person in gallery.people.all():
        wanted = not person.expired and (only is None or person.id in only)
        for walk in gallery.walks.of(person.id) if wanted else []:
            if (frames := gallery.walks.silhouettes(walk.id)) is not None:
                yield Label(person.id, f"walk-{walk.id:06d}", walk.view, walk.fps), frames
