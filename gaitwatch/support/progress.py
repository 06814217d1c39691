"""How long work says how far it has got."""

from collections.abc import Callable

Progress = Callable[[float], None]  # Told the share done. It may raise `Cancelled`.


def unwatched(_share: float) -> None:
    """For work that nobody is waiting on."""
