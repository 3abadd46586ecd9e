"""Node groups that run the scene's colour management in the compositor."""

from typing import Any

import bpy
from bpy.types import NodeSocket, NodeTree, Scene

from ...data.curves import Keyed
from ...data.tags import Role, mark
from ...host.compat import VERSION
from ...scene.color import exact
from ...scene.color.view_transform import Grade, settings_path, white_balance

NAME = ".Outline Glow Colors"
# Alpha Over alone is right where there is hardly any outline, or hardly any backdrop to be seen.
# It is also exact there, which Blender's way back from the display is not.
FAINT_ALPHA = 1 / 25
FAINT_BACKDROP = 1 / 300

Value = NodeSocket | float | tuple[float, ...]


def display_mix(scene: Scene, grade: Grade, keeps_alpha: bool) -> NodeTree:
    """Mixes an overlay with a picture as a display would, in place of Alpha Over's result."""
    nodes = _Nodes(scene, grade, keeps_alpha, ("Result", "Picture", "Overlay", "Backing"))
    result, picture, overlay, backing = nodes.given
    over = nodes.add("CompositorNodeAlphaOver")
    colors = [socket for socket in over.inputs if socket.type == "RGBA"]
    nodes.feed(colors, nodes.to_display(picture), nodes.to_display(overlay))
    mixed = nodes.from_display(over.outputs[0])
    if not grade.transform.may_be_negative:
        mixed = nodes.mix("LIGHTEN", 1.0, mixed, (0, 0, 0, 1))

    alpha, backdrop, faint = nodes.alpha(overlay), picture, FAINT_ALPHA
    if keeps_alpha:
        # Here the overlay is made for a clear backdrop, and light cannot be told from paint.
        light = nodes.math("MULTIPLY_ADD", nodes.alpha(backing), -1 / faint, 1.0, clamp=True)
        backdrop, faint = nodes.math("MULTIPLY", nodes.alpha(picture), light), faint / 10
    showing = nodes.math("MULTIPLY_ADD", alpha, -1 / FAINT_BACKDROP, 1 / FAINT_BACKDROP)
    share = nodes.math(
        "MULTIPLY",
        nodes.math("MULTIPLY", alpha, 1 / faint, clamp=True),
        nodes.math("MULTIPLY", backdrop, showing, clamp=True),
    )
    return nodes.finish(nodes.mix("MIX", share, result, mixed))


def view_transform(scene: Scene, grade: Grade) -> NodeTree:
    """Gives the picture that Standard displays as the scene's colour management does its input."""
    nodes = _Nodes(scene, grade, scene.render.image_settings.color_mode == "RGBA", ("Picture",))
    return nodes.finish(nodes.to_display(nodes.given[0], is_exact=True))


