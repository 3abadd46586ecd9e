"""What a user's real actions do to a bake."""

import bpy

from outline_glow.bake import record
from outline_glow.ui import render_operators

from ...blender import kit, stage
from .. import screen
from .render import cancel, press, render_result, set_up


def keys(*names):
    yield from screen.move(300, 400)
    for number, name in enumerate(names):
        yield from screen.key(name)
        yield from screen.move(330 + 30 * number, 400)


def bake():
    with screen.in_viewport():
        bpy.ops.outline_glow.bake("INVOKE_DEFAULT", True, directory="//outlines")
    yield from screen.wait_until(lambda: not render_operators.running)


def statuses():
    scene, disc, group = set_up()
    bpy.context.preferences.view.render_display_type = "NONE"
    stage.move(disc, 22, 30)
    scene.frame_end, group.style.mask = 2, "RENDERED"
    scene.render.use_lock_interface = True
    kit.box((50, 10, 0), name="Disabled").hide_viewport = True
    kit.select(kit.box((50, 40, 0), name="Wall"))
    stage.save(screen.FOLDER / "shot.blend")
    yield from press("F12")
    picture = render_result()
    yield from bake()
    seen = {"kept the Render Result": bool((render_result() == picture).all())}

    def note(name):
        seen[name] = record.status(bpy.context.scene).name

    yield from press("F12")
    note("render")
    for name, pressed in {
        "select": ("a", "alt+a", "Right", "Left"),
        "cancelled move": ("g", "x", "Escape"),
        "edit mode": ("Tab", "a", "Tab"),
        "save": ("ctrl+s",),
        "move": ("g", "5", "Return"),
        "undone move": ("ctrl+z",),
        "delete": ("Delete",),
        "undone delete": ("ctrl+z",),
        "edit": ("Tab", "a", "s", "2", "Return"),
    }.items():
        if name != "undone delete":
            kit.select(bpy.data.objects["Wall"])
        yield from keys(*pressed)
        note(name)
    yield from keys("Tab")
    yield from bake()
    scene = bpy.context.scene
    scene.render.use_lock_interface, scene.cycles.samples = False, 10**7
    yield from press("F12", until=lambda: True)
    note("start of a render")
    bpy.data.objects["Wall"].modifiers.new("Array", "ARRAY")
    yield 0.3
    yield from cancel()
    note("edit in a render")
    return seen
