"""Fine-tuning a model on a site's walks, through to its ONNX files."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from exporters.gait import export_gait
from gaitwatch.embedding.model import ModelFiles, read_model, write_model
from gaitwatch.gallery.packed import InMemory, Label
from gaitwatch.support.arrays import Array
from training.recipe import load_recipe
from training.train import train


def fine_tuned(files: ModelFiles, walks: Iterable[tuple[Label, Array]], device: str) -> ModelFiles:
    """The silhouettes stay in memory, so that a killed run leaves none behind."""
    data = InMemory(walks)
    with TemporaryDirectory(prefix="gaitwatch-") as name:
        folder, recipe = Path(name), load_recipe("fine-tune")
        write_model(files, folder / "start")
        recipe.start_from = folder / "start"
        train(recipe, data, {label.person for label in data.labels}, folder, device)
        export_gait(folder / "model", [data.walk(0)])
        return read_model(folder / "model")
