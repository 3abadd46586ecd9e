"""Nodes that run a scene's colour management, forwards and backwards.

They end in, or start from, the scene-linear colours that Standard would display alike.
"""

from typing import Any

import numpy as np
from bpy.types import NodeSocket, Scene

from ...data.curves import Keyed
from ...host.compat import HAS_CONVERT_TO_DISPLAY, VERSION
from ...scene.color import exact
from ...scene.color.view_transform import Grade, settings_path, white_balance
from .builder import Builder
from .editing import drive


class DisplayNodes:
    def __init__(self, nodes: Builder, scene: Scene, grade: Grade, has_alpha: bool) -> None:
        self.nodes, self.scene, self.grade, self.has_alpha = nodes, scene, grade, has_alpha
        self.path = f"{settings_path(scene)}view_settings"
        self.view: Any = scene.path_resolve(self.path)
        self.animated = Keyed().names(self.view)

    def forwards(self, picture: NodeSocket, with_curves: bool = False) -> NodeSocket:
        """Curves have no way back."""
        picture = self._convert_alpha(picture, to_straight=True)
        if with_curves and self.grade.curves:
            picture = self._curves(picture)
        picture = self._expose(self._white_balance(picture, 1), 1)
        picture = self._encode(picture, is_standard=False, is_inverse=False)
        picture = self._encode(self._gamma(picture, -1), is_standard=True, is_inverse=True)
        return self._convert_alpha(picture, to_straight=False)

    def backwards(self, picture: NodeSocket) -> NodeSocket:
        picture = self._convert_alpha(picture, to_straight=True)
        picture = self._gamma(self._encode(picture, is_standard=True, is_inverse=False), 1)
        picture = self._encode(picture, is_standard=False, is_inverse=True)
        picture = self._white_balance(self._expose(picture, -1), -1)
        return self._convert_alpha(picture, to_straight=False)

    def _encode(self, picture: NodeSocket, is_standard: bool, is_inverse: bool) -> Any:
        """From scene-linear values to those of the display."""
        transform = self.grade.transform
        # The older node where it serves, so that a bake also renders in Blender 4.
        is_named = exact.color_space(transform) and transform.look == "None"
        transform = transform.standard if is_standard else transform
        if is_named or not HAS_CONVERT_TO_DISPLAY:
            spaces = (exact.LINEAR, exact.color_space(transform))[:: -1 if is_inverse else 1]
            node = self.nodes.add("CompositorNodeConvertColorSpace", picture)
            node.from_color_space, node.to_color_space = spaces
        else:
            node = self.nodes.add("CompositorNodeConvertToDisplay", picture, is_inverse)
            node.display_settings.display_device = transform.display
            node.view_settings.view_transform = transform.view
            node.view_settings.look = transform.look
        return node.outputs[0]

    def _expose(self, picture: NodeSocket, sign: int) -> Any:
        if self.grade.exposure == 0 and "exposure" not in self.animated:
            return picture
        stops = self.nodes.math("MULTIPLY", self._setting("exposure"), sign)
        return self.nodes.add("CompositorNodeExposure", picture, stops).outputs[0]

    def _gamma(self, picture: NodeSocket, power: int) -> Any:
        if self.grade.gamma == 1 and "gamma" not in self.animated:
            return picture
        kind = "ShaderNodeGamma" if VERSION >= (5, 0) else "CompositorNodeGamma"
        exponent = self.nodes.math("POWER", self._setting("gamma"), power)
        return self.nodes.add(kind, picture, exponent).outputs[0]

    def _setting(self, name: str) -> Any:
        node = self.nodes.math("ADD", getattr(self.grade, name), 0.0).node
        if name in self.animated:
            drive(node.inputs[0], self.scene, f"{self.path}.{name}", "value")
        return node.outputs[0]

    def _convert_alpha(self, picture: NodeSocket, to_straight: bool) -> Any:
        """By arithmetic, since Alpha Convert's setting is lost between versions of Blender."""
        if not self.has_alpha:
            return picture
        *colors, alpha = self.nodes.channels(picture)
        operation = "DIVIDE" if to_straight else "MULTIPLY"
        # Like Blender, leave a colour alone that has no alpha.
        share = self.nodes.math("ADD", alpha, self.nodes.math("LESS_THAN", alpha, 1e-8))
        return self.nodes.combine([*(self.nodes.math(operation, c, share) for c in colors), alpha])

    def _curves(self, picture: NodeSocket) -> Any:
        node, theirs = self.nodes.add("CompositorNodeCurveRGB"), self.view.curve_mapping
        levels = [(*level, 1) for level in (theirs.black_level, theirs.white_level)]
        self.nodes.set_inputs(
            [each for each in node.inputs if each.type == "RGBA"], picture, *levels
        )
        ours = node.mapping
        ours.extend, ours.tone, ours.use_clip = theirs.extend, theirs.tone, False
        for curve, original in zip(ours.curves, theirs.curves, strict=True):
            for _ in original.points[2:]:
                curve.points.new(0.5, 0.5)
            for point, model in zip(curve.points, original.points, strict=True):
                point.location, point.handle_type = model.location, model.handle_type
        ours.update()
        return node.outputs[0]

    def _white_balance(self, picture: NodeSocket, power: int) -> Any:
        if not self.grade.white:
            return picture
        *colors, alpha = self.nodes.channels(picture)
        sums: list[Any] = [0.0] * 3
        matrix = np.linalg.matrix_power(white_balance(self.grade.white), power)
        for row, weights in enumerate(matrix.tolist()):
            for color, weight in zip(colors, weights, strict=True):
                sums[row] = self.nodes.math("MULTIPLY_ADD", color, weight, sums[row])
        return self.nodes.combine([*sums, alpha])
