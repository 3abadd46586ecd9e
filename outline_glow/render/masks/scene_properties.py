"""Gives a mask scene the properties that shaders and drivers read from the scene being rendered."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Scene, ViewLayer

from ...data.curves import drivers_of

# The path of a struct, then one of its custom or registered properties, then perhaps an index.
PATH = re.compile(r'(?P<owner>.*?)(\["(?P<custom>(\\.|[^"\\])*)"\]|\.?(?P<name>\w+))(\[\d+\])?')
MAX_NAME_BYTES = 63


@dataclass(frozen=True)
class SceneProperties:
    attributes: frozenset[str]  # the names in Attribute nodes of the type View Layer
    driver_paths: frozenset[tuple[str, str]]  # context property and data path

    def copy(self, scene: Scene, layer: ViewLayer, target: Scene) -> None:
        """Main thread."""
        target_layer = target.view_layers[0]
        for name in self.attributes:
            # A custom property comes first in Blender's search, even if its name is a path.
            found = (attribute(owner, name) for owner in (layer, scene, scene.world) if owner)
            if (value := next((each for each in found if each is not None), None)) is not None:
                target_layer[name] = value
        for context, path in self.driver_paths:
            source, root = (scene, target) if context == "ACTIVE_SCENE" else (layer, target_layer)
            with suppress(ValueError, KeyError):  # The driver's path leads nowhere.
                copy_property(source, root, path, {target, target.world, target.camera})


def find_scene_properties() -> SceneProperties:
    blocks = list(bpy.data.user_map())
    trees = [tree for block in blocks if (tree := getattr(block, "node_tree", None))]
    names = {
        node.attribute_name
        for tree in (*trees, *bpy.data.node_groups)
        for node in tree.nodes
        if node.bl_idname == "ShaderNodeAttribute" and node.attribute_type == "VIEW_LAYER"
    }
    paths = {path for block in (*blocks, *trees) for path in context_paths(block)}
    valid = (name for name in names if 0 < len(name.encode()) <= MAX_NAME_BYTES)
    return SceneProperties(frozenset(valid), frozenset(paths))


def context_paths(block: Any) -> Iterator[tuple[str, str]]:
    for curve in drivers_of(block) if hasattr(block, "animation_data") else ():
        for variable in curve.driver.variables:
            if variable.type == "CONTEXT_PROP":
                yield variable.targets[0].context_property, variable.targets[0].data_path


def attribute(owner: Any, name: str) -> Any:
    with suppress(ValueError):
        return numbers(owner[name] if name in owner else owner.path_resolve(name))
    return None


def numbers(value: Any) -> Any:
    """A number or a list of them; None for anything else."""
    if isinstance(value, int | float):
        return value
    with suppress(TypeError):
        items = list(value)
        if items and all(isinstance(item, int | float) for item in items):
            return items
    return None


def copy_property(source: Any, target: Any, path: str, own_blocks: set[Any]) -> None:
    if not (match := PATH.fullmatch(path)):
        return
    if match["owner"]:
        source, target = (root.path_resolve(match["owner"]) for root in (source, target))
    if source is None or getattr(target, "id_data", None) not in own_blocks:
        return
    if match["custom"] is not None:
        name = bpy.utils.unescape_identifier(match["custom"])
        if (value := numbers(source[name])) is not None:
            target[name] = value
    # Blender's own settings stay as the mask needs them.
    elif (
        setting := target.bl_rna.properties[match["name"]]
    ).is_runtime and not setting.is_readonly:
        setattr(target, match["name"], getattr(source, match["name"]))
