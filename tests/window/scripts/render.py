"""Renders started from the window, where Blender runs them on a thread of their own."""

import resource

import bpy
from mathutils import Quaternion

from outline_glow.bake import record
from outline_glow.host import main_thread, messages
from outline_glow.render import hidden_scenes
from outline_glow.ui import render_operators, render_panel

from ...blender import kit, stage
from .. import screen


def set_up():
    for obj in bpy.data.objects:
        bpy.data.objects.remove(obj)
    scene = bpy.context.scene
    kit.assign(scene.render, engine="CYCLES", dither_intensity=0)
    kit.assign(scene.cycles, samples=4, use_denoising=False, use_adaptive_sampling=False)
    kit.assign(scene.render.image_settings, file_format="OPEN_EXR", color_mode="RGBA")
    scene.view_settings.view_transform = "Standard"
    kit.world((0, 0, 0))
    with screen.in_viewport():
        disc, group = stage.ringed_disc()
    return scene, disc, group


def is_rendering():
    return bpy.app.is_job_running("RENDER")


def press(keys, until=None):
    """Start a render with real keys. Returns once it has ended, or once `until` holds."""
    started = []
    bpy.app.handlers.render_init.append(note := lambda *_: started.append(True))
    yield from screen.move(300, 400)
    yield from screen.key(keys)
    yield from screen.wait_until(lambda: started, 30)
    yield from screen.wait_until(until or (lambda: not is_rendering()))
    bpy.app.handlers.render_init.remove(note)
    yield 0.2


def cancel():
    yield from screen.key("Escape")
    yield from screen.wait_until(lambda: not is_rendering())
    yield 0.3


def render_result():
    path = screen.FOLDER / "result.exr"
    bpy.data.images["Render Result"].save_render(str(path))
    return kit.read_image(path)


def in_a_window_of_its_own():
    """Blender's default, where the Render Result stays in sight after an animation."""
    scene, disc, _ = set_up()
    stage.move(disc, 22, 30, 38)
    scene.frame_end, scene.render.filepath = 3, f"{screen.FOLDER}/frames/"
    before = stage.snapshot()
    yield from press("ctrl+F12")
    yield 0.5
    return len(bpy.context.window_manager.windows), render_result(), stage.snapshot() == before


def stills_and_animations():
    scene, disc, _ = set_up()
    seen = {}
    before = stage.snapshot()

    bpy.context.preferences.view.render_display_type = "AREA"
    scene.outline_glow.device = "GPU"
    yield from press("F12")
    seen["still"] = render_result()
    seen["on screen"] = yield from screen.shot(screen.region(area_kind="IMAGE_EDITOR"))
    yield from screen.key("Escape")
    bpy.context.preferences.view.render_display_type = "NONE"
    scene.outline_glow.device = "AUTO"

    stage.move(disc, 22, 30, 38)
    scene.frame_end, scene.render.filepath = 3, f"{screen.FOLDER}/frames/"
    yield from press("ctrl+F12")
    seen["frames"] = [kit.read_image(p) for p in sorted((screen.FOLDER / "frames").iterdir())]

    scene.cycles.samples = 10**7
    yield from press("F12", until=is_rendering)
    yield from cancel()
    seen["unchanged after Esc"] = stage.snapshot() == before
    scene.cycles.samples = 4

    local = kit.link("Local", scene.camera.data, scene.camera.location)
    local.location.x -= 8
    kit.assign(screen.space(), use_local_camera=True, camera=local)
    yield from press("F12")
    seen["local camera"] = render_result()
    seen["kept its camera"] = scene.camera.name == "Camera"
    screen.space().use_local_camera = False

    screen.window().view_layer = scene.view_layers.new("Second")
    with screen.in_viewport():
        kit.group(disc, width=5, glow_radius=0, color=stage.GREEN)
    scene.render.use_single_layer = True
    yield from press("F12")
    seen["single layer"] = render_result()
    seen["problems"] = list(messages.latest)
    seen["engine is in the menu"] = hidden_scenes.OverlayEngine.is_registered
    return seen


def exporting_with_a_driver_on_the_scene():
    scene, disc, _ = set_up()
    disc.animation_data_clear()
    driver = disc.driver_add("location", 0).driver
    target = driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = "SCENE", scene, "frame_current"
    driver.expression = "14 + 8 * var"
    kit.assign(scene.render, use_motion_blur=True, motion_blur_position="START")
    scene.frame_end = 3
    yield from screen.redraw()
    with screen.in_viewport():
        bpy.ops.outline_glow.export("INVOKE_DEFAULT", directory=str(screen.FOLDER / "outlines"))
    yield from screen.wait_until(lambda: not render_operators.running)
    files = sorted((screen.FOLDER / "outlines").iterdir())
    return [kit.read_image(path)[..., 3].nonzero()[1].mean() for path in files], scene.frame_current


