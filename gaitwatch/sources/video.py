"""Video through PyAV, with its rotation, pixel shape and timing put right."""

import struct
import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from gaitwatch.sources.address import HIDDEN, is_stream, shown
from gaitwatch.sources.frame import MOST_PIXELS, Frame, Sampler, check_size, thumbnail_of
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError

OPEN_TIMEOUT_S, READ_TIMEOUT_S = 5.0, 3.0
LONGEST_PAUSE_S = 10.0  # A longer step between timestamps is a jump in the clock.
STREAM_OPTIONS = {"rtsp_transport": "tcp", "analyzeduration": "500000", "fpsprobesize": "0"}
# Before release 19, which Python 3.10 cannot have, PyAV refuses a file whose tags are not UTF-8.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
LUMA_FIRST = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "nv12", "gray"}


def _open(source: str) -> av.container.InputContainer:
    name, options = shown(source), {"max_pixels": str(MOST_PIXELS)}
    av.logging.set_level(None)  # FFmpeg's own messages quote the URL, password and all.
    try:
        if is_stream(source):
            timeout = (OPEN_TIMEOUT_S, READ_TIMEOUT_S)
            return av.open(source, options=options | STREAM_OPTIONS, timeout=timeout, **ANY_TAGS)
        if name == HIDDEN:
            raise GaitwatchError(
                "That source is neither a file nor an address such as rtsp://HOST/PATH. "
                "It is not repeated here, in case it holds a password."
            )
        if not Path(source).exists():
            raise GaitwatchError(f"{name}: no such file. Check the path.")
        return av.open(f"file:{source}", options=options, **ANY_TAGS)
    except av.FFmpegError as error:
        if is_stream(source):
            cause = "no answer" if isinstance(error, av.error.ExitError) else error.strerror
            text = f"cannot open the stream ({cause}). Check its address, password and network."
        elif isinstance(error, PermissionError):
            text = "permission denied. Let this user read it."
        else:
            text = "not a video, or cut off before its index was written. Export it again."
        raise GaitwatchError(f"{name}: {text}") from None


class _Display:
    """Turns decoded pictures into what a player would show."""

    def __init__(self, first: av.VideoFrame, pixel_shape: float) -> None:
        self.coded = (first.width, first.height)
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix)) if matrix else (1, 0, 0, 0, 1)
        self.transposed = abs(b) > abs(a)
        self.flips = (c < 0, b < 0) if self.transposed else (a < 0, d < 0)
        self.square = (max(1, round(first.width * pixel_shape)), first.height)
        self.size = self.square[::-1] if self.transposed else self.square
        self._reformatter, self._lock = VideoReformatter(), threading.Lock()

    def _upright(self, picture: Array) -> Array:
        if self.transposed:
            picture = cv2.transpose(picture)
        if any(self.flips):
            picture = cv2.flip(picture, -1 if all(self.flips) else int(self.flips[0]))
        return picture

    def _image(self, decoded: av.VideoFrame) -> Array:
        with self._lock:
            picture: Array = self._reformatter.reformat(
                decoded, format="bgr24", threads=1
            ).to_ndarray()
        if decoded.interlaced_frame:  # Two moments in one picture would comb the moving legs.
            picture = picture[::2]
        if picture.shape[1::-1] != self.square:
            picture = cv2.resize(picture, self.square)
        return self._upright(picture)

    def frame(self, time: float, decoded: av.VideoFrame) -> Frame:
        if decoded.format.name not in LUMA_FIRST or decoded.planes[0].line_size < 0:
            return Frame.of(time, self._image(decoded))
        plane = decoded.planes[0]
        luma = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
        small = self._upright(thumbnail_of(luma[: decoded.height, : decoded.width]))
        return Frame(time, self.size, small, partial(self._image, decoded))


