"""Enrolling the walks that an operator has ticked, with what the person agreed to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from gaitwatch.site.enrolment import lookalikes
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.walks.walk import Walk


@dataclass(frozen=True)
class Ticked:
    walk: Walk
    scene: str
    still: bytes | None  # A JPEG with nobody else in it


@dataclass(frozen=True)
class Consent:
    """What is None or False leaves an enrolled person's as it is."""

    note: str | None
    expires: date | None
    pictures: bool


def resembled(recogniser: Recogniser, name: str, walks: Sequence[Walk]) -> list[str]:
    """The people whom any of these walks resembles more than `name`."""
    return sorted(set(lookalikes(recogniser, name, walks).values()))


def enrol(recogniser: Recogniser, name: str, ticked: Sequence[Ticked], consent: Consent) -> int:
    """All or none. Returns how many walks were new."""
    gallery, filmed = recogniser.gallery, [(one.walk, one.scene) for one in ticked]
    for one in ticked:
        one.walk.embedding(recogniser.model)  # Slow, so it is done before the gallery is locked.
    with gallery.store.writing():
        new = recogniser.enroll_filmed(name, filmed, consent.note, consent.expires)
        if consent.pictures:
            gallery.people.edit(name, pictures=True)
        for one in ticked:
            gallery.walks.keep_picture(gallery.walks.find(one.walk.silhouettes), one.still)
    return new
