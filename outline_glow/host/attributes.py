"""Blender's arrays as numpy's. A dtype other than Blender's own is read 40 times slower."""

from typing import Any

import numpy as np

from ..effect.arrays import Array

DTYPES = {"FLOAT": np.float32, "INT": np.int32, "INT8": np.int8, "BOOLEAN": np.bool_}
# On Windows np.int32 and np.uint32 are C's long, which Blender does not take for its own int.
C_TYPES = {np.int32: np.intc, np.uint32: np.uintc}


def read(items: Any, name: str, dtype: Any, width: int = 1) -> Array:
    """One property of every item in a collection."""
    values = np.empty(len(items) * width, C_TYPES.get(dtype, dtype))
    items.foreach_get(name, values)
    return values if width == 1 else values.reshape(-1, width)


def uids(data_blocks: Any) -> Array:
    """The `session_uid` of everything in one of Blender's lists."""
    return read(data_blocks, "session_uid", np.int32)


def positions(data: Any) -> Array:
    if getattr(data, "is_editmode", False) and hasattr(data, "vertices"):
        return read(data.vertices, "co", np.float32, 3)  # The attributes are another mesh's.
    attribute = data.attributes.get("position")
    if attribute is None:
        return np.empty((0, 3), np.float32)
    return read(attribute.data, "vector", np.float32, 3)


def numbers(data: Any, name: str, count: int, default: float) -> Array:
    """A scalar attribute, which Blender leaves out while it has its default everywhere."""
    attribute = data.attributes.get(name)
    if attribute is None or attribute.data_type not in DTYPES or len(attribute.data) != count:
        return np.full(count, default, np.float32 if isinstance(default, float) else type(default))
    return read(attribute.data, "value", DTYPES[attribute.data_type])
