"""OpenGait's pickled arrays, read without running anything that the file names."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError

# All that a pickled NumPy array calls, under any protocol and either NumPy's module names
NUMPY_NAMES = {"_reconstruct", "_frombuffer", "ndarray", "dtype"}


class _Call:
    """Stands in for whatever was pickled, and only records its arguments."""

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.split(".")[0] == "numpy" and name in NUMPY_NAMES:
            return _Call
        if (module, name) == ("_codecs", "encode"):  # How protocol 2 spells bytes
            return lambda text, _: text.encode("latin-1")
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")


def read_pickle(path: Path) -> Array:
    """(frames, 64, 44) from a uint8 array (frames, 64, 64) or (frames, 64, 44)."""
    try:
        with path.open("rb") as file:
            call = _Unpickler(file, encoding="latin-1").load()
        if call.state:
            _, shape, dtype, fortran, data = call.state
        else:
            data, dtype, shape, order = call.arguments[:4]
            fortran = order == "F"
        if dtype.arguments[0] != "u1" or tuple(shape[1:]) not in ((64, 64), (64, 44)):
            raise ValueError("it is not a uint8 array of 64-row silhouettes")
        frames = np.frombuffer(data, np.uint8).reshape(shape, order="F" if fortran else "C")
    except (
        pickle.UnpicklingError,
        EOFError,
        AttributeError,
        TypeError,
        ValueError,
        IndexError,
    ) as error:
        raise GaitwatchError(f"{path} is not an OpenGait silhouette pickle: {error}.") from error
    margin = (shape[2] - 44) // 2
    return frames[:, :, margin : margin + 44]
