"""A job as JSON text."""
import json
import math
from collections.abc import Mapping
from typing import Any

LARGEST_SAFE_INTEGER = 2**53


def plain(value: Any, place: str) -> Any:
    """With the arrays and numbers of NumPy and pandas as lists and Python's own numbers."""
    if hasattr(value, "to_numpy"):
        value = value.to_numpy()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item, f"{place}[{key!r}]") for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [item if type(item) is float and math.isfinite(item) else plain(item, f"{place}[{index}]")
                for index, item in enumerate(value)]
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{place} is {value}, and a job takes only finite numbers")
    if isinstance(value, int) and abs(value) > LARGEST_SAFE_INTEGER:
        return str(value)
    return value


def encode(job: Mapping[str, Any]) -> bytes:
    return json.dumps(plain(job, "job"), separators=(",", ":")).encode()
