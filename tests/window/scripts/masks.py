"""Rendered masks where Blender renders on a thread, and from the command line."""

import subprocess

import bpy

from ...blender import kit, stage, subjects
from .. import screen
from .render import press, set_up


def cut_to_left_half(obj):
    def left(tree):
        place = subjects.node(tree, "ShaderNodeTexCoord").outputs["Object"]
        x = subjects.node(tree, "ShaderNodeSeparateXYZ", {0: place}).outputs[0]
        return subjects.node(tree, "ShaderNodeMath", {0: x, 1: 0}, operation="LESS_THAN").outputs[0]

    subjects.cut_out(obj, left)


def moving_cut_out(mask):
    scene, disc, group = set_up()
    group.style.mask = mask
    cut_to_left_half(disc)
    stage.move(disc, 22, 30, 38)
    before = stage.snapshot()
    bpy.context.preferences.view.render_display_type = "NONE"
    scene.frame_end, scene.render.filepath = 3, f"{screen.FOLDER}/frames/"
    yield from press("ctrl+F12")
    seen = {"frames": [kit.read_image(p) for p in sorted((screen.FOLDER / "frames").iterdir())]}
    seen["unchanged"] = stage.snapshot() == before

    # As in any file that was never rendered, and has no Rendering workspace.
    bpy.data.images.remove(bpy.data.images["Render Result"])
    path, scene.render.filepath = screen.FOLDER / "farm.blend", f"{screen.FOLDER}/farm/"
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    addon = next(name for name in bpy.context.preferences.addons.keys() if "outline_glow" in name)  # noqa: SIM118
    command = [bpy.app.binary_path, "--background", "--addons", addon, path, "--render-anim"]
    subprocess.run(command, check=True, timeout=120)
    seen["farm"] = [kit.read_image(p) for p in sorted((screen.FOLDER / "farm").iterdir())]
    return seen


def faces_in_edit_mode():
    """Tick one of two faces with a scatter beside it, and press F12 without leaving Edit mode."""
    _, disc, group = set_up()
    bpy.data.objects.remove(disc)
    corners = [(x, y, 0) for x in (10, 30, 50) for y in (14, 34)]
    strip = kit.mesh(corners, [(0, 2, 3, 1), (2, 4, 5, 3)])
    strip.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
    for item in (*strip.data.vertices, *strip.data.edges, *strip.data.polygons):
        item.select = False
    for vertex in strip.data.vertices[:4]:
        vertex.select = True
    strip.data.polygons[0].select = True
    subjects.scatter()
    kit.select(strip)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.outline_glow.tick()
    bpy.context.preferences.view.render_display_type = "NONE"
    bpy.context.scene.frame_end, bpy.context.scene.render.filepath = 1, f"{screen.FOLDER}/edit/"
    yield from press("ctrl+F12")
    (path,) = (screen.FOLDER / "edit").iterdir()
    return {"frame": kit.read_image(path), "mode": strip.mode, "name": group.vertex_group}