class Video:
    """An open file or stream."""

    def __init__(self, source: str) -> None:
        self.name, self._container = shown(source), _open(source)
        try:
            streams = self._container.streams.video
            moving = [s for s in streams if not s.disposition & av.stream.Disposition.attached_pic]
            if not moving or self._container.format.name in ("tty", "image2", "png_pipe"):
                raise GaitwatchError(
                    f"{self.name}: this holds no video. "
                    "Give a video file or a folder of silhouettes."
                )
            self._stream = moving[0]
            if self._stream.codec_context is None:
                raise GaitwatchError(f"{self.name}: its codec is unknown. Export it as H.264.")
            check_size(self._stream.width, self._stream.height, self.name)
        except GaitwatchError:
            self.close()
            raise
        stream = self._stream
        if not is_stream(source):  # Frame threads add delay, which a live source cannot afford.
            stream.thread_type, stream.thread_count = "AUTO", 0 if stream.height > 600 else 1
        length = stream.duration and stream.time_base and stream.duration * stream.time_base
        self.duration = float(length or (self._container.duration or 0) / av.time_base)
        self.is_recording = self.duration > 0 or self._container.format.name == "hls"
        self.fps = float(stream.guessed_rate or stream.average_rate or 25)
        self.decoded, self.time = 0, 0.0
        self._origin: float | None = None
        self._errors, self._sought = 0, False

    def close(self) -> None:
        self._container.close()

    def seek(self, time: float) -> None:
        """Go to the key frame at or before `time`."""
        assert self._stream.time_base
        try:
            self._container.seek(
                int((time + (self._origin or 0)) / self._stream.time_base), stream=self._stream
            )
        except av.FFmpegError:
            return  # A raw stream has no index: it plays on from where it is.
        self._sought, self.time = True, -1.0

    def _pictures(self, late: Callable[[float], bool]) -> Iterator[av.VideoFrame]:
        skipping = False
        try:
            for packet in self._container.demux(self._stream):
                self._errors += packet.is_corrupt
                if packet.dts is not None and packet.time_base and packet.size:
                    behind = late(float(packet.dts * packet.time_base))
                    if skipping := behind or (skipping and not packet.is_keyframe):
                        continue
                try:
                    yield from self._stream.decode(packet)
                except av.FFmpegError:
                    self._errors += 1
        except av.FFmpegError:
            self._errors += 1

    def _advance(self, stamp: float | None) -> bool:
        """Move the clock to a picture's timestamp. True if the timestamps jumped."""
        expected = self.time + 1 / self.fps if self.decoded else 0.0
        if stamp is not None and self._origin is None:
            self._origin = stamp - expected
        time = expected if stamp is None or self._origin is None else stamp - self._origin
        jumped = self.time >= 0 and not -1 < time - self.time < LONGEST_PAUSE_S
        if jumped and stamp is not None:  # Joined files, or a recorder that stops when all is still
            if time < self.time:
                self._origin, time = stamp - expected, expected
        elif self.decoded and time <= self.time:  # AVI stamps B-frames in the order of decoding.
            time = self.time + 1e-3
        self.time = time
        self.decoded += 1
        return jumped

    def frames(
        self, fps: float, late: Callable[[float], bool] = lambda _: False
    ) -> Iterator[Frame]:
        """Frames at up to `fps`. While `late(timestamp)`, packets are dropped undecoded."""
        sampler, display, broken = Sampler(fps), None, False
        for picture in self._pictures(late):
            broken |= self._advance(picture.time)
            if not sampler.wants(self.time):
                continue
            if display is None or display.coded != (picture.width, picture.height):
                display = _Display(picture, float(self._stream.sample_aspect_ratio or 1))
                check_size(*display.size, self.name)
            frame = display.frame(self.time, picture)
            frame.after_break, broken = broken, False
            yield frame
        if not self.decoded:
            raise GaitwatchError(
                f"{self.name}: no frame could be decoded. It is damaged, or its frames are past "
                "the limit of 8192×4320. Export it again."
            )

    def damage(self) -> str:
        """Once read to the end: what the user should know if part of it was missing."""
        declared = self.duration
        if self._container.format.name == "avi":  # A cut one's duration is guessed from its size.
            declared = self._stream.frames * float(self._stream.time_base or 0)
        slack = 0.2 if self._stream.duration else 0.5  # Otherwise the duration may be the sound's.
        if self._sought or not (self._errors or self.time + 1 / self.fps < declared - slack):
            return ""
        return f"{self.name}: truncated or damaged. Using the {self.time:.1f} s that could be read."
