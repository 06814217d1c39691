"""Recognise enrolled people by how they walk. docs/integration.md describes the Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gaitwatch.support.errors import GaitwatchError

if TYPE_CHECKING:
    from gaitwatch.live.service import Service
    from gaitwatch.site.cameras import Camera
    from gaitwatch.site.recogniser import Recogniser
    from gaitwatch.site.settings import Settings

__all__ = ["Camera", "GaitwatchError", "Recogniser", "Service", "Settings"]
_HOMES = {
    "Camera": "site.cameras",
    "Recogniser": "site.recogniser",
    "Service": "live.service",
    "Settings": "site.settings",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that quick commands do not wait for OpenCV."""
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"gaitwatch.{_HOMES[name]}"), name)
