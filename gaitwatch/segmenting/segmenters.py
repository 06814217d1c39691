"""A segmenter for each source. All of them share one YOLO, which is loaded on first use."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from gaitwatch.segmenting.boxes import Segmenter
from gaitwatch.segmenting.motion import MotionSegmenter
from gaitwatch.segmenting.yolo import Yolo
from gaitwatch.support.errors import SetupError

SHARED_FAILURE_S = 2.0  # Those who waited for one attempt to load YOLO share its failure.


class Segmenters:
    def __init__(self, find_bundle: Callable[[], Path], provider: str) -> None:
        self.provider = provider  # Once YOLO is loaded, the one that really runs it
        self._find_bundle = find_bundle
        self._yolo: Yolo | None = None
        self._failure: SetupError | None = None
        self._failed_at = 0.0
        self._loading = threading.Lock()

    def _load(self) -> Yolo:
        if self._failure and time.monotonic() - self._failed_at < SHARED_FAILURE_S:
            raise self._failure
        try:
            return Yolo(self._find_bundle(), self.provider)
        except SetupError as error:
            self._failure, self._failed_at = error, time.monotonic()
            raise

    def new(self, name: str) -> Segmenter:
        if name == MotionSegmenter.name:
            return MotionSegmenter()
        with self._loading:
            self._yolo = self._yolo or self._load()
            self.provider = self._yolo.provider
            return self._yolo

    def close(self) -> None:
        if self._yolo:
            self._yolo.close()
