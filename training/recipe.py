"""A recipe: everything that decides a training run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import tomlkit
from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)
from tomlkit.exceptions import TOMLKitError

from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.toml import Strict, read_toml, validated

RECIPES = Path(__file__).parent / "recipes"
CADENCE_FPS = 10.0  # The frame rate for which the stride rates are laid out
Layout = Literal["packed", "folders", "casia-a", "casia-b", "casia-c", "ou-mvlp", "opengait"]


class Network(Strict):
    name: Literal["two-path", "gaitset", "gaitgl"] = "two-path"
    widths: list[PositiveInt] = Field(default=[32, 64, 128], min_length=3, max_length=4)
    dimensions: PositiveInt = 256  # Of each part's embedding
    strips: list[PositiveInt] = Field(
        default=[2, 8, 8], min_length=1
    )  # n of each R-conv, or GaitGL's
    stride: Literal[1, 2] = 1  # Of the first layer
    batch_norm: bool = False
    window: NonNegativeInt = 0  # Frames. A longer walk is the mean of its windows.
    unit_parts: bool = False  # Each part of the embedding has length 1, in training too.
    # The two-path network only:
    kernels: list[Literal[1, 3, 5]] = Field(default=[1, 3, 5], min_length=1)
    msfe_layers: int = Field(default=3, ge=3)
    flsfe: bool = True
    short_term: bool = True
    long_term: bool = True
    temporal_input: Literal["msfe", "flsfe"] = "msfe"
    steady: NonNegativeInt = 0  # Dimensions of each part's closed-form embedding
    steady_motion: bool = False  # It also reads how much each feature changes between frames.
    steady_views: bool = False  # It removes each view's own mean.
    learnt_share: PositiveFloat = 0.6  # The length of the learnt embedding beside the steady one
    residual: bool = False  # Each R-conv after the first adds to its input.
    pyramid: list[Literal[1, 2, 4, 8, 16]] = Field(default=[1, 2, 4, 8, 16], min_length=1)
    positions: bool = False
    # The view embedding:
    view_embedding: Literal["none", "instead", "after"] = "instead"
    view_matrices: Literal["shared", "separate", "mixed"] = "mixed"
    views: list[float] = Field(
        default=[30.0 * i for i in range(12)], min_length=1
    )  # Azimuths, degrees
    one_sided: bool = False
    part_weights: list[PositiveFloat] = []  # What each part counts for, from the head down
    cadence: NonNegativeInt = 0  # Dimensions of each part that hold the stride rate


class Synthetic(Strict):
    people: int = Field(default=1000, ge=2)
    walks: int = Field(default=16, ge=2)
    frames: PositiveInt = 14
    seed: NonNegativeInt = 0


class Data(Strict):
    path: Path | None = None
    layout: Layout = "packed"
    synthetic: Synthetic | None = None  # Made on first use where `path` is not given
    fresh: bool = False  # Each step renders new walkers; the stored ones only finish the model.
    split: str = "all"  # A named split, or an OpenGait partition file
    fps: PositiveFloat = 10.0  # The rate at which the network sees a walk


class Batch(Strict):
    people: int = Field(default=8, ge=2)
    walks: int = Field(default=8, ge=2)
    frames: int = Field(default=30, ge=3)
    turned: NonNegativeInt = 0  # One-sided networks: extra mirrored walks, for the view loss
    mirror: bool = False  # Mirror half of the walks
    jitter: NonNegativeFloat = 0.0  # Size of a random stretch and lean of each walk
    blots: NonNegativeFloat = 0.0  # How many blots hide parts of each walk, on average
    even_conditions: bool = False  # Bags and coats are drawn as often as normal walks.


class Loss(Strict):
    margin: NonNegativeFloat = 0.2
    triplet: NonNegativeFloat = 1.0
    view: NonNegativeFloat = 0.05
    identity: NonNegativeFloat = 0.0
    contrast: NonNegativeFloat = 0.0
    distil: NonNegativeFloat = 1.0  # Used only with a teacher


class Schedule(Strict):
    steps: PositiveInt = 70_000
    learning_rate: PositiveFloat = 1e-4
    weight_decay: NonNegativeFloat = 0.0
    muon: bool = False
    one_cycle: bool = False
    drop_at: list[PositiveInt] = []  # Steps at which the rate falls to a tenth
    precision: Literal["32-true", "16-mixed", "bf16-mixed"] = "32-true"
    compile: bool = False
    checkpoint_every: PositiveInt = 1000
    workers: NonNegativeInt = 0


class Teacher(Strict):
    """A larger network that is trained first, on the same data, for the recipe's own to copy."""

    network: Network
    schedule: Schedule


class Matching(Strict):
    # The distance between two people before one camera. If not given, it is measured.
    typical: PositiveFloat | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_threshold(cls, values: Any) -> Any:
        """A model of release 0.1.0 holds one, which nothing uses."""
        return (
            {k: v for k, v in values.items() if k != "threshold"}
            if isinstance(values, dict)
            else values
        )


class Recipe(Strict):
    seed: NonNegativeInt = 0
    licence: str = "Subject to the terms of its training data"
    start_from: Path | None = None  # A model folder to fine-tune. Its network replaces this one's.
    network: Network = Network()
    data: Data = Data()
    batch: Batch = Batch()
    loss: Loss = Loss()
    schedule: Schedule = Schedule()
    teacher: Teacher | None = None
    matching: Matching = Matching()


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merged(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in over.items()
    }


def _values(name: str, beside: Path, seen: tuple[Path, ...] = ()) -> dict[str, Any]:
    path = (RECIPES / f"{name}.toml" if name in recipe_names() else beside / name).resolve()
    if not path.is_file():
        raise GaitwatchError(
            f"No recipe {name}. Give a TOML file, or one of: {', '.join(recipe_names())}."
        )
    if path in seen:
        raise GaitwatchError(f"{path}: extends: a recipe cannot extend itself")
    values = read_toml(path)
    if parent := values.pop("extends", None):
        return _merged(_values(str(parent), path.parent, (*seen, path)), values)
    return values


def _change(text: str) -> dict[str, Any]:
    key, _, value = text.partition("=")
    try:
        change: Any = tomlkit.value(value.strip()).unwrap()
    except (TOMLKitError, IndexError):
        change = value  # A bare word or a path
    for part in reversed(key.strip().split(".")):
        change = {part: change}
    return change


def _conflict(recipe: Recipe) -> str | None:
    """What is wrong with keys that are each valid alone."""
    network, weights = recipe.network, recipe.network.part_weights
    if network.cadence and recipe.data.fps != CADENCE_FPS:
        return f"network.cadence needs data.fps = {CADENCE_FPS:g}. Change one of them."
    if weights and (network.name != "two-path" or len(weights) != sum(network.pyramid)):
        return "network.part_weights needs one number for each part of a two-path network, or none."
    if recipe.data.fresh and not recipe.data.synthetic:
        return "data.fresh makes synthetic walkers. Give data.synthetic too."
    if recipe.data.fresh and recipe.loss.identity:
        return "loss.identity needs people who come again. Set it to 0, or data.fresh to false."
    return None


def load_recipe(name: str, changes: Sequence[str] = ()) -> Recipe:
    """A built-in recipe or a file, with `key.path=value` changes applied."""
    values = _values(name, Path())
    for change in changes:
        values = _merged(values, _change(change))
    recipe = validated(Recipe, values, name)
    if conflict := _conflict(recipe):
        raise GaitwatchError(f"{name}: {conflict}")
    return recipe
