"""Running one stage of the pipeline beside the next."""

import os
import queue
import threading
from collections.abc import Generator, Iterable
from contextlib import suppress
from typing import Any, TypeVar

Item = TypeVar("Item")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ahead(items: Iterable[Item], depth: int) -> Generator[Item, None, None]:
    """Yield `items`, worked out up to `depth` ahead on another thread. Its errors arrive here."""
    ready: queue.Queue[tuple[bool, Any]] = queue.Queue(depth)
    abandoned = threading.Event()

    def produce() -> None:
        error = None
        try:
            for item in items:
                ready.put((True, item))
                if abandoned.is_set():
                    break
        except BaseException as caught:
            error = caught
        if isinstance(items, Generator):
            items.close()
        ready.put((False, error))

    thread = threading.Thread(target=produce, name="gaitwatch-stage", daemon=True)
    thread.start()
    try:
        while (entry := ready.get())[0]:
            yield entry[1]
        thread.join()
        if entry[1] is not None:
            raise entry[1]
    finally:
        abandoned.set()
        while thread.is_alive():
            with suppress(queue.Empty):
                ready.get(timeout=0.02)
