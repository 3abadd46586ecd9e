"""The time and memory that outlines add to a Cycles frame, beside the stock compositor recipes."""

import contextlib
import io
import tempfile
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from scipy import ndimage

import outline_glow
from tests.blender import kit, subjects

from . import cryptomatte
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


def build(size, count=1, triangles=60_000, fills_frame=False):
    """The cheapest Cycles frame, so that little noise is left after subtracting it."""
    scene = kit.new_file(size)
    kit.assign(scene.cycles, samples=1, max_bounces=0)
    kit.camera((0, -20, 0), lens=100)  # It sees 7.2 by 4.05 units.
    if count == 1:
        return scene, [blob(triangles, (0, 0, 0), (3.9, 1, 2.2) if fills_frame else 1.2)]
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


def check_picture(scene, width, glow_radius):
    picture = kit.render(scene=scene.name)
    red, distance = picture[..., 0], ndimage.distance_transform_edt(picture[..., 2] < 0.5)
    line = red[(distance > 2) & (distance < width - 2)]
    glow = red[abs(distance - width - 2 - glow_radius / 8) < 1]
    assert line.mean() > 0.95 and 0.03 < glow.mean() < 0.95, f"{scene.name} drew no outline"
    assert red[ndimage.binary_erosion(distance == 0, iterations=4)].max() < 0.01


def added_time(work, size, recipes, width, glow_radius, target, **subject):
    """Prints a row against the fastest of the recipes, and returns its name."""
    ours, objects = build(size, **subject)
    scenes = {"ours": ours, "plain": ours.copy()}
    for name in recipes:
        scenes[name], grow = ours.copy(), cryptomatte.RECIPES[name]
        cryptomatte.add_outlines(scenes[name], objects, grow, width, glow_radius, RED)
    tick(objects, width, glow_radius)
    renders = {name: partial(next_frame, scene) for name, scene in scenes.items()}
    times = interleaved(renders, rounds=11 if size == HD and len(objects) == 1 else 4)
    peer = min(recipes, key=times.get)
    for name in ("ours", peer):
        check_picture(scenes[name], width, glow_radius)
    work = f"{work}, {width} px line, {glow_radius} px glow"
    row(work, times["ours"] - times["plain"], (peer, times[peer] - times["plain"]), target)
    return peer


def bake_time(scene, frames=4):
    """Milliseconds a frame. Baking draws the outlines and nothing else."""
    scene.frame_end = frames
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        taken = interleaved({"": partial(bpy.ops.outline_glow.bake, directory=folder)}, 2)[""]
        path = max(Path(folder).rglob("*.exr"))
        assert kit.read_image(path)[..., 0].max() > 0.9, "the bake holds no outline"
    return taken / frames


def scatter(count):
    scene, _ = build(HD, triangles=100)
    source = kit.box(size=(0.03, 0.03, 0.03))
    subjects.hidden(source)
    carrier = subjects.scatter(source)
    carrier.data.clear_geometry()
    carrier.data.from_pydata(np.random.default_rng(0).uniform(-1.5, 1.5, (count, 3)), [], [])
    return scene, [carrier]


def scaling():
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
            times.append(bake_time(scene, frames=1))
        row(f"Ten times the {work}", times[1], ("ten small jobs", 10 * times[0]), "1x")


def main():
    outline_glow.register()
    table("Time added to a frame")
    for sizes in [(6, 24)] if QUICK else [(6, 24), (32, 96)]:
        fastest = [added_time("1080p", HD, cryptomatte.RECIPES, *sizes, "2.5x")]
        added_time("4K", UHD, fastest, *sizes, "2x")
        added_time("1080p, 8 groups", HD, fastest, *sizes, "2x", count=8)
        added_time("1080p, filling the frame", HD, fastest, *sizes, "2x", fills_frame=True)
    scene, objects = build(HD)
    tick(objects)
    row("A baked 1080p frame, file included", bake_time(scene))
    scaling()


if __name__ == "__main__":
    main()
