"""Users' text: names, and what keeps them and passwords from being taken for anything else."""

import re
import unicodedata
from datetime import datetime

from gaitwatch.support.errors import UsageError

MOST_NAME_CHARACTERS = 100
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))
_DIRECTION_OVERRIDES = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
_URL_PASSWORD = re.compile(r"(://[^:/@\s]*):.*@")
_NAMED_SECRET = re.compile(
    r"((?:pass(?:word|wd|phrase)?|pwd|pas|token|key|secret|auth|sig(?:nature)?)=)[^&\s]*", re.I
)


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


def without_password(source: str) -> str:
    if "://" not in source:
        return source
    return _URL_PASSWORD.sub(r"\1@", _NAMED_SECRET.sub(r"\1", source))


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return "".join(ascii(c)[1:-1] if _is_control(c) and c != "\n" else c for c in text)


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="milliseconds")


def local_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M:%S")
