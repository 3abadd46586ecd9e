"""A rendered mask against a second view layer, which is the stock way to an x-ray outline.

Both are timed as what they add to a frame that already has an outline from triangles, so the
figures hold the making of the mask and not the drawing of the line.
"""

import math

import bpy
import numpy as np

import outline_glow
from tests.blender import kit, stage, subjects, truth

from . import report

SIZE = (192, 108) if report.QUICK else (1920, 1080)
# The main render is the same on all sides, so it gets one sample to keep its noise out.
MAIN_SAMPLES = 1
# As many as the rendered mask takes of each pixel, so both masks are equally smooth.
PEER_SAMPLES = 16


def cut_out_card(side: float) -> bpy.types.Object:
    """A card with round holes from a Voronoi texture."""

    def holes(tree: bpy.types.NodeTree) -> bpy.types.NodeSocket:
        settings = {"voronoi_dimensions": "2D"}
        cells = subjects.node(tree, "ShaderNodeTexVoronoi", {"Scale": 3}, **settings)
        inputs = {0: cells.outputs["Distance"], 1: 0.25}
        return subjects.node(tree, "ShaderNodeMath", inputs, operation="GREATER_THAN").outputs[0]

    card = kit.card((SIZE[0] * 0.4, SIZE[1] * 0.5, 0), (side, side))
    subjects.cut_out(card, holes)
    return card


def rows() -> list[tuple[str, float, tuple[str, float], str]]:
    scene = kit.new_file(SIZE)
    kit.pixel_camera()
    scene.cycles.samples, scene.render.film_transparent = MAIN_SAMPLES, True
    style = truth.group(cut_out_card(math.sqrt(SIZE[0] * SIZE[1] / 10)), occlusion="XRAY").style
    second = scene.view_layers.new("Mask")
    second.samples = PEER_SAMPLES
    tree, layers, output = stage.new_compositor()

    def use(mask: str, with_layer: bool) -> None:
        style.mask, second.use = mask, with_layer

    def timed(mask: str, with_layer: bool) -> None:
        use(mask, with_layer)
        bpy.ops.render.render()

    times = report.interleaved(
        {
            "base": lambda: timed("GEOMETRY", False),
            "ours": lambda: timed("RENDERED", False),
            "peer": lambda: timed("GEOMETRY", True),
        },
        rounds=3,
    )

    # Each side's mask is right if our line lies along the edges of the second layer's alpha.
    use("RENDERED", False)
    line = truth.line()
    use("GEOMETRY", True)
    layers.layer = second.name
    tree.links.new(layers.outputs[0], output)
    alpha = kit.render()[..., 3]
    is_edge = (alpha > 0.25) & (alpha < 0.75)
    assert 0.06 < alpha.mean() < 0.095, "the second layer has no cut-out"
    assert is_edge.any() and np.min(line[is_edge]) > 0.7, "our line misses the cut-out's edges"

    ours, peer = (times[name] - times["base"] for name in ("ours", "peer"))
    work = f"A cut-out over a tenth of a {SIZE[0]}x{SIZE[1]} frame"
    return [(work, ours, (f"a second view layer, {PEER_SAMPLES} samples", peer), "2x")]


def main() -> None:
    outline_glow.register()
    report.table("Rendered masks: time added to a Cycles frame")
    for row in rows():
        report.row(*row)


if __name__ == "__main__":
    main()
