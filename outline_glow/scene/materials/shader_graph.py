"""How much of a material's surface the camera sees, worked out from its nodes.

A result is exact only if every node upstream of it is understood. Nodes that give colour alone
are never visited.
"""

from collections.abc import Callable, Generator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from mathutils import Euler, Matrix

from ...data.curves import Keyed
from .links import Links, Origin, Scope
from .values import (
    BY_SIDE,
    LEVELS,
    LUMINANCE,
    OBJECT_ALPHA,
    ONE,
    ZERO,
    Needs,
    Sampler,
    Value,
    clamped,
    combine,
    mix,
    unknown,
)


class Shares(NamedTuple):
    """Of a shader, from 0 to 1. A holdout is neither shown nor clear; added light can be both."""

    shown: Value = ONE
    glass: Value = ZERO  # part of what is shown
    clear: Value = ZERO


# Yields an input socket of its node whenever it needs that input's value, and is sent the value.
Steps = Generator[Any, Any, Any]

OPAQUE_SHADERS = ("BSDF_", "EMISSION", "SUBSURFACE", "BACKGROUND", "VOLUME", "PRINCIPLED_VOLUME")
VIEW_NODES = {"FRESNEL", "LAYER_WEIGHT"}
VIEW_OUTPUTS = {"Incoming", "Reflection", "View Vector"}
# These differ between the surfaces that one camera ray passes through.
RAY_MEASURES = {"Ray Length", "Transparent Depth", "Portal Depth"}
MATH: dict[str, Callable[..., Any]] = {
    "ADD": np.add,
    "SUBTRACT": np.subtract,
    "MULTIPLY": np.multiply,
    "MULTIPLY_ADD": lambda a, b, c: a * b + c,
    "MINIMUM": np.minimum,
    "MAXIMUM": np.maximum,
    "LESS_THAN": np.less,
    "GREATER_THAN": np.greater,
    "ROUND": lambda a: np.floor(a + 0.5),
    "FLOOR": np.floor,
    "CEIL": np.ceil,
}
NON_MONOTONIC_MATH: dict[str, Callable[..., Any]] = {
    "DIVIDE": lambda a, b: np.where(b == 0, 0, np.divide(a, b)),
    "POWER": np.power,
    "ABSOLUTE": np.abs,
    "SQRT": np.sqrt,
    "SINE": np.sin,
    "COSINE": np.cos,
    "FRACT": lambda a: a - np.floor(a),
}


def brightness(socket: Any) -> float:
    value: Any = getattr(socket, "default_value", 0.0)
    if socket.type == "RGBA":
        return float(np.dot(value[:3], LUMINANCE))
    if socket.type == "VECTOR":
        return float(np.mean(value[:]))
    return float(value) if isinstance(value, int | float) else 0.0


