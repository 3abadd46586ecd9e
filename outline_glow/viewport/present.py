"""Puts a finished overlay on the screen."""

from typing import Any

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..effect.rect import Rect
from ..host.gpu_backend import BlenderBackend
from ..scene.color.paint import ViewportPaint
from ..scene.color.view_transform import Grade

# The table of what light displays as has this many knots a side, from 0 to 64 once exposed.
KNOTS = 25
KNOTS_PER_STOP = 2.0
TOE = 64.0

VERTEX = """
void main() {
    texel = corner * rect.zw;
    gl_Position = vec4((rect.xy + texel) / region_size * 2.0 - 1.0, 0.0, 1.0);
}
"""
FRAGMENT = """
vec3 displayed(vec3 light) {
    int knots = textureSize(lights, 0).x;
    vec3 place = min(log2(1.0 + light * light_scale) * knots_per_stop, vec3(float(knots) - 1.001));
    vec3 sum = vec3(0.0);
    for (int i = 0; i < 8; i++) {
        ivec3 corner = ivec3(i & 1, (i >> 1) & 1, i >> 2);
        ivec3 knot = ivec3(place) + corner;
        vec3 near = abs(1.0 - vec3(corner) - fract(place));
        vec3 shown = texelFetch(lights, ivec2(knot.z, knot.x * knots + knot.y), 0).rgb;
        sum += shown * (near.x * near.y * near.z);
    }
    return sum;
}

void main() {
    color = texelFetch(overlay, ivec2(texel), 0);
    vec3 light = max(color.rgb - color.a, vec3(0.0));
    if (light_scale > 0.0 && light.r + light.g + light.b > 0.0) {
        color.rgb += displayed(light) - light;
    }
}
"""


class Presenter:
    def __init__(self) -> None:
        interface = gpu.types.GPUStageInterfaceInfo("outline_glow_present")
        interface.smooth("VEC2", "texel")
        info = gpu.types.GPUShaderCreateInfo()
        info.vertex_in(0, "VEC2", "corner")
        info.vertex_out(interface)
        info.push_constant("VEC4", "rect")
        info.push_constant("VEC2", "region_size")
        info.push_constant("FLOAT", "light_scale")
        info.push_constant("FLOAT", "knots_per_stop")
        info.sampler(0, "FLOAT_2D", "overlay")
        info.sampler(1, "FLOAT_2D", "lights")
        info.fragment_out(0, "VEC4", "color")
        info.vertex_source(VERTEX)
        info.fragment_source(FRAGMENT)
        self._shader = gpu.shader.create_from_info(info)
        corners: Any = {"corner": ((0, 0), (1, 0), (0, 1), (1, 1))}
        self._quad = batch_for_shader(self._shader, "TRI_STRIP", corners)
        self._lights: dict[Grade, gpu.types.GPUTexture] = {}

    def draw(
        self, texture: gpu.types.GPUTexture, rect: Rect, size: tuple[int, int], paint: ViewportPaint
    ) -> None:
        """Blend the texture's bottom left corner over `rect` of a region of this size."""
        grade = paint.render.grade
        scale = 0 if grade.is_plain else TOE * 2**grade.exposure
        if scale and grade not in self._lights:
            self._lights = {grade: _light_table(paint, scale)}
        state: Any = gpu.state
        blend, depth_test = state.blend_get(), state.depth_test_get()
        state.blend_set("ALPHA_PREMULT")
        state.depth_test_set("NONE")
        self._shader.bind()
        self._shader.uniform_float("rect", (rect.left, rect.bottom, rect.width, rect.height))
        self._shader.uniform_float("region_size", size)
        self._shader.uniform_sampler("overlay", texture)
        self._shader.uniform_float("light_scale", scale)
        self._shader.uniform_float("knots_per_stop", KNOTS_PER_STOP)
        self._shader.uniform_sampler("lights", self._lights[grade] if scale else texture)
        self._quad.draw(self._shader)
        # Disabling the add-on frees this shader, so Blender must not remember it as bound.
        gpu.shader.unbind()
        state.blend_set(blend)
        state.depth_test_set(depth_test)


def _light_table(paint: ViewportPaint, scale: float) -> gpu.types.GPUTexture:
    places = np.indices((KNOTS,) * 3, np.float32).reshape(3, -1).T
    texels = np.zeros((len(places), 4), np.float32)
    texels[:, :3] = paint.light((np.exp2(places / KNOTS_PER_STOP) - 1) / scale)
    return BlenderBackend().texture((KNOTS, KNOTS**2), "RGBA16F", texels)
