"""What a pattern can read of a mesh: anything that runs evenly across each triangle."""

from typing import Any, NamedTuple

import numpy as np

from ...effect.arrays import Array
from ...host import attributes
from ...scene.geometry.meshes import corner_vertices, in_texture_space, uv_points
from . import NeedsRender

# By data type, the property that holds an attribute's values, and their number.
VALUES = {
    "FLOAT": ("value", 1),
    "FLOAT_VECTOR": ("vector", 3),
    "FLOAT_COLOR": ("color", 4),
    "BYTE_COLOR": ("color", 4),
}


class Coordinates(NamedTuple):
    kind: str  # "Generated", "Object", "World", "UV" or "Attribute"
    name: str = ""  # of the UV map or attribute; empty for the one that is active in renders
    output: str = ""  # of an attribute's node
    space: Any = None  # the evaluated object that "World" coordinates are relative to


def coordinates_of(node: Any, output: str) -> Coordinates | None:
    match node.type, output:
        case "TEX_COORD", "Object" if node.object:
            return Coordinates("World", space=node.object)
        case "TEX_COORD", "Generated" | "Object" | "UV" if not node.from_instancer:
            return Coordinates(output)
        case "NEW_GEOMETRY", "Position":
            return Coordinates("World")
        case "UVMAP", _ if not node.from_instancer:
            return Coordinates("UV", node.uv_map)
        case "VERTEX_COLOR", _ if node.layer_name:
            return Coordinates("Attribute", node.layer_name, output)
        case "ATTRIBUTE", _ if node.attribute_type == "GEOMETRY":
            return Coordinates("Attribute", node.attribute_name, output.replace("Color", "Grey"))
    return None


def read_coordinates(wanted: Coordinates, data: Any, matrices: Array) -> Array:
    """(face corners, 3), for the copies of a mesh at `matrices`."""
    if wanted.kind == "UV":
        return uv_points(data, wanted.name)
    if wanted.kind == "Attribute":
        return read_attribute(wanted, data)
    points = attributes.positions(data)
    if wanted.kind == "Generated":
        if data.texco_mesh:
            raise NeedsRender
        undeformed = attributes.read(data.vertices, "undeformed_co", np.float32, 3)
        points = in_texture_space(data, undeformed)
    elif wanted.kind == "World":
        if (matrices != matrices[0]).any():  # Each copy has another cut.
            raise NeedsRender
        matrix = matrices[0]
        if wanted.space:
            matrix = np.array(wanted.space.matrix_world.inverted_safe()) @ matrix
        points = points @ matrix[:3, :3].T + matrix[:3, 3]
    return points.astype(np.float32)[corner_vertices(data)]


def read_attribute(wanted: Coordinates, data: Any) -> Array:
    found = data.attributes.get(wanted.name)
    if not (found and found.data_type in VALUES and found.domain in {"POINT", "CORNER"}):
        raise NeedsRender
    name, width = VALUES[found.data_type]
    values = attributes.read(found.data, name, np.float32, width).reshape(-1, width)
    if wanted.output == "Alpha":
        values = values[:, 3:] if width == 4 else np.ones_like(values)
    elif wanted.output == "Fac":
        values = values[:, :3].mean(axis=1, keepdims=True)
    elif wanted.output == "Grey" and np.ptp(values[:, :3], axis=1).max() > 1e-6:
        raise NeedsRender  # As a number, Cycles takes this colour's brightness and EEVEE its mean.
    values = np.broadcast_to(values[:, :3], (len(values), 3))
    return values[corner_vertices(data)] if found.domain == "POINT" else values
