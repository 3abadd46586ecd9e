"""The shipped GLSL passes, from mask to overlay, beside a jump flood and the literal recipes."""

import math
import statistics
import timeit
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import moderngl
import numpy as np

from outline_glow.effect.gl import GlslDevice
from outline_glow.effect.gl.canvas import Canvas, pack
from outline_glow.effect.gl.mask import draw_masks
from outline_glow.effect.gl.pages import paginate
from outline_glow.effect.gl.passes import run_passes
from outline_glow.effect.layout import cut_groups, place_groups
from tests.effect import scenes
from tests.effect.moderngl_backend import ModernglBackend

from .report import QUICK, row, table

PEER_HEADER = """#version 430
#define STAGE {stage}
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) uniform sampler2D mask;
layout(binding = 1) uniform usampler2D words;
layout(binding = 2) uniform sampler2D small;
layout(rgba16f, binding = 0) writeonly uniform image2D picture;
layout(r32ui, binding = 1) writeonly uniform uimage2D words_out;
layout(r32f, binding = 2) writeonly uniform image2D small_out;
uniform ivec2 size;
uniform float amount;
uniform int taps;
"""


class Bench:
    """Three discs spread over the frame, and the peers that outline them."""

    def __init__(self):
        self.backend = ModernglBackend()
        self.context, self.device = self.backend.context, GlslDevice(self.backend)
        self.is_software = "llvmpipe" in self.context.info["GL_RENDERER"]
        width, height = (640, 360) if QUICK or self.is_software else (3840, 2160)
        self.size, self.view = (width, height), scenes.pixel_view(width, height)
        self.shapes = scenes.three_discs(width, height)
        shot = scenes.shot(self.view, scenes.line(), self.shapes)
        cover = scenes.picture(self.device, shot, plane="mask")
        self.mask = self.backend.texture(self.size, "RGBA16F", np.repeat(cover[..., None], 4, -1))
        self.picture = self.backend.texture(self.size, "RGBA16F")
        self.words = [self.backend.texture(self.size, "R32UI") for _ in range(2)]
        self.small = [self.backend.texture((width // 4, height // 4), "R32F") for _ in range(2)]
        for texture in (self.mask, *self.small):
            texture.filter = moderngl.LINEAR, moderngl.LINEAR
            texture.repeat_x = texture.repeat_y = False
        self.shader = cache(self._compile)

    def _compile(self, name, stage):
        source = (Path(__file__).parent / "peers" / f"{name}.glsl").read_text()
        return self.context.compute_shader(PEER_HEADER.format(stage=stage) + source)

    def run(self, name, stage, size=None, **constants):
        size = size or self.size
        self.mask.use(0)
        self.picture.bind_to_image(0)
        for slot, pair in ((1, self.words), (2, self.small)):
            pair.reverse()
            pair[0].use(slot)
            pair[1].bind_to_image(slot)
        groups = [*(math.ceil(side / 16) for side in size), 1]
        self.backend.dispatch(self.shader(name, stage), groups, {"size": size, **constants})

    def flood(self, radius):
        self.run("flood", 0)
        for power in reversed(range(radius.bit_length())):
            self.run("flood", 1, amount=2**power)
        self.run("flood", 2, amount=radius)

    def blur(self):
        self.run("recipes", 2, self.small[0].size)
        for offset in (0.5, 1.0):
            self.run("recipes", 3, self.small[0].size, amount=offset)
        self.run("recipes", 4)

    def ours(self, style):
        """Draws the mask; gives the passes to time, and a function that reads their picture."""
        shot = scenes.shot(self.view, style, self.shapes)
        (page,) = paginate(cut_groups(place_groups(shot, exact=True), self.view.rect), 4096)
        # The whole frame is written, as the peers do.
        rect, resources = self.view.rect, self.device.resources
        canvas = Canvas(rect, self.backend.texture(self.size, "RGBA16F"))
        resources.use_parameters(pack(page, canvas, samples=16))
        draw_masks(resources, page, 16)
        return lambda: run_passes(resources, page, replace(canvas, blank=rect)), canvas.texture

    def time(self, *candidates):
        """Median milliseconds on the GPU's own clock; the candidates take turns."""
        rounds, repeats = (3, 1) if self.is_software else (9, 10)
        times = [[] for _ in candidates]
        for _ in range(1 + rounds):
            for taken, candidate in zip(times, candidates, strict=True):
                taken.append(self._time_once(candidate, repeats) / repeats)
        return [statistics.median(taken[1:]) for taken in times]

    def _time_once(self, candidate, repeats):
        if self.is_software:
            # It computes before the call returns, and its own clock misses that.
            return timeit.timeit(candidate, number=repeats) * 1000
        # The GPU is kept busy, so that it never waits for Python.
        self.run("recipes", 1, taps=20, amount=1)
        with self.context.query(time=True) as query:
            for _ in range(repeats):
                candidate()
        return query.elapsed / 1e6

    def compare(self, work, style, peer_name, peer, target):
        passes, texture = self.ours(style)
        ours, theirs = self.time(passes, peer)
        read = partial(self.device.resources.read, size=self.size)
        drawn, expected = read(texture), read(self.picture)
        error = np.abs(drawn - expected).sum() / expected.sum()
        assert error < 0.03, f"{work}: the pictures differ by {error:.1%}"
        row(work, ours, (peer_name, theirs), target)


def main():
    bench = Bench()
    table(f"GLSL passes at {bench.size[0]}x{bench.size[1]}, {bench.context.info['GL_RENDERER']}")
    for radius in (4, 32, 128):
        flood = partial(bench.flood, radius)
        bench.compare(f"{radius} px line", scenes.line(radius), "jump flood", flood, "4x; 0.25 ms")
    for radius in (4, 32, 128):
        passes, _ = bench.ours(scenes.line(4, glow_radius=radius))
        ours, plain = bench.time(passes, partial(bench.run, "recipes", 0))
        row(f"4 px line, {radius} px glow", ours, ("one plain pass", plain), "0.25 ms")
    bench.compare("`BLUR`", scenes.line(method="BLUR"), "as written", bench.blur, "1x")
    for taps, target in ((1, "1x"), (3, "1x"), (8, "4x")):
        style = scenes.line(method="BOX", box_iterations=taps)
        box = partial(bench.run, "recipes", 1, taps=taps, amount=style.box_width)
        bench.compare(f"`BOX`, {taps} iterations", style, "as written", box, target)


if __name__ == "__main__":
    main()
