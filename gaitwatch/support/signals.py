"""How the command line takes a request to stop. Only the main thread may call these."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def on_stop(act: Callable[[], object]) -> None:
    """Call `act` on every request to stop."""
    for number in STOPS:
        if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT:  # As by `nohup`
            signal.signal(number, lambda *_: act())


def stop_as_on_ctrl_c() -> None:
    """Unwind on every request to stop, so that unfinished files are removed."""

    def interrupt() -> None:
        raise KeyboardInterrupt

    on_stop(interrupt)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Finish a short step that cannot be undone, so that the user learns of it."""
    before = {number: signal.signal(number, signal.SIG_IGN) for number in STOPS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
