"""How far a material's true displacement can move a surface."""

import math
from typing import Any

import numpy as np

from .links import Origin, Scope
from .shader_graph import Graph, Steps, ramp_levels
from .values import LEVELS, Needs, Value, combine, unknown
from .visibility import VisibilityRules, material_output

UP_TO_ONE = Value(np.array([0.0, 1.0]), Needs.ENGINE)
# Other files, and other colour spaces, can hold any number.
INTEGER_FILES = (".png", ".jpg", ".jpeg", ".webp", ".tga", ".bmp")
PLAIN_SPACES = {"sRGB", "Non-Color"}


class HeightGraph(Graph):
    """Knows the bounds of the textures that give heights."""

    def _number(self, origin: Origin) -> Steps:
        node: Any = origin.node
        match None if node.mute else node.type:
            case "DISPLACEMENT":
                values = []
                for name in ("Height", "Midlevel", "Scale"):
                    values.append((yield node.inputs[name]))
                return combine(lambda height, middle, scale: (height - middle) * scale, *values)
            case "TEX_NOISE" if node.noise_type == "FBM" and node.normalize:
                return UP_TO_ONE
            case "TEX_WAVE" | "TEX_GRADIENT":
                return UP_TO_ONE
        return (yield from super()._number(origin))

    def _ramp(self, ramp: Any, output: Any, level: Value) -> Value:
        levels = ramp_levels(ramp, output, LEVELS[::4])
        return Value(np.array([levels.min(), levels.max()]), Needs.ENGINE)

    def _image(self, node: Any, channel: str, scope: Scope) -> Value:
        image = node.image
        is_integer = image and image.filepath.lower().endswith(INTEGER_FILES)
        is_plain = is_integer and image.colorspace_settings.name in PLAIN_SPACES
        return UP_TO_ONE if is_plain else unknown()


def displacement_reach(material: Any, rules: VisibilityRules) -> float:
    """In the object's space, for an evaluated material. It may be far too high, or infinite."""
    graph = HeightGraph(rules.keyed)
    socket = material_output(material, rules.engine).inputs["Displacement"]
    node = graph.links.origin(socket, Scope()).node
    if not node or node.mute or node.type != "DISPLACEMENT":
        return math.inf
    if node.space != "OBJECT" or node.inputs["Normal"].is_linked:
        return math.inf
    offset = graph.evaluate(socket)
    return max(-offset.low, offset.high)
