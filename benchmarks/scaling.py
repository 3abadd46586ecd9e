"""How the time of a baked frame grows with pixels, triangles, instances and groups."""

import contextlib
import io
import tempfile
from functools import partial
from pathlib import Path

import bpy
import numpy as np

import outline_glow
from tests.blender import kit, subjects

from .report import QUICK, interleaved, row, table

HD, UHD = ((480, 270), (640, 360)) if QUICK else ((1920, 1080), (3840, 2160))
RED = (1, 0, 0, 1)


def blob(triangles, location, radii):
    """A lumpy blue ball that turns and drifts, so that no two frames are alike."""
    obj = kit.sphere(location, segments=round(triangles**0.5))
    positions = np.empty((len(obj.data.vertices), 3), np.float32)
    obj.data.vertices.foreach_get("co", positions.ravel())
    lumps = 1 + 0.08 * np.sin(5 * positions).prod(axis=1, keepdims=True)
    obj.data.vertices.foreach_set("co", (positions * lumps * radii).astype(np.float32).ravel())
    obj.data.update()
    for frame, shift in ((0, 0), (20, 0.1)):
        obj.rotation_euler.y, obj.delta_location.x = shift, shift
        obj.keyframe_insert("rotation_euler", frame=frame)
        obj.keyframe_insert("delta_location", frame=frame)
    return obj


def build(size, count=1, triangles=60_000):
    """The cheapest Cycles frame, so that little noise is left after subtracting it."""
    scene = kit.new_file(size)
    kit.assign(scene.cycles, samples=1, max_bounces=0)
    kit.camera((0, -20, 0), lens=100)  # It sees 7.2 by 4.05 units.
    if count == 1:
        return scene, [blob(triangles, (0, 0, 0), 1.2)]
    columns = round((2 * count) ** 0.5)
    step, rows = 7 / columns, -(-count // columns)
    places = [
        (i % columns - (columns - 1) / 2, 0, i // columns - (rows - 1) / 2) for i in range(count)
    ]
    return scene, [blob(triangles / count, np.multiply(at, step), step * 0.3) for at in places]


def tick(objects, width=6, glow_radius=24):
    for obj in objects:
        kit.group(obj, width=width, glow_radius=glow_radius, color=RED, glow_color=RED)


def next_frame(scene):
    scene.frame_current = scene.frame_current % 20 + 1
    bpy.ops.render.render(scene=scene.name)


def bake_time(scene):
    """Milliseconds for one frame. Baking draws the outlines and nothing else."""
    scene.frame_end = 1
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        taken = interleaved({"": partial(bpy.ops.outline_glow.bake, directory=folder)}, 2)[""]
        path = max(Path(folder).rglob("*.exr"))
        assert kit.read_image(path)[..., 0].max() > 0.9, "the bake holds no outline"
    return taken


def scatter(count):
    scene, _ = build(HD, triangles=100)
    source = kit.box(size=(0.03, 0.03, 0.03))
    subjects.hidden(source)
    carrier = subjects.scatter(source)
    carrier.data.clear_geometry()
    carrier.data.from_pydata(np.random.default_rng(0).uniform(-1.5, 1.5, (count, 3)), [], [])
    return scene, [carrier]


def main():
    outline_glow.register()
    table("Ten times the job: a baked frame")
    small = 10 if QUICK else 1
    for work, make in {
        "pixels": lambda n: build([round(side * (n / 2.5) ** 0.5) for side in HD]),
        "triangles": lambda n: build(HD, triangles=60_000 * n // small),
        "instances": lambda n: scatter(10_000 * n // small),
        "groups": lambda n: build(HD, count=6 * n),
    }.items():
        times = []
        for factor in (1, 10):
            scene, objects = make(factor)
            tick(objects)
            times.append(bake_time(scene))
        row(f"Ten times the {work}", times[1], ("ten small jobs", 10 * times[0]), "1x")


if __name__ == "__main__":
    main()
