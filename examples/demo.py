"""Three things light up in turn, one of them behind a wall."""

import math

import bpy
import numpy as np

from .studio import add, assign, block, monkey, new_scene, outline

FRAMES = 24


def knot(location):
    obj = add(bpy.ops.curve.primitive_bezier_circle_add, (0.2, 0.24, 0.3), 0.3, 1.0)
    angles = np.linspace(0, math.tau, 240, endpoint=False)
    radii = 0.78 + 0.36 * np.cos(3 * angles)
    points = [radii * np.sin(2 * angles), 0.4 * np.sin(3 * angles), radii * np.cos(2 * angles)]
    obj.data.splines.clear()
    spline = obj.data.splines.new("POLY")
    spline.points.add(len(angles) - 1)
    spline.points.foreach_set("co", np.column_stack([*points, np.ones_like(angles)]).ravel())
    spline.use_cyclic_u = True
    assign(obj.data, bevel_depth=0.13, bevel_resolution=6)
    assign(obj, name="Knot", location=location)
    return obj


def gear(location):
    obj = add(bpy.ops.curve.primitive_bezier_circle_add, (0.5, 0.42, 0.3), 0.35, 0.7, radius=0.36)
    corners = np.arange(40)
    angles = (corners + np.tile([0.12, -0.12, 0, 0], 10)) * math.tau / 40
    radii = np.tile([1.05, 1.05, 0.8, 0.8], 10)
    teeth = obj.data.splines.new("POLY")
    teeth.points.add(39)
    for point, angle, radius in zip(teeth.points, angles, radii, strict=True):
        point.co = (radius * math.cos(angle), radius * math.sin(angle), 0, 1)
    assign(teeth, use_cyclic_u=True, use_smooth=False)
    assign(obj.data, dimensions="2D", fill_mode="BOTH", extrude=0.14, bevel_depth=0.02)
    assign(obj, name="Gear", location=location, rotation_euler=(math.pi / 2, 0, 0.15))
    return obj


def build():
    scene = new_scene((1280, 520), eye=(0, -13, 4.2), target=(0, 0, 1.15), lens=48)
    scene.view_settings.view_transform = "Filmic"  # It reaches more saturated colours than AgX.
    scene.view_settings.look = "Medium High Contrast"
    scene.frame_end = FRAMES

    ring, wheel = knot((-3.25, 0, 1.3)), gear((3.1, 0.9, 1.1))
    head = monkey((-0.05, -0.6, 1.25), -0.3, color=(0.2, 0.17, 0.15))
    block((3.8, -0.3, 1.25), (1.7, 0.25, 2.5), (0.05, 0.055, 0.07)).name = "Wall"

    def lit(obj, line, glow, **style):
        colors = {"color": (*line, 1), "glow_color": (*glow, 0.3)}
        return outline(obj, glow_radius=60, glow_falloff="SHARP", **colors, **style)

    styles = [
        lit(ring, (0.45, 0.9, 1), (0.01, 0.35, 1)),
        lit(head, (1, 0.5, 0.05), (1, 0.2, 0.01), width=4),
        lit(wheel, (1, 0.35, 0.6), (1, 0.02, 0.25), occlusion="XRAY"),
    ]
    for turn, style in enumerate(styles):
        for frame, opacity in ((1 + 7 * turn, 0), (7 + 7 * turn, 1)):
            style.opacity = opacity
            style.keyframe_insert("opacity", frame=frame)
    for obj, axis in ((ring, 2), (head, 2), (wheel, 1)):
        obj.keyframe_insert("rotation_euler", frame=FRAMES)
        obj.rotation_euler[axis] += 0.8
        obj.keyframe_insert("rotation_euler", frame=1)
    scene.frame_set(FRAMES)
    return scene


def render(folder):
    """Write demo.blend, still.png and animation.mp4."""
    folder.mkdir(parents=True, exist_ok=True)
    scene = build()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "demo.blend"))

    scene.render.filepath = str(folder / "still.png")
    bpy.ops.render.render(write_still=True)

    # Small and rough, so that it is quick on any computer.
    assign(scene.render, resolution_percentage=40, fps=12, filepath=str(folder / "animation.mp4"))
    assign(scene.cycles, samples=3, denoising_prefilter="FAST", denoising_quality="FAST")
    if bpy.app.version >= (5, 0):
        scene.render.image_settings.media_type = "VIDEO"
    scene.render.image_settings.file_format = "FFMPEG"
    assign(scene.render.ffmpeg, format="MPEG4", codec="H264", constant_rate_factor="HIGH")
    bpy.ops.render.render(animation=True)
