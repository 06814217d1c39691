"""Saving what a camera saw, with outlines and names."""

from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gaitwatch.matching.snapshot import Snapshot
from gaitwatch.outputs.drawing import COLOURS, outlines_of, with_strangers_blurred
from gaitwatch.support.errors import GaitwatchError

MILLISECOND = Fraction(1, 1000)
CONTAINERS = (".mp4", ".mkv", ".mov")


class VideoSaver:
    """Writes fragments as it goes, so that a killed run leaves a file that plays."""

    def __init__(self, path: Path, blur: bool) -> None:
        if path.suffix.lower() not in CONTAINERS:
            raise GaitwatchError(f"{path}: saved video must end in {', '.join(CONTAINERS)}.")
        if path.exists():
            raise GaitwatchError(f"{path} exists already. Choose another name for the saved video.")
        path.touch(mode=0o600)
        self._path = path
        self._blur = blur
        self._last_ms = -1  # The time of the last frame written
        self._failure: GaitwatchError | None = None
        options = {} if path.suffix.lower() == ".mkv" else {"movflags": "frag_keyframe+empty_moov"}
        self._file = av.open(f"file:{path}", "w", options=options)
        self._stream = self._file.add_stream(
            "libx264", 10, {"preset": "veryfast", "g": "20", "bf": "0"}
        )
        self._stream.codec_context.time_base = MILLISECOND

    def write(self, snapshot: Snapshot) -> None:
        """After a failure, which is raised at once and again on closing, it writes nothing."""
        if self._failure:
            return
        image = snapshot.frame.image
        image = with_strangers_blurred(snapshot, image) if self._blur else image
        picture = Image.fromarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
        pen, font = ImageDraw.Draw(picture), ImageFont.load_default(max(picture.height // 36, 9))
        for person in snapshot.people:
            colour, box = COLOURS[person.kind], person.box
            # A stranger's outline is their silhouette, so it is left out with their picture.
            for outline in outlines_of(person) if person.named or not self._blur else []:
                pen.line(np.vstack([outline, outline[:1]]).ravel().tolist(), colour, 2)
            pen.text(
                (box[0], max(box[1], 14)),
                person.label,
                colour,
                font,
                "lb",
                stroke_width=1,
                stroke_fill=0,
            )
        if self._last_ms < 0:
            codec = self._stream.codec_context
            codec.width, codec.height = (side + side % 2 for side in picture.size)
        frame = av.VideoFrame.from_image(picture)
        self._last_ms = max(round(snapshot.frame.time * 1000), self._last_ms + 1)
        frame.pts, frame.time_base = self._last_ms, MILLISECOND
        self._encode(frame)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        try:
            self._file.mux(self._stream.encode(frame))
            if frame is None:
                self._file.close()
        except av.FFmpegError as error:
            self._failure = GaitwatchError(f"{self._path} cannot be written: {error.strerror}.")
            raise self._failure from error

    def close(self) -> None:
        if self._failure:
            with suppress(av.FFmpegError):
                self._file.close()
            raise self._failure
        if self._last_ms >= 0:
            self._encode(None)
        else:
            self._file.close()
            self._path.unlink()
