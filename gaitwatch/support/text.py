"""Users' text: names, and what keeps them from being taken for anything else."""

import itertools
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime

from gaitwatch.support.errors import UsageError

MOST_NAME_CHARACTERS = 100
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))
_DIRECTION_OVERRIDES = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def _is_control(character: str) -> bool:
    return unicodedata.category(character) in ("Cc", "Cs") or character in _DIRECTION_OVERRIDES


def clean_name(name: str) -> str:
    """A name as it is stored and shown."""
    name = " ".join(unicodedata.normalize("NFC", name.translate(_INVISIBLE)).split())
    if not name:
        raise UsageError("A name cannot be empty.")
    if len(name) > MOST_NAME_CHARACTERS:
        raise UsageError(f"A name can have at most {MOST_NAME_CHARACTERS} characters.")
    if any(map(_is_control, name)):
        raise UsageError("A name cannot hold control characters. Type it again as plain text.")
    return name


def name_key(name: str) -> str:
    """What two spellings share when they differ only in case, spacing or Unicode form."""
    folded = unicodedata.normalize("NFKC", name.translate(_INVISIBLE)).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())


def numbered(name: str, taken: Iterable[str]) -> str:
    """`name`, or `name (2)` and so on if that is taken."""
    used = set(map(name_key, taken))
    choices = (name if n == 1 else f"{name} ({n})" for n in itertools.count(1))
    return next(choice for choice in choices if name_key(choice) not in used)


def spells(label: str, name: str) -> bool:
    """Whether a file's name holds a person's, as `zoe_NG-2.mp4` holds Zoë Ng."""

    def words(text: str) -> list[str]:
        split = unicodedata.normalize("NFKD", name_key(text))
        unaccented = "".join(c for c in split if not unicodedata.combining(c))
        return re.findall(r"[^\W\d_]+|\d+", unaccented)

    wanted, found = "".join(words(name)), words(label)
    if not wanted:  # A name of symbols alone
        return name_key(name) in name_key(label)
    runs = itertools.combinations(range(len(found) + 1), 2)
    return any("".join(found[start:end]) == wanted for start, end in runs)


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if _is_control(c) and c != "\n" else c for c in text)


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="milliseconds")


def local_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).isoformat(" ", "seconds")
