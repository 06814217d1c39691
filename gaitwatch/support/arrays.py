"""The array type used in signatures. Shapes and element types are stated beside each use."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
