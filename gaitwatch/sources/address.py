"""What kind of source a text names, and the part of it that may be shown or stored.

Cameras take passwords in the user part, the path and the query, under any name. So nothing here
looks for secrets: a part is shown only if it is known to be harmless.
"""

import os
import re
from pathlib import PurePath

HIDDEN = "…"
ANY_FILE = "a file"  # The name of a camera that is a file, where the file's own cannot be kept
_SCHEMES = {"rtsp", "rtsps", "rtmp", "rtmps", "rtp", "http", "https", "srt", "tcp", "udp"}
_HOST_AND_PORT = re.compile(r"(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(?::[0-9]{1,5})?")
# The words from which camera makers build their paths. A number of up to three digits is a channel.
_PATH_WORD = (
    "av|axis|amp|cam|camera|cgi|ch|channels?|h|high|isapi|jpe?g|live|low|m3u8|main|media|mjpe?g|"
    "onvif|preview|profile|realmonitor|sdp|snapshot|stream|streaming|sub|subtype|unicast|video"
)
_KNOWN_PATH = re.compile(rf"(?:{_PATH_WORD}|[0-9]{{1,3}}(?![0-9])|[/_.?&=-])*", re.IGNORECASE)
_LONGEST_KNOWN_PATH = 60  # Characters
_ADDRESS_MARKS = re.compile(r"[@?=&#;]|(?<!^[A-Za-z]):")  # The colon of a Windows drive is none.
_DEVICE_LINK = re.compile(r"/dev/(?:v4l/by-[a-z]+/[^/]+|[\w.-]+)")
_FILE_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,3}")
_VIDEO_SUFFIX = (
    "264|265|3g2|3gp|asf|av1|avi|dav|divx|dv|f4v|flv|gif|h264|h265|hevc|ivf|m2t|m2ts|m2v|m4v|mjpe?g|"
    "mkv|mod|mov|mp4|mpe?g|mts|mxf|nut|ogg|ogv|qt|rm|rmvb|ts|vob|webm|wmv|y4m"
)
_NUMBER = r"(?: \([0-9]+\))?"  # What tells two cameras of one name apart
# Format 1 put six hexadecimal digits after the name of a file's scene.
_FILE_LABEL = re.compile(rf".*\.(?:{_VIDEO_SUFFIX}){_NUMBER}(?: [0-9a-f]{{6}})?", re.IGNORECASE)


def is_stream(source: str) -> bool:
    return "://" in source


def device_index(source: str) -> int | None:
    """The number of a camera that is plugged in, if `source` gives one or links to it now."""
    if re.fullmatch("[0-9]{1,4}", source):
        return int(source)
    is_path = not is_stream(source) and "\0" not in source
    node = re.fullmatch("/dev/video([0-9]{1,4})", os.path.realpath(source)) if is_path else None
    return int(node[1]) if node else None


def is_device(source: str) -> bool:
    """A link that udev makes is there only while its camera is plugged in."""
    is_unplugged = _DEVICE_LINK.fullmatch(source) and not os.path.exists(source)  # noqa: PTH110
    return bool(is_unplugged) or device_index(source) is not None


def _shown_stream(source: str) -> str:
    scheme, _, rest = source.strip().partition("://")
    if scheme.lower() not in _SCHEMES:
        return f"{HIDDEN}://{HIDDEN}"
    user, _, after_user = rest.rpartition("@")
    host = re.split(r"[/?#]", after_user)[0]
    # With one of these before it, the @ may lie in a path or query, and the "host" in a password.
    may_be_misread = any(mark in user for mark in "/?#=")
    if may_be_misread or not _HOST_AND_PORT.fullmatch(host):
        return f"{scheme}://{HIDDEN}"
    path = after_user.removeprefix(host)
    known = len(path) <= _LONGEST_KNOWN_PATH and _KNOWN_PATH.fullmatch(path)
    return f"{scheme}://{host}{path if known else '/' + HIDDEN}"


def _shown_missing_file(source: str) -> str:
    """It may be an address whose scheme is missing or mistyped."""
    if _ADDRESS_MARKS.search(source):
        return HIDDEN
    path = PurePath(source)
    is_in_a_folder = os.path.isdir(path.parent)  # noqa: PTH112  Path's raises on a long name.
    return source if is_in_a_folder or _FILE_SUFFIX.fullmatch(path.suffix) else HIDDEN


def shown(source: str) -> str:
    """A source as messages, JSON, topics and the gallery may give it."""
    if is_stream(source):
        return _shown_stream(source)
    if is_device(source) or os.path.lexists(source):
        return source
    return _shown_missing_file(source)


def safe_label(name: str) -> str:
    """A camera's name, with no more of an address in it than may be shown."""
    parts = re.fullmatch(rf"(.*?)({_NUMBER})", name, re.DOTALL)
    return _shown_stream(parts[1]) + parts[2] if parts and is_stream(name) else name


def is_file_label(name: str) -> bool:
    """Whether a camera's or a scene's name is that of a video file."""
    return bool(_FILE_LABEL.fullmatch(name))