class Graph:
    """One material's nodes, as a camera ray meets them.

    With `by_angle`, a value's two sides are not front and back, but face on and edge on.
    """

    def __init__(
        self, keyed: Keyed, by_angle: bool = False, has_opaque_colors: bool = False
    ) -> None:
        self.keyed = keyed
        self.by_angle, self.has_opaque_colors = by_angle, has_opaque_colors
        self.color_layers: set[str] = set()  # the colour attributes whose alpha was read
        self.links = Links()
        self._known: dict[Origin, Any] = {}

    @property
    def is_rewired(self) -> bool:
        """Whether keys, on Mute for one, make other nodes of those that were read."""
        return any(map(self.keyed.names, self.links.passed))

    def evaluate(self, socket: Any) -> Any:
        """The `Shares` or the `Value` in an input of the material's own tree."""
        stack: list[tuple[Origin, Steps]] = []
        result = self._open(socket, Scope(), stack)
        while stack:
            origin, steps = stack[-1]
            try:
                result = self._open(steps.send(result), origin.scope, stack)
            except StopIteration as done:
                result = self._known[stack.pop()[0]] = done.value
        return result

    def _open(self, socket: Any, scope: Scope, stack: list[tuple[Origin, Steps]]) -> Any:
        """An input's value if it is at hand. If not, its node goes on the stack."""
        origin, wants_shader = self.links.origin(socket, scope), socket.type == "SHADER"
        if wants_shader and not (origin.node and origin.socket.type == "SHADER"):
            return Shares()
        if not origin.node:
            return self._held(origin.socket)
        if origin.socket.type == "SHADER" and not wants_shader:
            return unknown()
        if origin in self._known:
            return self._known[origin]
        self._known[origin] = Shares() if wants_shader else unknown()  # ends a circle of links
        stack.append((origin, self._shader(origin.node) if wants_shader else self._number(origin)))
        return None

    def _held(self, socket: Any) -> Value:
        is_keyed = "default_value" in self.keyed.names(socket)
        return Value(brightness(socket), Needs.SETTING | Needs.KEYS if is_keyed else Needs.SETTING)

    def _shader(self, node: Any) -> Steps:
        inputs = node.inputs
        match node.type:
            case "BSDF_PRINCIPLED":
                alpha = clamped((yield inputs["Alpha"]))
                glass = clamped((yield inputs["Transmission Weight"]))
                if not glass.is_always(ZERO):
                    glass = mix(clamped((yield inputs["Metallic"])), glass, ZERO)
                return Shares(alpha, mix(alpha, ZERO, glass), mix(alpha, ONE, ZERO))
            case "BSDF_TRANSPARENT" | "EEVEE_SPECULAR":
                clear = clamped((yield inputs.get("Transparency") or inputs["Color"]))
                return Shares(mix(clear, ONE, ZERO), ZERO, clear)
            case "BSDF_GLASS" | "BSDF_REFRACTION":
                return Shares(glass=ONE)
            case "HOLDOUT":
                return Shares(shown=ZERO)
            case kind if kind.startswith(OPAQUE_SHADERS) and kind != "BSDF_RAY_PORTAL":
                return Shares()
        sides = []
        for socket in inputs:
            if socket.type == "SHADER":
                sides.append((yield socket))
        shares = list(zip(*sides, strict=True))
        if node.type == "ADD_SHADER":
            return Shares(*(added(*pair) for pair in shares))
        # Whatever chooses between shaders that are alike cannot matter, as with most Mix Shaders.
        if sides and all(each.is_always(first) for first, *rest in shares for each in rest):
            return sides[0]
        if node.type == "MIX_SHADER":
            factor = clamped((yield inputs[0]))
            return Shares(*(mix(factor, *pair) for pair in shares))
        return Shares(*[clamped(unknown())] * 3)

    def _number(self, origin: Origin) -> Steps:
        """A number, or a colour's brightness."""
        output, node, scope = origin
        if node.mute:
            return unknown()
        match node.type:
            case "VALUE" | "RGB":
                return self._held(output)
            case "TEX_IMAGE":
                return self._image(node, output.identifier, scope)
            case "LIGHT_PATH" if output.identifier not in RAY_MEASURES:
                return Value(float(output.identifier == "Is Camera Ray"))
            case "NEW_GEOMETRY" if output.identifier == "Backfacing":
                return ZERO if self.by_angle else BY_SIDE
            case kind if kind in VIEW_NODES and self.by_angle:
                return BY_SIDE
            case "OBJECT_INFO" if output.identifier == "Alpha":
                return Value(LEVELS, Needs.SETTING | Needs.KEYS, OBJECT_ALPHA)
            case "VERTEX_COLOR" if output.identifier == "Alpha":
                self.color_layers.add(node.layer_name)
                return Value(1.0, Needs.SETTING) if self.has_opaque_colors else unknown()
            case "SEPARATE_COLOR" if node.mode == "RGB":
                color, image, inner = self.links.origin(node.inputs[0], scope)
                if (
                    image
                    and not image.mute
                    and image.type == "TEX_IMAGE"
                    and color.identifier == "Color"
                ):
                    return self._image(image, output.identifier, inner)
        values = []
        for socket in node.inputs:
            if socket.enabled:
                values.append((yield socket))
        return self._computed(node, output, values)

    def _computed(self, node: Any, output: Any, values: list[Value]) -> Value:
        match node.type:
            case "RGBTOBW":
                return values[0]
            case "INVERT":
                return combine(lambda share, x: x + share * (1 - 2 * x), *values)
            case "CLAMP" if node.clamp_type == "MINMAX":
                return combine(np.clip, *values)
            case "MATH" if node.operation in MATH or node.operation in NON_MONOTONIC_MATH:
                function = MATH.get(node.operation) or NON_MONOTONIC_MATH[node.operation]
                result = combine(function, *values, is_monotonic=node.operation in MATH)
                return clamped(result) if node.use_clamp else result
            case "MAP_RANGE" if (node.data_type, node.interpolation_type) == ("FLOAT", "LINEAR"):
                share = combine(range_share, *values[:3], is_monotonic=False)
                return mix(clamped(share) if node.clamp else share, *values[3:])
            case "MIX" if node.data_type == "FLOAT" or is_plain_color_mix(node):
                return mix(clamped(values[0]) if node.clamp_factor else values[0], *values[1:])
            case "VALTORGB":
                return self._ramp(node.color_ramp, output, values[0])
        is_viewed = node.type in VIEW_NODES or output.identifier in VIEW_OUTPUTS
        return unknown(*values, needs=Needs.VIEW if is_viewed else Needs.NOTHING)

    def _ramp(self, ramp: Any, output: Any, level: Value) -> Value:
        look_up = partial(ramp_levels, ramp, output)
        is_keyed = any(map(self.keyed.names, (ramp, *ramp.elements)))
        needs = level.needs | Needs.SETTING | (Needs.KEYS if is_keyed else Needs.NOTHING)
        return combine(look_up, level._replace(needs=needs), is_monotonic=False)

    def _image(self, node: Any, channel: str, scope: Scope) -> Value:
        image = node.image
        if image is None or (channel == "Alpha" and has_no_alpha(image)):
            return Value(1.0, Needs.SETTING)
        placement = self._placement(node, scope)
        if not placement or node.projection != "FLAT" or image.source not in {"FILE", "GENERATED"}:
            return unknown()
        sampler = Sampler(image.original, channel, node.extension, node.interpolation, *placement)
        return Value(LEVELS, Needs.SETTING | Needs.IMAGE, sampler)

    def _placement(self, texture: Any, scope: Scope) -> tuple[str, str, Matrix] | None:
        """A sampler's coordinates, UV map and mapping, if they are linear on each face."""
        output, node, scope = self.links.origin(texture.inputs["Vector"], scope)
        if not node:
            return "UV", "", Matrix.Identity(4).freeze()
        mapping = Matrix.Identity(4)
        while node and not node.mute and node.type == "MAPPING" and node.vector_type != "NORMAL":
            settings = [self.links.origin(socket, scope) for socket in node.inputs[1:]]
            if any(each.node or each.socket.type != "VECTOR" for each in settings):
                return None
            location, rotation, scale = (each.socket.default_value[:] for each in settings)
            offset = None if node.vector_type == "VECTOR" else location
            matrix = Matrix.LocRotScale(offset, Euler(rotation), scale)
            mapping @= matrix.inverted_safe() if node.vector_type == "TEXTURE" else matrix
            output, node, scope = self.links.origin(node.inputs["Vector"], scope)
        if node and node.type == "UVMAP" and not node.from_instancer:
            return "UV", node.uv_map, mapping.freeze()
        is_own = node and node.type == "TEX_COORD" and not (node.object or node.from_instancer)
        if is_own and output.identifier in {"UV", "Generated", "Object"}:
            return output.identifier, "", mapping.freeze()
        return None


def ramp_levels(ramp: Any, output: Any, levels: Any) -> Any:
    weights = (*LUMINANCE, 0) if output.identifier == "Color" else (0, 0, 0, 1)
    colors = [ramp.evaluate(each) for each in np.ravel(levels).tolist()]
    return np.dot(colors, weights).reshape(np.shape(levels))


def added(a: Value, b: Value) -> Value:
    if a.is_always(ONE) or b.is_always(ONE):
        return ONE
    return clamped(combine(np.add, a, b))


def range_share(number: Any, low: Any, high: Any) -> Any:
    return NON_MONOTONIC_MATH["DIVIDE"](number - low, high - low)


def is_plain_color_mix(node: Any) -> bool:
    return node.data_type == "RGBA" and node.blend_type == "MIX" and not node.clamp_result


def has_no_alpha(image: Any) -> bool:
    """As far as can be told without loading it."""
    is_jpeg = image.source == "FILE" and image.filepath.lower().endswith((".jpg", ".jpeg"))
    return is_jpeg or image.alpha_mode == "NONE"
