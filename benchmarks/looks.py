"""Each look beside a plain line and glow, and a neon title beside emission with Glare."""

import time
from dataclasses import replace
from functools import partial

import numpy as np

from outline_glow.effect import Style
from outline_glow.effect.cpu import NumpyDevice
from outline_glow.effect.frame import draw_frame
from outline_glow.effect.gl import GlslDevice, Screen
from outline_glow.effect.layout import place_groups
from outline_glow.effect.samples import DRAFT_SAMPLES
from tests.effect import scenes
from tests.effect.moderngl_backend import ModernglBackend

from .report import QUICK, interleaved, row, table

SIZE = (480, 270) if QUICK else (1920, 1080)
PLAIN = Style(width=6, glow_radius=24)
FILL = {"fill_color": (0, 0, 1, 0.5)}
LOOKS = {
    "Bloom": {"glow_falloff": "BLOOM", "blend": "ADD"},
    "Bloom, radius 70": {"glow_falloff": "BLOOM", "blend": "ADD", "glow_radius": 70},
    "Drop shadow": {"glow_offset": (5, -8)},
    "Reveal": {"reveal_end": 0.7},
    "Dashes": {"dash_length": 10},
    "Gradient across": {"gradient": "ACROSS"},
    "Gradient around": {"gradient": "AROUND"},
    "Noise": {"noise_amount": 6},
    "Striped fill": {"fill_pattern": "STRIPES", **FILL},
    "Dotted fill": {"fill_pattern": "DOTS", **FILL},
}


def shot(style):
    shapes = [
        scenes.sphere((0, 0, 1.2), 1, rings=64, bumps=0.3),
        scenes.card(-50, -50, 50, 50, groups=(), id=2),
    ]
    return scenes.shot(scenes.look_at((0, -7, 3), (0, 0, 1.2), SIZE), style, shapes)


def frame(device, scene):
    return list(draw_frame([scene], device, scene.view.rect))


def redraw(device, screen, scene):
    device.draw(place_groups(scene), scene.view.rect, screen, DRAFT_SAMPLES)
    device.resources.backend.context.finish()


def compare(title, run, clock=time.perf_counter):
    table(title)
    plain = shot(PLAIN)
    for name, look in LOOKS.items():
        scene = shot(replace(PLAIN, **look))
        times = interleaved(
            {"look": partial(run, scene), "plain": partial(run, plain)}, clock=clock
        )
        row(name, times["look"], ("line and glow", times["plain"]), "0.5x")


def main():
    numpy = NumpyDevice()
    plain = scenes.picture(numpy, shot(PLAIN))
    for name, look in LOOKS.items():
        drawn = scenes.picture(numpy, shot(replace(PLAIN, **look)))
        assert np.abs(drawn - plain).max() > 0.2, f"{name} changes nothing"
    size = "{}x{}".format(*SIZE)
    compare(f"Looks in a {size} frame, numpy, CPU time", partial(frame, numpy), time.process_time)
    glsl = GlslDevice(ModernglBackend())
    card = glsl.resources.backend.context.info["GL_RENDERER"]
    compare(f"Looks in a {size} frame, {card}", partial(frame, glsl))
    compare(f"Looks in a {size} viewport, {card}", partial(redraw, glsl, Screen()))


if __name__ == "__main__":
    main()
