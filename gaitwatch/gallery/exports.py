"""Taking data out of the gallery: all that is held on a person, or every walk as a dataset."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from PIL import Image

from gaitwatch.embedding.model import model_in, write_model
from gaitwatch.gallery.gallery import Gallery
from gaitwatch.gallery.packed import Label, write_packed
from gaitwatch.gallery.people import Person
from gaitwatch.gallery.sightings import Filter
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.files import filling, replacing
from gaitwatch.support.text import iso_time


def _write_json(
    file: TextIO, record: Mapping[str, Any], lists: Mapping[str, Iterable[Any]]
) -> None:
    """One object. Its lists are written an item at a time, so that none need fit in memory."""
    encode = json.JSONEncoder(ensure_ascii=False).encode
    file.write(encode(record).removesuffix("}"))
    for key, items in lists.items():
        file.write(f",\n{encode(key)}: [")
        file.writelines(f"{',' if n else ''}\n {encode(item)}" for n, item in enumerate(items))
        file.write("]")
    file.write("}\n")


def _records_on(gallery: Gallery, person: Person) -> dict[str, Iterable[Any]]:
    walks = gallery.walks.of(person.id)
    return {
        "walks": (
            asdict(walk) | {"added_at": iso_time(walk.added_at), "seen_at": iso_time(walk.seen_at)}
            for walk in walks
        ),
        "alerts": (alert.record() for alert in gallery.alerts.about(person.id)),
        "sightings": (sighting.record() for sighting in gallery.sightings.all(Filter(person.id))),
        "audit": map(asdict, gallery.audit(person.id)),
        "embeddings": (
            {"walk": walk, "model": model, "vector": vector.tolist()}
            for walk, model, vector in gallery.embeddings.of(person.id)
        ),
    }


def _pictures_of(gallery: Gallery, person: Person) -> Iterator[tuple[str, Array]]:
    """A sighting's frames share one picture, since a ZIP keeps a note of each file in memory."""
    for walk in gallery.walks.of(person.id):
        frames = gallery.walks.silhouettes(walk.id)
        for number, frame in enumerate([] if frames is None else frames):
            yield f"walks/{walk.id}/{number:04d}.png", frame
    for sighting in gallery.sightings.with_silhouettes(person.id):
        if seen := gallery.sightings.walk(sighting):
            yield f"sightings/{sighting}/frames.png", np.hstack(list(seen.silhouettes))


def export_person(gallery: Gallery, name: str, out: Path) -> None:
    """A ZIP of `person.json`, every silhouette as PNG, and any pictures as JPEG."""
    person = gallery.people.get(name)
    with replacing(out) as partial, zipfile.ZipFile(partial, "w") as archive:
        member = archive.open("person.json", "w", force_zip64=True)
        with io.TextIOWrapper(member, encoding="utf-8") as file:
            _write_json(file, person.record(), _records_on(gallery, person))
        for path, picture in _pictures_of(gallery, person):
            png = io.BytesIO()
            Image.fromarray(picture).save(png, "PNG")
            archive.writestr(path, png.getvalue())
        for walk in gallery.walks.of(person.id):
            if jpeg := gallery.walks.picture(walk.id):
                archive.writestr(f"walks/{walk.id}/picture.jpg", jpeg)


def labelled_walks(gallery: Gallery, only: set[str] | None = None) -> Iterator[tuple[Label, Array]]:
    """The walks of everyone whose consent holds, under opaque ids, with estimated views."""
    for person in gallery.people.all():
        wanted = not person.expired and (only is None or person.id in only)
        for walk in gallery.walks.of(person.id) if wanted else []:
            if (frames := gallery.walks.silhouettes(walk.id)) is not None:
                yield Label(person.id, f"walk-{walk.id:06d}", walk.view, walk.fps), frames


def export_dataset(gallery: Gallery, out: Path) -> None:
    """A packed dataset, with the network in use."""
    if not gallery.people.count():
        raise GaitwatchError("Nobody is enrolled, so there is nothing to export.")
    with filling(out) as partial:
        write_packed(partial, labelled_walks(gallery))
        write_model(model_in(gallery.models.current()), partial / "model")
