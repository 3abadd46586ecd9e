"""Puts a finished overlay on the screen."""

from typing import Any

import gpu
from gpu_extras.batch import batch_for_shader

from ..effect.rect import Rect

VERTEX = """
void main() {
    texel = corner * rect.zw;
    gl_Position = vec4((rect.xy + texel) / region_size * 2.0 - 1.0, 0.0, 1.0);
}
"""
FRAGMENT = "void main() { color = texelFetch(overlay, ivec2(texel), 0); }"


class Presenter:
    def __init__(self) -> None:
        interface = gpu.types.GPUStageInterfaceInfo("outline_glow_present")
        interface.smooth("VEC2", "texel")
        info = gpu.types.GPUShaderCreateInfo()
        info.vertex_in(0, "VEC2", "corner")
        info.vertex_out(interface)
        info.push_constant("VEC4", "rect")
        info.push_constant("VEC2", "region_size")
        info.sampler(0, "FLOAT_2D", "overlay")
        info.fragment_out(0, "VEC4", "color")
        info.vertex_source(VERTEX)
        info.fragment_source(FRAGMENT)
        self._shader = gpu.shader.create_from_info(info)
        corners: Any = {"corner": ((0, 0), (1, 0), (0, 1), (1, 1))}
        self._quad = batch_for_shader(self._shader, "TRI_STRIP", corners)

    def draw(self, texture: gpu.types.GPUTexture, rect: Rect, size: tuple[int, int]) -> None:
        """Blend the texture's bottom left corner over `rect` of a region of this size."""
        state: Any = gpu.state
        blend, depth_test = state.blend_get(), state.depth_test_get()
        state.blend_set("ALPHA_PREMULT")
        state.depth_test_set("NONE")
        self._shader.bind()
        self._shader.uniform_float("rect", (rect.left, rect.bottom, rect.width, rect.height))
        self._shader.uniform_float("region_size", size)
        self._shader.uniform_sampler("overlay", texture)
        self._quad.draw(self._shader)
        # Disabling the add-on frees this shader, so Blender must not remember it as bound.
        gpu.shader.unbind()
        state.blend_set(blend)
        state.depth_test_set(depth_test)
