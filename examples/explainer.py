"""The README's film: a compressor's parts light up in turn, the piston inside its cylinder."""

import math

import bpy
import numpy as np

from .studio import add, assign, block, new_scene

APART, DRAWING = 20, 14  # frames
FRAMES = 6 * APART + 16

STEEL = {"color": (0.42, 0.45, 0.5), "roughness": 0.35, "metallic": 0.8}
PAINT = {"color": (0.035, 0.11, 0.2), "roughness": 0.35}
BRASS = {"color": (0.42, 0.25, 0.12), "roughness": 0.35, "metallic": 0.8}
RUBBER = {"color": (0.03, 0.03, 0.035), "roughness": 0.6}
IRON = (0.045, 0.052, 0.068)

# As seen from the front: right and up.
MOTOR, WHEEL, CRANK, PIN = (-3.7, 1.1), (-0.5, 1.8), (-0.1, 2.3), (3.0, 1.8)


def arc(centre, radius, start=0.0, end=math.tau):
    angles = np.linspace(start, end, 48, endpoint=end - start < math.tau)
    return centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def around(first, first_radius, second, second_radius):
    """The path of a belt around two circles."""
    right, up = np.subtract(second, first)
    heading = math.atan2(up, right)
    half = math.acos((first_radius - second_radius) / math.hypot(right, up))
    back = arc(first, first_radius, heading + half, heading + math.tau - half)
    return np.vstack([back, arc(second, second_radius, heading - half, heading + half)])


def plate(loops, front, back, material):
    """The first loop, less the others, between two depths."""
    place = {"location": (0, (front + back) / 2, 0), "rotation": (math.pi / 2, 0, 0)}
    obj = add(bpy.ops.curve.primitive_bezier_circle_add, **material, **place)
    obj.data.splines.clear()
    for loop in loops:
        spline = obj.data.splines.new("POLY")
        spline.points.add(len(loop) - 1)
        spline.points.foreach_set("co", [value for x, y in loop for value in (x, y, 0, 1)])
        assign(spline, use_cyclic_u=True, use_smooth=False)
    assign(obj.data, dimensions="2D", fill_mode="BOTH", bevel_depth=0.015)
    obj.data.extrude = (back - front) / 2
    return obj


def barrel(left, right, radius, material):
    """On the piston's axis."""
    place = {"location": ((left + right) / 2, -0.5, PIN[1]), "rotation": (0, math.pi / 2, 0)}
    size = {"vertices": 64, "radius": radius, "depth": right - left}
    obj = add(bpy.ops.mesh.primitive_cylinder_add, **material, **place, **size)
    assign(obj.modifiers.new("Bevel", "BEVEL"), width=0.02, segments=2)
    return obj


def part(name, *pieces):
    """One object, since Draw On goes around each object by itself."""
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in pieces)
    bpy.context.view_layer.objects.active = pieces[0]
    bpy.ops.object.convert(target="MESH")
    if len(pieces) > 1:
        bpy.ops.object.join()
    pieces[0].name = name
    return pieces[0]


def compressor():
    """Returns the parts in the order of the story."""
    block((0.15, 0.2, 0.1), (10.2, 3.0, 0.2), IRON)
    block((MOTOR[0], 0.7, 0.3), (1.2, 1.3, 0.3), IRON)
    block((3.4, -0.5, 0.65), (1.5, 0.8, 0.9), IRON)
    plate([[(-1.3, 0.2), (0.3, 0.2), *arc(WHEEL, 0.3, 0, math.pi)]], 0.4, 0.7, {"color": IRON})

    ribs = [
        arc(MOTOR, 0.72 + 0.1 * (step % 2), step * math.tau / 40, (step + 1) * math.tau / 40)[::47]
        for step in range(40)
    ]
    motor = (
        plate([np.vstack(ribs)], 0.25, 1.3, PAINT),
        plate([arc(MOTOR, 0.7)], 0.12, 1.5, PAINT),
        plate([arc(MOTOR, 0.36), arc(MOTOR, 0.12)], -0.24, 0.12, STEEL),
    )
    belt = [around(MOTOR, 0.38 + extra, WHEEL, 1.37 + extra) for extra in (0.05, 0)]
    holes = [arc(centre, 0.27) for centre in arc(WHEEL, 0.85)[3::8]]
    wheel = (
        plate([arc(WHEEL, 1.35), arc(WHEEL, 1.22)], -0.26, 0.2, STEEL),
        plate([arc(WHEEL, 1.23), *holes], -0.12, 0.08, STEEL),
        plate([arc(WHEEL, 0.26)], -0.3, 0.4, STEEL),
        plate([around(WHEEL, 0.2, CRANK, 0.16)], -0.4, -0.3, STEEL),
    )
    plate([arc(CRANK, 0.09)], -0.66, -0.4, STEEL)
    rod = plate([around(CRANK, 0.21, PIN, 0.11), arc(CRANK, 0.1)], -0.57, -0.43, BRASS)
    piston = [barrel(2.8, 3.85, 0.44, STEEL)]
    piston += [barrel(left, left + 0.07, 0.53, STEEL) for left in (3.35, 3.6)]
    cylinder = [barrel(2.2, 4.5, 0.66, PAINT), barrel(4.4, 4.7, 0.8, STEEL)]
    cylinder += [barrel(left, left + 0.07, 0.9, PAINT) for left in np.arange(2.5, 4.3, 0.24)]
    return [
        part("1 Motor", *motor),
        part("2 Belt", plate(belt, -0.18, 0.06, RUBBER)),
        part("3 Flywheel", *wheel),
        part("4 Rod", rod),
        part("5 Piston", *piston),
        part("6 Cylinder", *cylinder),
    ]


def build():
    scene = new_scene((1100, 440), eye=(4.6, -15, 5.4), target=(0.5, 0, 1.15), lens=48)
    scene.view_settings.view_transform = "Standard"
    scene.frame_end, scene.render.fps, scene.cycles.samples = FRAMES, 20, 32
    parts = compressor()
    for obj in scene.objects:
        obj.select_set(obj in parts)
    bpy.ops.outline_glow.groups_from_each(
        stagger=APART, frames=DRAWING, order="NAME", draw_on=True, fade_out=True
    )
    groups = bpy.context.view_layer.outline_glow.groups
    yellow = (1, 0.658, 0)  # #FFD400
    assign(groups[0].style, color=(*yellow, 1), fill_color=(*yellow, 0.05), width=3)
    assign(groups[0].style, glow_color=(1, 0.4, 0.02, 0.6), glow_falloff="BLOOM", blend="ADD")
    groups[0].style.glow_radius = 24
    groups["5 Piston"].use_xray = True

    # The last part goes out too, so that the film loops.
    for obj in scene.objects:
        obj.select_set(obj == parts[-1])
    scene.frame_set(FRAMES - DRAWING)
    bpy.ops.outline_glow.fade_out(frames=DRAWING)
    return scene
