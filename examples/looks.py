"""One small scene for each look and each occlusion mode."""

from functools import partial

import bpy

from .studio import add, block, monkey, new_scene, outline

SIZE = (320, 240)
WHITE, BLACK, CYAN = (1, 1, 1, 1), (0, 0, 0, 1), (0.02, 0.6, 1, 1)
PINK = (1, 0.02, 0.35, 1)
FRAMES = 24

STYLES = {
    "default": {},
    "line": {"width": 5, "glow_radius": 0, "color": WHITE},
    "glow": {"width": 0, "glow_radius": 30},
    "gap": {"gap": 6, "width": 2, "glow_radius": 0},
    "inner_glow": {"width": 1, "glow_radius": 0, "inner_glow_radius": 16},
    "fill": {"glow_radius": 0, "color": CYAN, "fill_color": (*CYAN[:3], 0.35)},
    "falloff_linear": {"width": 0, "glow_radius": 30, "glow_falloff": "LINEAR"},
    "falloff_sharp": {"width": 0, "glow_radius": 30, "glow_falloff": "SHARP"},
    "add": {"width": 1, "color": WHITE, "glow_color": CYAN, "glow_intensity": 3, "blend": "ADD"},
    "bloom": {"width": 1.5, "glow_radius": 70, "glow_falloff": "BLOOM", "blend": "ADD"},
    "dashes": {"glow_radius": 0, "width": 2, "gap": 3, "dash_length": 10, "color": WHITE},
    "dots": {"glow_radius": 0, "fill_color": (1, 0.35, 0.02, 0.9), "fill_pattern": "DOTS"},
    "gradient_across": {"width": 5, "gradient": "ACROSS", "gradient_color": PINK},
    "gradient_around": {"color": CYAN, "gradient": "AROUND", "gradient_color": PINK},
    "gradient_along": {"color": CYAN, "gradient": "ALONG", "gradient_color": PINK},
}
OCCLUSIONS = ("DEPTH", "VISIBLE", "XRAY", "HIDDEN")
PRESETS = [
    "Selection",
    "Neon",
    "Soft_Halo",
    "Ink",
    "Sticker",
    "X-Ray",
    "Toon",
    "Blueprint",
    "Hologram",
    "Energy",
    "Marching_Ants",
    "Classic_Blur",
    "Classic_Box",
]


def stage():
    scene = new_scene(SIZE, eye=(0, -8, 3.3), target=(0, 0, 1.05), lens=72)
    scene.view_settings.view_transform = "Standard"
    return scene


def styled(**style):
    stage()
    outline(monkey((0, 0, 1.1), -0.3), **style)


def pillar():
    block((0.55, -1.6, 1.4), (0.6, 0.3, 2.8), (0.06, 0.07, 0.09))


def occluded(mode):
    styled(occlusion=mode, glow_radius=0, width=4, hidden_color=CYAN)
    pillar()


def balls(places, **style):
    stage()
    made = []
    for location, color in zip(places, ((1, 0.1, 0.2, 1), (0.3, 1, 0.1, 1), CYAN), strict=True):
        ball = add(bpy.ops.mesh.primitive_uv_sphere_add, radius=0.65, location=location)
        ball.data.shade_smooth()
        ball.color = color
        made.append(ball)
    outline(*made, glow_radius=0, **style)


def stacked():
    stage()
    head = monkey((0, 0, 1.1), -0.3)
    outline(head, width=7, glow_radius=0, color=WHITE)
    outline(head, gap=7, width=3, glow_radius=0)


def keyed(setting, first, last, **style):
    stage()
    style = outline(monkey((0, 0, 1.1), -0.3), **style)
    bpy.context.preferences.edit.keyframe_new_interpolation_type = "LINEAR"
    for frame, value in ((1, first), (FRAMES + 1, last)):
        setattr(style, setting, value)
        style.keyframe_insert(setting, frame=frame)
    bpy.context.preferences.edit.keyframe_new_interpolation_type = "BEZIER"


def draw_on(**style):
    styled(**style)
    bpy.ops.outline_glow.draw_on(frames=FRAMES - 6)


def bracket():
    """A machined part, for the looks that draw its edges."""
    stage()
    base = add(bpy.ops.mesh.primitive_cube_add, size=1, location=(0, 0, 0.4), scale=(1.9, 1.4, 0.8))
    boss = add(bpy.ops.mesh.primitive_cylinder_add, radius=0.5, depth=1, location=(0, 0, 1.3))
    base.rotation_euler.z = 0.5
    outline(base, boss)


def preset(name):
    bracket() if name == "Blueprint" else styled()
    if name in ("Ink", "Toon", "Sticker"):
        bpy.data.objects["Floor"].data.materials.clear()
    if name in ("X-Ray", "Blueprint"):
        pillar()
    # Presets are made for larger pictures.
    render = bpy.context.scene.render
    render.resolution_x, render.resolution_y = (2 * side for side in SIZE)
    render.resolution_percentage = 70
    bpy.ops.outline_glow.preset_apply(filepath=bpy.utils.preset_find(name, "outline_glow"))


OVERLAPPING = ((-0.85, -0.5, 0.65), (0, 0.3, 1.2), (0.85, -0.6, 0.7))
RECEDING = ((-0.85, -1.2, 1.1), (0.75, 3, 0.65), (2.9, 9, 0.65))

# Name: a function that builds the scene.
LOOKS = {name: partial(styled, **style) for name, style in STYLES.items()}
LOOKS |= {f"occlusion_{mode.lower()}": partial(occluded, mode) for mode in OCCLUSIONS}
LOOKS |= {f"preset_{name.lower()}": partial(preset, name) for name in PRESETS}
LOOKS |= {
    "merged": partial(balls, OVERLAPPING),
    "separate": partial(balls, OVERLAPPING, separate=True),
    "object_color": partial(balls, OVERLAPPING, separate=True, use_object_color=True),
    "world_units": partial(balls, RECEDING, units="WORLD", width=0.1),
    "stacked": stacked,
    "draw_on": draw_on,
    "wipe": partial(
        draw_on, reveal_mode="ALONG", reveal_softness=0.2, fill_color=(1, 0.35, 0.02, 0.3)
    ),
    "highlight": partial(
        keyed, "reveal_offset", 0, 1, reveal_end=0.3, reveal_softness=0.15, **STYLES["bloom"]
    ),
    "noise": partial(styled, glow_radius=0, width=2, color=WHITE, noise_amount=3, noise_speed=6),
}
# These are shown as films of `FRAMES` frames.
MOVING = {"draw_on", "wipe", "highlight", "noise"}
MOVING |= {"preset_hologram", "preset_energy", "preset_marching_ants"}
