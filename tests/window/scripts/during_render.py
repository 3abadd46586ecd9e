"""What a user does during and after a render from the window."""

import threading
import time

import bpy

from outline_glow.host import compat, devices, main_thread, messages
from outline_glow.render import lifecycle

from ...blender import kit, stage
from .. import screen
from .render import cancel, is_rendering, press, render_result, set_up


def quiet_set_up(mask="AUTO"):
    scene, disc, group = set_up()
    bpy.context.preferences.view.render_display_type = "NONE"
    scene.outline_glow.show_in_viewport, group.style.mask = False, mask
    return scene, disc, group


def frames_in(name):
    return [kit.read_image(path) for path in sorted((screen.FOLDER / name).iterdir())]


def start_animation(scene, name, last, until_frame):
    scene.frame_end, scene.render.filepath = last, f"{screen.FOLDER}/{name}/"
    yield from press("ctrl+F12", until=(screen.FOLDER / f"{name}/{until_frame:04}.exr").exists)


def purge():
    with screen.in_viewport():
        bpy.data.objects.new("Orphan", bpy.data.meshes.new("Orphan"))
        bpy.ops.outliner.orphans_purge(do_recursive=True)


def purging_and_deleting(mask):
    scene, _, _ = quiet_set_up(mask)
    scene.outline_glow.device = "GPU"
    stage.new_compositor()
    yield from press("F12")
    seen = {"scenes after F12": len(bpy.data.scenes)}
    purge()
    yield from press("F12")
    seen["after a purge"] = render_result()

    yield from start_animation(scene, "frames", 12, 1)
    seen["scenes in a render"] = len(bpy.data.scenes)
    purge()
    bpy.data.images["Render Result"].render_slots.active_index = 3
    seen["was still rendering"] = is_rendering()
    yield from screen.wait_until(lambda: not is_rendering())
    seen["frames"] = frames_in("frames")
    seen["slot"] = bpy.data.images["Render Result"].render_slots.active_index

    bpy.data.scenes.new("Zebra")
    yield from press("F12")
    with screen.in_viewport():
        bpy.ops.scene.delete()
    yield 0.3
    seen["left"] = screen.window().scene.name, len(bpy.data.scenes)
    seen["problems"] = list(messages.latest)
    seen["numpy seconds"] = devices.numpy_seconds
    return seen


def a_new_file_during_an_animation():
    scene, _, _ = quiet_set_up("RENDERED")
    yield from start_animation(scene, "frames", 100_000, 2)
    started = time.monotonic()
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    seconds = time.monotonic() - started
    yield 0.5
    return seconds, len(bpy.data.scenes), bpy.app.timers.is_registered(lifecycle.tick)


def glsl_with_persistent_data_and_blur():
    scene, disc, _ = quiet_set_up()
    scene.outline_glow.device, scene.render.use_persistent_data = "GPU", True
    stage.move(disc, 22, 30, 38)
    rebuilt, scenes = [], set()

    def note(_, graph):
        scenes.add(len(bpy.data.scenes))
        if graph.mode == "RENDER":
            rebuilt.append(any(update.is_updated_geometry for update in graph.updates))

    bpy.app.handlers.frame_change_post.append(note)
    yield from start_animation(scene, "frames", 3, 3)
    yield from screen.wait_until(lambda: not is_rendering())
    seen = {"frames": frames_in("frames"), "rebuilt": rebuilt.copy()}

    kit.assign(scene.render, engine=compat.EEVEE, use_motion_blur=True, motion_blur_shutter=0.05)
    scene.eevee.taa_render_samples = 1
    scene.frame_set(2)
    yield from press("F12")
    seen["EEVEE"] = render_result()
    scene.outline_glow.use_in_render = False
    yield from press("F12")
    seen["plain EEVEE"] = render_result()
    return seen | {"scenes": scenes, "numpy seconds": devices.numpy_seconds}


def a_script_names_the_layer():
    scene, disc, _ = quiet_set_up()
    screen.window().view_layer = scene.view_layers.new("Second")
    with screen.in_viewport():
        group = kit.group(disc, width=5, glow_radius=0, color=stage.GREEN)
    screen.window().view_layer = scene.view_layers[0]
    yield from screen.redraw()
    seen = {"plain": kit.render(layer="Second")}
    group.style.mask = "RENDERED"
    return seen | {"masked": kit.render(layer="Second"), "problems": list(messages.latest)}


def updating_during_an_animation():
    scene, _, _ = quiet_set_up()
    before = stage.snapshot()
    yield from start_animation(scene, "frames", 100_000, 2)
    kit.addon.disable()
    kit.addon.enable()
    told = list(messages.latest)
    yield 1
    yield from screen.key("Escape")  # for the pop-up
    yield from cancel()
    return told, frames_in("frames")[:-1], stage.snapshot() == before


def handing_work_to_the_main_thread():
    scene, _, _ = quiet_set_up("RENDERED")
    seen = []

    def ask(*_):
        seen.append(threading.current_thread() is threading.main_thread())
        seen.append(main_thread.run(threading.current_thread) is threading.main_thread())
        try:
            main_thread.run(lambda: 1 / 0)
        except ZeroDivisionError:
            seen.append("came back")

    bpy.app.handlers.render_pre.append(ask)
    kit.assign(scene.render, engine=compat.EEVEE, use_motion_blur=True)
    scene.eevee.taa_render_samples = 1
    yield from press("F12")
    return seen, render_result(), list(messages.latest)
