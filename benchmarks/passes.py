"""The numpy passes, from mask to overlay, beside SciPy and the literal recipes; then the GLSL."""

from functools import partial

import numpy as np
from scipy import ndimage

from outline_glow.effect import outline_mask
from outline_glow.effect.cpu import NumpyDevice
from tests.effect import recipes, scenes

from . import glsl
from .report import QUICK, interleaved, row, table


def coverage(width, height, shapes):
    shot = scenes.shot(scenes.pixel_view(width, height), scenes.line(), shapes)
    return scenes.picture(NumpyDevice(), shot, plane="mask")


def against_scipy(name, mask, width, glow):
    style, outside = scenes.line(width, glow_radius=glow), mask < 0.5
    ours, theirs = (
        partial(outline_mask, mask, style),
        partial(ndimage.distance_transform_edt, outside),
    )
    alpha, distance = ours()[..., 3], theirs()
    assert alpha[(distance > 1) & (distance < width - 1)].min() > 0.99
    assert alpha[distance > width + 1.15 * glow + 2].max() == 0
    times = interleaved({"ours": ours, "scipy": theirs})
    work = f"{name}, {width} px line, {glow} px glow"
    row(work, times["ours"], ("`distance_transform_edt`", times["scipy"]), "3x")


def against_recipe(work, mask, style, recipe, target):
    def literal():
        return recipe(mask)[..., None] * np.float32(style.color)

    ours = partial(outline_mask, mask, style)
    assert np.abs(ours()[..., 0] - literal()[..., 0]).max() < 0.01
    times = interleaved({"ours": ours, "literal": literal}, rounds=3)
    row(work, times["ours"], ("as written", times["literal"]), target)


def main():
    width, height = (640, 360) if QUICK else (1920, 1080)
    blob = scenes.sphere((width / 2, height / 2, 0), height * 0.3, rings=100, bumps=0.3)
    masks = {"One lobed shape": [blob], "Three discs": scenes.three_discs(width, height)}
    table(f"numpy passes at {width}x{height}")
    for name, shapes in masks.items():
        mask = coverage(width, height, shapes)
        against_scipy(name, mask, 6, 24)
        against_scipy(name, mask, 32, 96)
    against_recipe("`BLUR`", mask, scenes.line(method="BLUR"), recipes.blur, "1x")
    for taps, target in ((1, "1x"), (3, "1x"), (8, "4x")):
        style, box = (
            scenes.line(method="BOX", box_iterations=taps),
            partial(recipes.box, iterations=taps),
        )
        against_recipe(f"`BOX`, {taps} iterations", mask, style, box, target)
    glsl.main()


if __name__ == "__main__":
    main()
