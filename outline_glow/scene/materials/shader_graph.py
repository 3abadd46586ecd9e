"""How much of a material's surface lets the camera through, worked out from its nodes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Euler, Matrix

from ...data.curves import Keyed
from ...effect.arrays import Array

LEVELS = np.linspace(0, 1, 1025)
LUMINANCE = (0.2126, 0.7152, 0.0722)
# Fresnel effects are taken as seen face on, where they are about this weak.
FACE_ON = 0.1


@dataclass(frozen=True)
class Sampler:
    """One channel of an image, and where on a surface it is read."""

    image: bpy.types.Image
    channel: str  # "Alpha", "Color", "Red", "Green" or "Blue"
    extension: str
    interpolation: str
    coordinates: str  # "UV", "Generated" or "Object"
    uv_map: str  # empty for the one that is active in renders
    mapping: Matrix
    movers: tuple[Any, ...] = ()  # keyed sockets that make `mapping` differ on other frames


@dataclass(frozen=True, eq=False)
class Lookup:
    """A number that depends on one sampler alone, with its value at each of `LEVELS`."""

    sampler: Sampler
    table: Array

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Lookup):
            return False
        return self.sampler == other.sampler and np.array_equal(self.table, other.table)

    def __hash__(self) -> int:
        return hash(self.sampler)


@dataclass(frozen=True, eq=False)
class Changing:
    """A number that differs between frames. On each it is a float, or a sampler's `Lookup`."""

    sampler: Sampler | None = None


# None stands for a number that only a render engine can work out.
Value = float | Lookup | Changing | None


class Weights(NamedTuple):
    """The shares of a shader. What is missing from a sum of 1 is holdout."""

    solid: Value = 0.0
    glass: Value = 0.0
    clear: Value = 0.0


class Outlet(NamedTuple):
    """An output socket, and the group nodes that it lies in from the outermost inward."""

    socket: Any
    path: tuple[Any, ...]


MATH: dict[str, Callable[..., Any]] = {
    "ADD": lambda a, b, c: a + b,
    "SUBTRACT": lambda a, b, c: a - b,
    "MULTIPLY": lambda a, b, c: a * b,
    "DIVIDE": lambda a, b, c: np.where(b == 0, 0, np.divide(a, b)),
    "MULTIPLY_ADD": lambda a, b, c: a * b + c,
    "POWER": lambda a, b, c: np.nan_to_num(np.power(a, b)),
    "MINIMUM": lambda a, b, c: np.minimum(a, b),
    "MAXIMUM": lambda a, b, c: np.maximum(a, b),
    "LESS_THAN": lambda a, b, c: a < b,
    "GREATER_THAN": lambda a, b, c: a > b,
    "ROUND": lambda a, b, c: np.floor(a + 0.5),
}


def combine(function: Callable[..., Any], *values: Value) -> Value:
    samplers = [v.sampler for v in values if isinstance(v, Lookup | Changing) and v.sampler]
    if None in values or any(sampler != samplers[0] for sampler in samplers):
        return None
    if any(isinstance(value, Changing) for value in values):
        return Changing(*samplers[:1])
    with np.errstate(all="ignore"):
        result = function(*(v.table if isinstance(v, Lookup) else v for v in values))
    table = np.asarray(result, np.float64)
    return float(table.flat[0]) if np.ptp(table) < 1e-6 else Lookup(samplers[0], table)


def clamped(value: Value) -> Value:
    return combine(lambda x: np.clip(x, 0, 1), value)


def mix(factor: Value, a: Value, b: Value) -> Value:
    if factor == 0 or a == b:
        return a
    return b if factor == 1 else combine(lambda t, x, y: x + t * (y - x), factor, a, b)


def brightness(value: Any) -> float:
    return float(value if isinstance(value, int | float) else np.dot(value[:3], LUMINANCE))