def grading_and_baking():
    scene, disc, group = set_up()
    bpy.context.preferences.view.render_display_type = "NONE"
    seen = {}
    tree, layers, output = stage.new_compositor()
    grade = stage.darken(tree, layers.outputs[0])
    tree.links.new(grade, output)
    editor = screen.area("DOPESHEET_EDITOR")
    editor.ui_type = "CompositorNodeTree"
    before = stage.snapshot()

    def composited():
        yield 0.5
        yield from screen.wait_until(lambda: not bpy.app.is_job_running("COMPOSITE"))
        return render_result()

    yield from press("F12")
    viewer = screen.area("PROPERTIES")  # Blender composites again only for an image on show.
    viewer.ui_type = "IMAGE_EDITOR"
    viewer.spaces.active.image = bpy.data.images["Render Result"]
    yield from screen.redraw()
    grade.node.inputs["Exposure"].default_value = -2
    seen["regraded"] = yield from composited()
    tree.links.new(layers.outputs[0], output)
    seen["rewired"] = yield from composited()
    tree.links.new(grade, output)
    bpy.ops.wm.save_as_mainfile(filepath=str(screen.FOLDER / "shot.blend"))
    seen["after saving"] = yield from composited()
    screen.space().shading.use_compositor = "ALWAYS"
    yield 0.3
    seen["unchanged for the viewport compositor"] = stage.snapshot() == before
    screen.space().shading.use_compositor = "DISABLED"

    folder = screen.FOLDER / "outlines"

    def bake():
        with screen.in_viewport():
            bpy.ops.outline_glow.bake("INVOKE_DEFAULT", directory="//outlines")

    scene.frame_end = 100_000
    bake()
    yield from screen.wait_until(lambda: render_operators.running.progress > 0.00003)
    yield from cancel()
    seen["left by a cancelled bake"] = list(folder.iterdir()), stage.snapshot() == before
    scene.frame_end = 3
    bake()
    yield from screen.wait_until(lambda: not render_operators.running)
    yield from screen.wait_until(
        lambda: render_panel.shown_status(scene) == record.Status.IN_USE, 20
    )
    disc.location.x += 1
    yield from screen.wait_until(
        lambda: render_panel.shown_status(scene) == record.Status.CHANGED, 20
    )
    seen["baked"] = len(list(folder.iterdir()))
    bpy.ops.outline_glow.bake_free()

    kit.assign(group.style, width=2000, glow_radius=2000)
    scene.outline_glow.show_in_viewport = False
    quiet = yield from screen.shot()
    yield from press("F12")
    seen["failed"] = render_result()
    seen["pop-up pixels"] = ((yield from screen.shot()) != quiet)[200:].any(axis=2).sum()
    yield from screen.key("Escape")
    kit.assign(group.style, width=5, glow_radius=0)

    scene.frame_end, scene.render.filepath = 100_000, f"{screen.FOLDER}/frames/"
    yield from press("ctrl+F12", until=is_rendering)
    kit.addon.disable()
    yield 0.5
    yield from cancel()
    seen["unchanged after disabling in a render"] = stage.snapshot() == before
    return seen


def megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def assign(struct, **values):
    """Works even once 4.3 has locked timers out, as it does in a long render."""
    main_thread.with_write_access(lambda: kit.assign(struct, **values))


def soak(frames, cycles):
    """For tools/soak.py. The viewport turns all the while, so that it draws beside the render."""
    scene, disc, _ = set_up()
    bpy.context.preferences.view.render_display_type = "NONE"
    disc.driver_add("location", 0).driver.expression = "20 + fmod(frame, 20)"
    scene.frame_end, scene.render.filepath = frames, f"{screen.FOLDER}/frames/"
    scene.outline_glow.device = "GPU"
    before, memory, written = stage.snapshot(), {}, []
    view = screen.space().region_3d
    view.view_location, view.view_distance = (30, 24, 0), 80

    def turn():
        view.view_rotation = view.view_rotation @ Quaternion((0, 0, 1), 0.05)
        return 0.25

    def note_frame(*_):
        written.append(True)
        if len(written) in (frames // 10, frames // 2, frames):
            memory[f"peak MB after frame {len(written)}"] = megabytes()

    bpy.app.timers.register(turn)
    bpy.app.handlers.render_write.append(note_frame)
    yield from press("ctrl+F12", until=is_rendering)
    yield from screen.wait_until(lambda: not is_rendering(), timeout=3000)
    bpy.app.handlers.render_write.remove(note_frame)
    wrong, said = [], list(messages.latest)
    for frame in range(1, frames + 1):
        try:
            picture = kit.read_image(screen.FOLDER / f"frames/{frame:04}.exr")
            stage.assert_ring(picture, (20 + frame % 20, 24))
        except (AssertionError, RuntimeError):
            wrong.append(frame)

    assign(scene, frame_end=100_000)
    for cycle in range(1, cycles + 1):
        assign(scene.outline_glow, device=("GPU", "CPU")[cycle % 2])
        yield from press("ctrl+F12", until=is_rendering)
        yield cycle % 7 / 10
        yield from cancel()
        said += messages.latest
        if cycle in (max(cycles // 10, 1), cycles // 2, cycles):
            memory[f"peak MB after cancel {cycle}"] = megabytes()
    unchanged = stage.snapshot() == before
    return {"wrong frames": wrong, "problems": said, "file unchanged": unchanged, **memory}


def watching_cycles_prepare():
    """Cycles reports its progress while it holds a lock that the Render window's drawing takes."""
    scene, _, _ = set_up()
    mesh = kit.sphere((0, 0, -50), segments=192).data
    for _ in range(12):
        kit.link("Copy", mesh.copy(), (0, 0, -50))
    scene.frame_end, scene.render.filepath = 6, f"{screen.FOLDER}/frames/"
    yield from press("ctrl+F12")
    return render_result()