class _Nodes:
    """Builds a node group."""

    def __init__(
        self, scene: Scene, grade: Grade, has_alpha: bool, inputs: tuple[str, ...]
    ) -> None:
        self.scene, self.grade, self.has_alpha = scene, grade, has_alpha
        self.view: Any = scene.path_resolve(f"{settings_path(scene)}view_settings")
        self.animated = Keyed().names(self.view)
        self.tree = mark(bpy.data.node_groups.new(NAME, "CompositorNodeTree"), Role.SPLICE)
        for side, names in (("INPUT", inputs), ("OUTPUT", ("Image",))):
            for name in names:
                socket = self.tree.interface.new_socket(
                    name, in_out=side, socket_type="NodeSocketColor"
                )
                socket.default_value = (0, 0, 0, 0)
        self.given = self.add("NodeGroupInput").outputs[: len(inputs)]

    def finish(self, picture: NodeSocket) -> NodeTree:
        self.add("NodeGroupOutput", picture)
        return self.tree

    def add(self, kind: str, *values: Value, **settings: object) -> Any:
        node = self.tree.nodes.new(kind)
        node.location.x = 200 * len(self.tree.nodes)
        for name, value in settings.items():
            setattr(node, name, value)
        self.feed([socket for socket in node.inputs if socket.enabled], *values)
        return node

    def feed(self, sockets: list[Any], *values: object) -> None:
        for socket, value in zip(sockets, values, strict=False):
            if isinstance(value, NodeSocket):
                self.tree.links.new(value, socket)
            else:
                socket.default_value = value

    def math(self, operation: str, *values: Value, clamp: bool = False) -> Any:
        kind = "ShaderNodeMath" if VERSION >= (4, 5) else "CompositorNodeMath"
        return self.add(kind, *values, operation=operation, use_clamp=clamp).outputs[0]

    def mix(self, blend: str, *values: Value) -> Any:
        """The result has the alpha of the first colour."""
        if VERSION < (4, 5):
            return self.add("CompositorNodeMixRGB", *values, blend_type=blend).outputs[0]
        return self.add("ShaderNodeMix", *values, data_type="RGBA", blend_type=blend).outputs[2]

    def alpha(self, picture: NodeSocket) -> Any:
        return self.add("CompositorNodeSeparateColor", picture).outputs["Alpha"]

    def to_display(self, picture: NodeSocket, is_exact: bool = False) -> NodeSocket:
        """Curves have no way back, and mixing is near enough without them or white balance."""
        picture = self._convert_alpha(picture, to_straight=True)
        if is_exact and self.grade.curves:
            picture = self._curves(picture)
        if is_exact and self.grade.white:
            picture = self._white_balance(picture)
        picture = self._encode(self._expose(picture, 1), is_standard=False, is_inverse=False)
        picture = self._encode(self._gamma(picture, -1), is_standard=True, is_inverse=True)
        return self._convert_alpha(picture, to_straight=False)

    def from_display(self, picture: NodeSocket) -> NodeSocket:
        picture = self._convert_alpha(picture, to_straight=True)
        picture = self._gamma(self._encode(picture, is_standard=True, is_inverse=False), 1)
        picture = self._expose(self._encode(picture, is_standard=False, is_inverse=True), -1)
        return self._convert_alpha(picture, to_straight=False)

    def _encode(self, picture: NodeSocket, is_standard: bool, is_inverse: bool) -> Any:
        """Between scene-linear values and those of the display."""
        transform = self.grade.transform
        # The older node where it serves, so that a bake also renders in Blender 4.
        is_named = exact.color_space(transform) and transform.look == "None"
        transform = transform.standard if is_standard else transform
        if is_named or VERSION < (5, 0):
            spaces = (exact.LINEAR, exact.color_space(transform))[:: -1 if is_inverse else 1]
            node = self.add("CompositorNodeConvertColorSpace", picture)
            node.from_color_space, node.to_color_space = spaces
        else:
            node = self.add("CompositorNodeConvertToDisplay", picture, is_inverse)
            node.display_settings.display_device = transform.display
            node.view_settings.view_transform = transform.view
            node.view_settings.look = transform.look
        return node.outputs[0]

    def _expose(self, picture: NodeSocket, sign: int) -> NodeSocket:
        if self.grade.exposure == 0 and "exposure" not in self.animated:
            return picture
        stops = self.math("MULTIPLY", self._setting("exposure"), sign)
        return self.add("CompositorNodeExposure", picture, stops).outputs[0]

    def _gamma(self, picture: NodeSocket, power: int) -> NodeSocket:
        if self.grade.gamma == 1 and "gamma" not in self.animated:
            return picture
        kind = "ShaderNodeGamma" if VERSION >= (5, 0) else "CompositorNodeGamma"
        return self.add(kind, picture, self.math("POWER", self._setting("gamma"), power)).outputs[0]

    def _setting(self, name: str) -> NodeSocket:
        node = self.math("ADD", getattr(self.grade, name), 0.0).node
        if name in self.animated:
            driver = node.inputs[0].driver_add("default_value").driver
            driver.type = "SUM"  # It runs where scripts are off.
            target = driver.variables.new().targets[0]
            target.id_type, target.id = "SCENE", self.scene
            target.data_path = f"{settings_path(self.scene)}view_settings.{name}"
        return node.outputs[0]

    def _convert_alpha(self, picture: NodeSocket, to_straight: bool) -> NodeSocket:
        if not self.has_alpha:
            return picture
        node = self.add("CompositorNodePremulKey", picture)
        if to_straight and VERSION >= (5, 0):
            node.inputs["Type"].default_value = "To Straight"
        elif to_straight:
            node.mapping = "PREMUL_TO_STRAIGHT"
        return node.outputs[0]

    def _curves(self, picture: NodeSocket) -> NodeSocket:
        node, theirs = self.add("CompositorNodeCurveRGB"), self.view.curve_mapping
        levels = [(*level, 1) for level in (theirs.black_level, theirs.white_level)]
        self.feed([socket for socket in node.inputs if socket.type == "RGBA"], picture, *levels)
        node.mapping.extend, node.mapping.tone, node.mapping.use_clip = (
            theirs.extend,
            theirs.tone,
            False,
        )
        for curve, original in zip(node.mapping.curves, theirs.curves, strict=True):
            for _ in original.points[2:]:
                curve.points.new(0.5, 0.5)
            for point, model in zip(curve.points, original.points, strict=True):
                point.location, point.handle_type = model.location, model.handle_type
        node.mapping.update()
        return node.outputs[0]

    def _white_balance(self, picture: NodeSocket) -> NodeSocket:
        channels = self.add("CompositorNodeSeparateColor", picture).outputs
        sums: list[Any] = [0.0] * 3
        for row, weights in enumerate(white_balance(self.grade.white).tolist()):
            for channel, weight in zip(channels, weights, strict=False):
                sums[row] = self.math("MULTIPLY_ADD", channel, weight, sums[row])
        return self.add("CompositorNodeCombineColor", *sums, channels["Alpha"]).outputs[0]
