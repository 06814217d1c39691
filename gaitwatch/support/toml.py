"""Strict TOML files: settings and recipes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import tomlkit
from pydantic import BaseModel, ConfigDict, ValidationError
from tomlkit.exceptions import TOMLKitError

from gaitwatch.support.errors import GaitwatchError


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, validate_assignment=True, hide_input_in_errors=True
    )


Model = TypeVar("Model", bound=Strict)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomlkit.parse(path.read_text(encoding="utf-8-sig")).unwrap()
    except UnicodeDecodeError:
        raise GaitwatchError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except TOMLKitError as error:
        raise GaitwatchError(f"{path} is not valid TOML: {error}") from None


def _described(mistake: Mapping[str, Any]) -> str:
    key = ".".join(map(str, mistake["loc"]))
    is_unknown = mistake["type"] == "extra_forbidden"
    what = "unknown key" if is_unknown else mistake["msg"].removeprefix("Value error, ")
    return f"{key}: {what}" if key else what


def validated(model: type[Model], values: dict[str, Any], origin: object) -> Model:
    """Name each mistake by its key. Values are not echoed: they may hold a password."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        mistakes = "; ".join(map(_described, error.errors()))
        raise GaitwatchError(f"{origin}: {mistakes}") from None
