"""Errors that a user can act on."""


class GaitwatchError(Exception):
    """Something could not be used. The message names the cause and the remedy."""


class SetupError(GaitwatchError):
    """Something that every input needs is missing, so there is no use in trying the next."""


class UsageError(GaitwatchError):
    """The request itself is wrong, so nothing was tried."""


class Cancelled(Exception):
    """Raised from a progress callback to end the work that called it."""


def explain(error: BaseException) -> str:
    """Any error as one message for the user."""
    if isinstance(error, GaitwatchError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'A file'} cannot be used: {error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or use smaller input."
    return f"Unexpected fault: {error!r}. Set GAITWATCH_DEBUG=1 to see where."
