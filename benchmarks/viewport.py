"""The whole cost of the outlines in a redraw, the card's work included, beside Blender's own.

    python -m benchmarks.viewport [SCENE or FILE...]

In a .blend or glTF file, each of up to 25 meshes gets a group, and the view orbits the model.
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import gpu
import numpy as np
from mathutils import Vector

import outline_glow
from outline_glow.scene.color import measuring
from outline_glow.scene.color.view_transform import read_grade
from outline_glow.viewport import handler, pictures
from tests.blender import kit, offscreen, subjects

from . import shots
from .report import QUICK

SCALE = 0.01 if QUICK else 1


def grid(triangles: float, location: tuple[float, ...] = (0, 0, 0), size: float = 6) -> Any:
    side = max(round((triangles * SCALE / 2) ** 0.5), 1)
    bpy.ops.mesh.primitive_grid_add(
        x_subdivisions=side, y_subdivisions=side, size=size, location=location
    )
    return bpy.context.view_layer.objects.active


def scatter(copies: int) -> Any:
    obj = subjects.scatter(kit.box((0, 0, -99), (0.05,) * 3))
    obj.data = (points := grid(2 * copies, size=12)).data
    bpy.data.objects.remove(points)
    return obj


def small_objects(count: int) -> list[Any]:
    first = kit.box(size=(0.05,) * 3)
    first.hide_viewport = True
    places = np.random.default_rng(0).uniform(-6, 6, (int(count * SCALE), 3))
    return [kit.link(f"Box {i}", first.data.copy(), place) for i, place in enumerate(places)]


def ball_among(crowd: Callable[..., object] = list, *arguments: object) -> list[list[Any]]:
    crowd(*arguments)
    return [[kit.sphere(radius=3)]]


def balls() -> list[list[Any]]:
    return [[kit.sphere((1.5 * x - 4, 1.5 * y - 4, 0), 0.6)] for y, x in np.ndindex(5, 6)]


def wave(triangles: float) -> list[list[Any]]:
    (sheet := grid(triangles, (0, 0, 1))).modifiers.new("Wave", "WAVE")
    return [[sheet]]


def rippling_head() -> list[list[Any]]:
    head = shots.head(size=6)
    head.modifiers.new("Wave", "WAVE")
    head.modifiers.move(1, 0)
    return [[head]]


def explainer() -> list[list[Any]]:
    """Parts that light up in turn, under AgX."""
    bpy.context.scene.view_settings.view_transform = "AgX"
    kit.select(*(ball for (ball,) in balls()))
    bpy.ops.outline_glow.groups_from_each(stagger=1)
    return []


def balls_with(**style: Any) -> list[list[Any]]:
    """Each in a colour of its own."""
    for index, objects in enumerate(balls()):
        kit.group(*objects, color=(index / 30, 0.5, 0.2, 1), **style)
    return []


def model(path: Path) -> list[list[Any]]:
    shots.from_file(path, [], with_blur=False)
    meshes = [each for each in bpy.context.visible_objects if each.type == "MESH"]
    return [[each] for each in meshes[:: -(-len(meshes) // 25)]]


def orbit(step: int) -> None:
    offscreen.look(step / 50, 20)


def play(step: int) -> None:
    offscreen.look(0, 20)
    bpy.context.scene.frame_set(step + 12)


def play_and_orbit(step: int) -> None:
    """For a scene that Blender would not draw again if only the frame changed."""
    play(step)
    orbit(step)


def orbit_from_camera(step: int) -> None:
    """About the middle of the outlined objects."""
    groups, view = bpy.context.view_layer.outline_glow.groups, bpy.context.region_data
    ticked = [obj for group in groups for obj in group.collection.objects]
    corners = [obj.matrix_world @ Vector(corner) for obj in ticked for corner in obj.bound_box]
    view.view_location = np.mean(corners, axis=0)
    camera = bpy.context.scene.camera
    away = camera.matrix_world.translation - view.view_location
    turned = away.to_track_quat("Z", "Y").to_euler()
    turned.z += step / 50
    view.view_rotation, view.view_distance = turned.to_quaternion(), 0.7 * away.length
    kit.assign(bpy.context.space_data, clip_start=away.length / 1e3, clip_end=away.length * 100)
    view.update()


# By name: what the table calls it, its groups, what changes for each redraw, and the goal.
SCENES: dict[str, tuple[str, Callable[[], list[list[Any]]], Callable[[int], None], str]] = {
    "ball": ("One ball", ball_among, orbit, "8%"),
    "floor": (
        "A ball on a floor of 2,000,000 triangles",
        partial(ball_among, grid, 2e6, (0, 0, -1), 30),
        orbit,
        "8%",
    ),
    "objects": (
        "A ball among 2,000 objects",
        partial(ball_among, small_objects, 2000),
        orbit,
        "8%",
    ),
    "meadow": ("A ball among 100,000 instances", partial(ball_among, scatter, 10**5), orbit, "8%"),
    "dense": ("1,000,000 ticked triangles", lambda: [[grid(1e6)]], orbit, "12%"),
    "crowd": ("10,000 ticked instances", lambda: [[scatter(10_000)]], orbit, "12%"),
    "balls": ("30 groups of one ball each", balls, orbit, "25%"),
    "wave": ("Playback of 100,000 deforming triangles", partial(wave, 1e5), play, "25%"),
    "sea": ("Playback of 1,000,000 deforming triangles", partial(wave, 1e6), play, "25%"),
    "head": ("Playback of a deforming head under Subdivision", rippling_head, play, ""),
    "explainer": ("Playback of 30 groups that fade in by turns", explainer, play, ""),
    "pulse": (
        "Playback of 30 groups that pulse",
        partial(balls_with, pulse_depth=0.5),
        play_and_orbit,
        "",
    ),
    "neon": ("30 groups with bloom", partial(balls_with, glow_falloff="BLOOM"), orbit, ""),
    "reveal": ("30 groups, each half revealed", partial(balls_with, reveal_end=0.5), orbit, ""),
    "props": ("A head among 40 props", shots.among_props, orbit_from_camera, ""),
    "grass": (
        "A figure in 30,000 blades of grass",
        shots.character_in_grass,
        orbit_from_camera,
        "",
    ),
    "table": ("25 groups on a floor", shots.many_groups, orbit_from_camera, ""),
}


def finished(draw: Callable[[], object]) -> float:
    """Milliseconds until the card is done too."""
    start = time.perf_counter()
    draw()
    gpu.state.active_framebuffer_get().read_color(0, 0, 1, 1, 4, 0, "FLOAT")
    return (time.perf_counter() - start) * 1000


def draw_solid(target: gpu.types.GPUOffScreen) -> None:
    context, view = bpy.context, bpy.context.region_data
    place = context.scene, context.view_layer, context.space_data, context.region
    target.draw_view3d(*place, view.view_matrix, view.window_matrix)


def measure(title: str, build: Callable[[], Any], change: Callable[[int], None], goal: str) -> None:
    kit.new_file()
    for objects in build():
        kit.group(*objects)
    with offscreen.viewport():
        bpy.context.space_data.shading.type = "SOLID"
        change(0)
        assert offscreen.redraw().any()
        region = bpy.context.region
        target = gpu.types.GPUOffScreen(region.width, region.height)
        solid, moving = [], []
        # A software driver takes seconds for Blender's redraw.
        rounds = 1 if QUICK else 3 if gpu.platform.device_type_get() == "SOFTWARE" else 15
        with offscreen.canvas():
            for step in range(1, 1 + rounds):
                change(step)
                bpy.context.view_layer.update()
                solid.append(finished(partial(draw_solid, target)))
                moving.append(finished(handler.draw))
            pictures.come_to_rest()
            refining, resting = finished(handler.draw), finished(handler.draw)
    ours, theirs = statistics.median(moving), statistics.median(solid)
    figures = f"{ours:.1f} ms | {theirs:.0f} ms | {ours / theirs:.0%} | {goal}"
    print(f"| {title} | {figures} | {refining:.0f} ms | {resting:.2f} ms |", flush=True)


def first_redraws() -> None:
    """Must come first, while no shader is compiled."""
    kit.new_file().view_settings.view_transform = "AgX"
    kit.group(*ball_among(kit.card, (0, 0, -1), (30, 30))[0])
    with offscreen.viewport(), offscreen.canvas():
        orbit(0)
        bpy.context.view_layer.update()
        transform = read_grade(bpy.context.scene).transform
        # In a window, a timer takes these two steps between redraws.
        steps = [finished(partial(step, transform)) for step in (measuring.axes, measuring.measure)]
        times = [finished(handler.draw)]
        while offscreen.takes_request_to_redraw():
            times.append(finished(handler.draw))
        assert offscreen.redraw().any()
    redraws, steps = (", ".join(f"{each:.0f}" for each in some) for some in (times, steps))
    print(f"The first redraws take {redraws} ms, and measuring AgX {steps} ms.")
    print("The goal is none over 300.\n")


def main() -> None:
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["__GL_SHADER_DISK_CACHE_PATH"] = empty_cache
        os.environ["MESA_SHADER_CACHE_DIR"] = empty_cache
        outline_glow.register()
        kit.new_file()
        kit.start_gpu()
        print(f"\n### Viewport, {gpu.platform.renderer_get()}, {gpu.platform.backend_type_get()}\n")
        first_redraws()
        print(
            "| Scene | Moving | Solid | Share | Goal | Coming to rest | At rest |\n"
            + "|---" * 7
            + "|"
        )
        for name in [each for each in sys.argv[1:] if not each.startswith("--")] or SCENES:
            path = Path(name)
            measure(*SCENES.get(name, (path.stem, partial(model, path), orbit_from_camera, "")))


if __name__ == "__main__":
    main()