def origin(socket: Any, path: tuple[Any, ...]) -> Outlet:
    """What feeds an input, past reroutes, muted nodes and the edges of groups.

    Where nothing does, the result is the input that holds the value.
    """
    link = next((link for link in socket.links if link.is_valid and not link.is_muted), None)
    if link is None:
        return Outlet(socket, path)
    node, output = link.from_node, link.from_socket
    if node.mute:
        through = [inner.from_socket for inner in node.internal_links if inner.to_socket == output]
    elif node.type == "REROUTE":
        through = list(node.inputs)
    elif node.type == "GROUP_INPUT" and path:
        through = [each for each in path[-1].inputs if each.identifier == output.identifier]
        path = path[:-1]
    elif node.type == "GROUP":
        nodes = node.node_tree.nodes if node.node_tree else ()
        ends = [end for end in nodes if end.type == "GROUP_OUTPUT" and end.is_active_output]
        through = [s for end in ends for s in end.inputs if s.identifier == output.identifier]
        path = (*path, node)
    else:
        return Outlet(output, path)
    return origin(through[0], path) if through else Outlet(socket, path)


def nested_trees(tree: Any) -> list[Any]:
    """A tree and the groups that it uses."""
    trees = [tree] if tree else []
    for each in trees:
        trees += {getattr(node, "node_tree", None) for node in each.nodes} - {None, *trees}
    return trees


class Graph:
    """Evaluates a material's nodes for a camera ray that hits one side of the surface."""

    def __init__(self, keyed: Keyed, backfacing: bool = False) -> None:
        self.keyed = keyed
        self.backfacing = backfacing
        self.depends_on_side = False
        # Nodes that feed several others would otherwise cost exponential time.
        self._known: dict[Outlet, Any] = {}

    def weights(self, socket: Any, path: tuple[Any, ...] = ()) -> Weights:
        outlet = origin(socket, path)
        if not outlet.socket.is_output or outlet.socket.type != "SHADER":
            return Weights(solid=1.0)
        if outlet not in self._known:
            self._known[outlet] = self._shader(outlet.socket.node, outlet.path)
        return self._known[outlet]

    def value(self, socket: Any, path: tuple[Any, ...]) -> Value:
        """A number, or a colour's brightness."""
        outlet = origin(socket, path)
        if not outlet.socket.is_output:
            return self._held(outlet.socket)
        if outlet not in self._known:
            self._known[outlet] = self._number(*outlet)
        return self._known[outlet]

    def _held(self, socket: Any) -> Value:
        if "default_value" in self.keyed.names(socket):
            return Changing()
        return brightness(getattr(socket, "default_value", 0.0))

    def _shader(self, node: Any, path: tuple[Any, ...]) -> Weights:
        match node.type:
            case "BSDF_PRINCIPLED":
                alpha, metallic, transmission = (
                    clamped(self.value(node.inputs[name], path))
                    for name in ("Alpha", "Metallic", "Transmission Weight")
                )
                glass = mix(metallic, transmission, 0.0)
                solid = mix(glass, 1.0, 0.0)
                return Weights(mix(alpha, 0.0, solid), mix(alpha, 0.0, glass), mix(alpha, 1.0, 0.0))
            case "BSDF_TRANSPARENT":
                tint = self.value(node.inputs["Color"], path)
                if isinstance(tint, float) and 0.01 < tint < 0.99:
                    return Weights(solid=0.02, clear=0.98)  # a tinted pane
                return Weights(solid=mix(tint, 1.0, 0.0), clear=tint)
            case "BSDF_GLASS" | "BSDF_REFRACTION":
                return Weights(glass=1.0)
            case "HOLDOUT":
                return Weights()
            case "MIX_SHADER":
                factor = clamped(self.value(node.inputs[0], path))
                sides = (self.weights(side, path) for side in node.inputs[1:])
                return Weights(*(mix(factor, a, b) for a, b in zip(*sides, strict=True)))
            case "ADD_SHADER":
                sides = (self.weights(side, path) for side in node.inputs)
                return Weights(*(combine(np.add, a, b) for a, b in zip(*sides, strict=True)))
            case "SCRIPT":
                return Weights(None, None, None)
        return Weights(solid=1.0)

    def _number(self, output: Any, path: tuple[Any, ...]) -> Value:
        node = output.node

        def inputs() -> list[Value]:
            return [self.value(socket, path) for socket in node.inputs if socket.enabled]

        match node.type:
            case "VALUE" | "RGB":
                return self._held(output)
            case "TEX_IMAGE":
                return self._image(node, output.identifier, path)
            case "LIGHT_PATH":
                return None if "Length" in output.name else float(output.name == "Is Camera Ray")
            case "NEW_GEOMETRY" if output.identifier == "Backfacing":
                self.depends_on_side = True
                return float(self.backfacing)
            case "FRESNEL" | "LAYER_WEIGHT":
                return FACE_ON
            case "RGBTOBW":
                return inputs()[0]
            case "SEPARATE_COLOR" if node.mode == "RGB":
                source, inner_path = origin(node.inputs[0], path)
                if source.node.type == "TEX_IMAGE" and source.identifier == "Color":
                    return self._image(source.node, output.identifier, inner_path)
            case "INVERT":
                return combine(lambda share, x: x + share * (1 - 2 * x), *inputs())
            case "CLAMP":
                return combine(np.clip, *inputs())
            case "MATH" if node.operation in MATH:
                result = combine(MATH[node.operation], *[*inputs(), 0.0, 0.0][:3])
                return clamped(result) if node.use_clamp else result
            case "MAP_RANGE" if (node.data_type, node.interpolation_type) == ("FLOAT", "LINEAR"):
                number, low, high, new_low, new_high = inputs()
                span = combine(np.subtract, high, low)
                share = combine(MATH["DIVIDE"], combine(np.subtract, number, low), span, 0.0)
                return mix(clamped(share) if node.clamp else share, new_low, new_high)
            case "MIX" if node.data_type == "FLOAT":
                factor, a, b = inputs()
                return mix(clamped(factor) if node.clamp_factor else factor, a, b)
            case "VALTORGB":
                if any(map(self.keyed.names, (node.color_ramp, *node.color_ramp.elements))):
                    return combine(np.add, Changing(), *inputs())
                ramp = node.color_ramp.evaluate
                pick = brightness if output.identifier == "Color" else lambda color: color[3]
                return combine(np.vectorize(lambda level: pick(ramp(level))), *inputs())
        return None

    def _image(self, node: Any, channel: str, path: tuple[Any, ...]) -> Value:
        if node.image is None or (channel == "Alpha" and node.image.alpha_mode == "NONE"):
            return 1.0
        if node.projection != "FLAT" or node.image.source not in {"FILE", "GENERATED"}:
            return None
        identity = Matrix.Identity(4).freeze()
        sampler = Sampler(
            node.image.original, channel, node.extension, node.interpolation, "UV", "", identity
        )
        placed = place(sampler, node.inputs["Vector"], path, self.keyed)
        return Lookup(placed, LEVELS) if placed else None


