"""What can be played from its start: a video, or a folder of photographs."""

import os
from collections.abc import Iterator
from pathlib import Path

from gaitwatch.sources.clock import GUESSED_FPS, guessed_rate
from gaitwatch.sources.folder import holds_photographs, numbered_images, read_photograph
from gaitwatch.sources.frame import Frame, Sampler
from gaitwatch.sources.shape import corrected
from gaitwatch.sources.source import Source
from gaitwatch.sources.video import Video
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.text import counted


def is_folder(source: Source) -> bool:
    return os.path.isdir(source.address)  # noqa: PTH112  Path's raises on a long address.


def is_silhouettes(source: Source) -> bool:
    """Whether it is a folder of masks, which needs no segmenting."""
    return is_folder(source) and not holds_photographs(numbered_images(Path(source.address)))


class Photographs:
    """A folder of a video's frames."""

    is_live = False

    def __init__(self, source: Source) -> None:
        self.name = source.name
        self.decoded = 0
        self._source = source
        fps = source.fps or GUESSED_FPS
        self._timed = [(place / fps, path) for place, path in numbered_images(Path(source.address))]
        self.duration = self._timed[-1][0] + 1 / fps
        self._start_s = 0.0
        self._unreadable: set[Path] = set()

    def close(self) -> None:
        """No file stays open."""

    def seek(self, seconds: float) -> None:
        self._start_s = seconds

    def frames(self, fps: float) -> Iterator[Frame]:
        sampler = Sampler(fps)
        for seconds, path in self._timed:
            if seconds < self._start_s:
                continue
            self.decoded += 1
            if not sampler.wants(seconds):
                continue
            if (image := read_photograph(path)) is None:
                self._unreadable.add(path)
            else:
                yield Frame.of(seconds, corrected(self._source, image))

    def assumed(self) -> str:
        return "" if self._source.fps else guessed_rate(self.name)

    def damage(self) -> str:
        skipped = counted(len(self._unreadable), "damaged picture")
        return f"{self.name}: skipped {skipped}." if self._unreadable else ""


Recording = Video | Photographs


def open_recording(source: Source) -> Recording:
    if is_silhouettes(source):
        raise GaitwatchError(
            f"{source.name}: this folder holds no photographs. "
            "Use `gaitwatch identify` for silhouettes."
        )
    return Photographs(source) if is_folder(source) else Video(source)