def place(sampler: Sampler, socket: Any, path: tuple[Any, ...], keyed: Keyed) -> Sampler | None:
    """The sampler with the coordinates that feed a socket, if they are linear on each face."""
    source, path = origin(socket, path)
    node = source.node
    if not source.is_output:
        return sampler if node.type == "TEX_IMAGE" else None
    if node.type == "UVMAP" and not node.from_instancer:
        return replace(sampler, uv_map=node.uv_map)
    if node.type == "TEX_COORD" and not node.object and not node.from_instancer:
        is_known = source.identifier in {"UV", "Generated", "Object"}
        return replace(sampler, coordinates=source.identifier) if is_known else None
    if node.type == "MAPPING" and node.vector_type != "NORMAL":
        settings = [origin(setting, path).socket for setting in node.inputs[1:]]
        if any(setting.is_output or setting.type != "VECTOR" for setting in settings):
            return None
        location, rotation, scale = (tuple(setting.default_value) for setting in settings)
        offset = None if node.vector_type == "VECTOR" else location
        matrix = Matrix.LocRotScale(offset, Euler(rotation), scale)
        if node.vector_type == "TEXTURE":
            matrix.invert_safe()
        movers = (*sampler.movers, *filter(keyed.names, settings))
        mapped = replace(sampler, mapping=(sampler.mapping @ matrix).freeze(), movers=movers)
        return place(mapped, node.inputs["Vector"], path, keyed)
    return None
