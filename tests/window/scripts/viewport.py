"""Ticked things are blue, others green and lines red, so a screenshot carries its own truth."""

import bmesh
import bpy
import numpy as np
from mathutils import Euler

from outline_glow.viewport import pictures

from ...blender import kit, subjects
from .. import screen

WIDTH = 6
RED_LINE = {"color": (1, 0, 0, 1), "width": WIDTH, "glow_radius": 0}
GREEN = (0, 1, 0)


def clean_viewport():
    scene = bpy.context.scene
    bpy.data.batch_remove(list(bpy.data.objects))
    scene.view_settings.view_transform = "Standard"
    scene.render.dither_intensity = 0
    kit.world((0, 0, 0))
    bpy.context.preferences.view.smooth_view = 0
    bpy.context.preferences.system.viewport_aa = "FXAA"
    bpy.context.preferences.system.use_region_overlap = False
    space = screen.space()
    space.overlay.show_overlays = space.show_gizmo = space.show_region_toolbar = False
    kit.assign(space.shading, light="FLAT", show_object_outline=False, background_type="VIEWPORT")
    space.shading.background_color = (0, 0, 0)
    look((0.3, 0.2, 0))
    return scene


def look(rotation, distance=12):
    view = screen.space().region_3d
    kit.assign(view, view_location=(0, 0, 0), view_distance=distance)
    view.view_rotation = Euler(rotation).to_quaternion()


def shot(region=None):
    return (yield from screen.shot(region or screen.region())).astype(np.uint8)


def shows_blue():
    red, _, blue = np.moveaxis(screen.pixels(screen.region()), 2, 0)
    return (blue - red > 200).sum() > 999


def operator(call, *context, **arguments):
    with screen.in_viewport():
        call(*context, **arguments)


def take_brush():
    """Debian's Blender has no brushes, and sculpting without one crashes it."""
    bpy.data.brushes.new("Own", mode="SCULPT").asset_mark()
    yield 0.3
    place = {"asset_library_type": "LOCAL", "relative_asset_identifier": "Brush/Own"}
    operator(bpy.ops.brush.asset_activate, **place)
    bpy.context.tool_settings.sculpt.show_brush = False


def tour():
    yield from screen.move(60, 100)
    shots = {}
    for part in (views, inner_lines, edits, occlusion, kinds, camera_view, shading_modes):
        clean_viewport()
        yield from part(shots)
        while bpy.context.view_layer.outline_glow.groups:
            bpy.ops.outline_glow.group_remove()
    return shots


def views(shots):
    ball, other = kit.sphere(), kit.box((3, 0, 0), (1, 1, 1))
    kit.group(ball, other, **RED_LINE)
    shots["perspective"] = yield from shot()
    look((1.2, 0, 0.4))
    shots["orbited"] = yield from shot()
    screen.space().region_3d.view_perspective = "ORTHO"
    shots["orthographic"] = yield from shot()
    screen.space().region_3d.view_perspective = "PERSP"

    kit.select(other)
    operator(bpy.ops.view3d.localview, frame_selected=False)
    shots["local view"] = yield from shot()
    operator(bpy.ops.view3d.localview, frame_selected=False)
    shots["after local view"] = yield from shot()

    operator(bpy.ops.screen.region_quadview)
    yield from screen.redraw()
    quarters = [region for region in screen.area().regions if region.type == "WINDOW"]
    for index, region in enumerate(quarters):
        shots[f"quad view {index}"] = screen.pixels(region)
    operator(bpy.ops.screen.region_quadview)

    bpy.context.preferences.view.ui_scale = 2
    yield from screen.redraw()
    shots["HiDPI"] = yield from shot()
    bpy.context.preferences.view.ui_scale = 1
    bpy.context.scene.outline_glow.show_in_viewport = False
    shots["switched off"] = yield from shot()
    bpy.context.scene.outline_glow.show_in_viewport = True
    shots["switched on"] = yield from shot()


def inner_lines(shots):
    cube = kit.box()
    kit.group(cube, inner_width=3, **RED_LINE)
    look((1.0, 0, 0.6), 7)
    shots["inner lines"] = yield from shot()
    # The viewport's clip range is a million times this cube.
    cube.scale *= 1e-3
    look((1.0, 0, 0.6), 7e-3)
    screen.space().region_3d.view_perspective = "ORTHO"
    shots["inner lines, tiny"] = yield from shot()
    screen.space().region_3d.view_perspective = "PERSP"


def edits(shots):
    scene = bpy.context.scene
    box = kit.box()
    group = kit.group(box, **RED_LINE)
    yield from screen.redraw()
    box.location.x = -2
    shots["moved"] = yield from shot()
    ball = kit.sphere((2.5, 0, 0), 0.7, segments=32)
    yield from screen.redraw()
    group.collection.objects.link(ball)
    shots["ticked by a script"] = yield from shot()
    ball.hide_set(True)
    shots["hidden"] = yield from shot()
    ball.hide_set(False)
    box.modifiers.new("Smooth", "SUBSURF").levels = 2
    shots["subdivided"] = yield from shot()

    kit.select(box)
    operator(bpy.ops.object.mode_set, mode="EDIT")
    yield from screen.redraw()
    edited = bmesh.from_edit_mesh(box.data)
    next(iter(edited.verts)).co *= 4
    bmesh.update_edit_mesh(box.data)
    shots["Edit mode"] = yield from shot()
    operator(bpy.ops.object.mode_set, mode="OBJECT")

    kit.select(ball)
    operator(bpy.ops.object.mode_set, mode="SCULPT")
    yield from take_brush()
    yield from screen.move(60, 100)
    operator(bpy.ops.sculpt.mesh_filter, "INVOKE_DEFAULT", type="SCALE")
    yield from screen.move(450, 100)
    shots["Sculpt mode"] = yield from shot()
    yield from screen.key("Return")
    operator(bpy.ops.object.mode_set, mode="OBJECT")
    ball.modifiers.new("Levels", "MULTIRES")
    operator(bpy.ops.object.multires_subdivide, modifier="Levels")
    yield from screen.redraw()
    operator(bpy.ops.object.mode_set, mode="SCULPT")
    shots["Sculpt mode with Multires"] = yield from shot()
    operator(bpy.ops.object.mode_set, mode="OBJECT")

    operator(bpy.ops.ed.undo_push)
    operator(bpy.ops.object.delete)
    operator(bpy.ops.ed.undo_push)
    shots["deleted"] = yield from shot()
    operator(bpy.ops.ed.undo)
    shots["undone"] = yield from shot()

    scene = bpy.context.scene
    box = scene.objects["Box"]
    box.modifiers.new("Wave", "WAVE").height = 3
    box.keyframe_insert("location", frame=1)
    box.location.y = 2
    box.keyframe_insert("location", frame=20)
    scene.frame_set(1)
    operator(bpy.ops.screen.animation_play)
    yield from screen.wait_until(lambda: scene.frame_current > 6)
    shots["playing"] = screen.pixels(screen.region())
    operator(bpy.ops.screen.animation_cancel)


def occlusion(shots):
    look((0, 0, 0))
    ball = kit.sphere()
    kit.group(ball, **RED_LINE)
    pillar = kit.box((20, 0, 3), (0.5, 6, 0.5), GREEN)
    yield from screen.redraw()
    pillar.location.x = 0
    shots["behind a pillar"] = yield from shot()
    pillar.location.x = 4
    look((0, 0, 0))
    yield from screen.redraw()
    look((0, np.arctan2(4, 3), 0))
    shots["orbited behind a pillar"] = yield from shot()
    subjects.principled(pillar, Alpha=0.2)
    shots["behind a see-through pillar"] = yield from shot()


def kinds(shots):
    look((0, 0, 0))
    text, scatter = subjects.text(), subjects.scatter()
    text.location.x, scatter.location.x = -2.5, 2.5
    kit.group(text, scatter, **RED_LINE)
    shots["text and scatter"] = yield from shot()
    text.data.body = "W"
    scatter.rotation_euler.z = 0.5
    shots["edited text and scatter"] = yield from shot()
    kit.select(text)
    operator(bpy.ops.object.mode_set, mode="EDIT")
    operator(bpy.ops.font.text_insert, text="I")
    shots["typing"] = yield from shot()
    operator(bpy.ops.object.mode_set, mode="OBJECT")

    bpy.data.batch_remove([text, scatter])
    bpy.context.scene.render.hair_type = "STRIP"
    screen.space().shading.color_type, screen.space().shading.single_color = "SINGLE", (0, 0, 1)
    others = subjects.particle_hair(), subjects.point_cloud(), subjects.grease_pencil()
    others[0].show_instancer_for_viewport = False
    others[0].particle_systems[0].settings.child_percent = 2
    others[0].location.x, others[1].location.x = -4.5, 4
    kit.group(*others, **RED_LINE)
    shots["hair, points and Grease Pencil"] = yield from shot()

    operator(bpy.ops.wm.save_mainfile, filepath=str(screen.FOLDER / "kinds.blend"))
    bpy.data.batch_remove(others[:2])
    yield from screen.redraw()
    bpy.ops.wm.open_mainfile(filepath=str(screen.FOLDER / "kinds.blend"))
    shots["reopened"] = yield from shot()
    screen.space().shading.color_type = "MATERIAL"


def shading_modes(shots):
    scene, shading = bpy.context.scene, screen.space().shading
    kit.group(kit.sphere(), **RED_LINE)
    shots["solid"] = yield from shot()
    shading.show_xray = True
    shots["X-ray"] = yield from shot()
    shading.show_xray = False
    shading.type = "WIREFRAME"
    shots["wireframe"] = yield from shot()
    kit.assign(scene.cycles, preview_samples=1, use_preview_denoising=False)
    scene.render.engine = "CYCLES"
    shading.type = "RENDERED"
    yield from screen.wait_until(shows_blue)
    shots["Cycles"] = yield from shot()
    kit.assign(shading, type="MATERIAL", use_scene_world=True)
    scene.eevee.taa_samples = 1
    yield from screen.redraw()
    yield from screen.wait_until(shows_blue)
    shots["Material Preview"] = yield from shot()
    shading.type = "SOLID"


def camera_view(shots):
    render = bpy.context.scene.render
    kit.assign(render, resolution_x=400, resolution_y=500, resolution_percentage=30)
    render.pixel_aspect_y = 1.5
    kit.camera((0, 0, 10), shift_x=0.1, type="ORTHO", ortho_scale=7.5).rotation_euler = (0, 0, 0)
    kit.group(kit.card(), **RED_LINE | {"width": 25})
    view = screen.space().region_3d
    view.view_perspective = "CAMERA"
    for zoom in (0, 15):
        view.view_camera_zoom = zoom
        shots[f"camera view {zoom}"] = yield from shot()
    shots["camera render"] = kit.render_png()[..., :3]
    view.view_perspective = "PERSP"


def playblasts():
    scene = clean_viewport()
    kit.assign(scene.render, resolution_x=200, resolution_y=240)
    scene.view_settings.view_transform = "AgX"
    screen.space().shading.background_color = (0.1, 0.1, 0.1)
    ball = kit.sphere((-1.5, 0, 0))
    ball.keyframe_insert("location", frame=1)
    ball.location.x = 1.5
    ball.keyframe_insert("location", frame=5)
    kit.group(ball, **RED_LINE)
    kit.assign(scene, frame_end=5, frame_step=2, frame_current=2)
    shots = {"viewport": (yield from shot())}

    def still():
        operator(bpy.ops.outline_glow.playblast_image)
        image = bpy.data.images["Viewport Render with Outlines"]
        return np.rint(np.reshape(image.pixels[:], (*image.size[:][::-1], 4)) * 255)

    shots["still"] = still()
    scene.render.filepath = str(screen.FOLDER / "own.png")
    operator(bpy.ops.render.opengl, write_still=True)
    shots["Blender's own"] = kit.read_image(scene.render.filepath) * 255
    scene.render.film_transparent = True
    shots["transparent"] = still()
    scene.render.film_transparent = False

    kit.camera((0, -10, 3))
    screen.space().region_3d.view_perspective = "CAMERA"
    yield from screen.redraw()
    scene.render.filepath = str(screen.FOLDER / "frames" / "#")
    operator(bpy.ops.outline_glow.playblast_animation, "INVOKE_DEFAULT")
    yield from screen.wait_until(lambda: not screen.window().modal_operators)
    for path in sorted((screen.FOLDER / "frames").iterdir()):
        shots[path.name] = kit.read_image(path) * 255

    if bpy.app.version >= (5, 0):
        scene.render.image_settings.media_type = "VIDEO"
    scene.render.image_settings.file_format = "FFMPEG"
    kit.assign(scene.render.ffmpeg, format="MKV", codec="FFV1")
    scene.render.filepath = str(screen.FOLDER / "movie.mkv")
    operator(bpy.ops.outline_glow.playblast_animation)
    shots["movie"] = kit.read_image(scene.render.filepath) * 255
    shots["movie length"] = bpy.data.movieclips.load(scene.render.filepath).frame_duration

    scene.frame_end, scene.render.filepath = 100_000, str(screen.FOLDER / "stopped.mkv")
    yield from screen.move(60, 100)
    operator(bpy.ops.outline_glow.playblast_animation, "INVOKE_DEFAULT")
    yield from screen.wait_until(lambda: scene.frame_current > 2)
    yield from screen.key("Escape")
    yield from screen.wait_until(lambda: not screen.window().modal_operators)
    shots["stopped length"] = bpy.data.movieclips.load(scene.render.filepath).frame_duration
    shots["left"] = len(bpy.data.scenes), scene.frame_current, list(screen.FOLDER.glob("outline-*"))

    operator(bpy.ops.outline_glow.playblast_image, "INVOKE_DEFAULT")
    yield from screen.wait(10)
    areas = [area for window in bpy.context.window_manager.windows for area in window.screen.areas]
    shots["shown"] = [a.spaces.active.image.name for a in areas if a.type == "IMAGE_EDITOR"]
    return shots


def coming_to_rest():
    """Nothing here asks for a redraw but the changes themselves."""

    def is_at_rest():
        return any(each.screen.rect and not each.is_draft for each in pictures._pictures.values())

    clean_viewport()
    kit.group(kit.sphere(), **RED_LINE)
    yield from screen.wait_until(is_at_rest, timeout=60)
    look((1.2, 0, 0.4), distance=8)
    yield from screen.wait_until(lambda: not is_at_rest(), timeout=10)
    yield from screen.wait_until(is_at_rest, timeout=10)
    yield from screen.wait()
    widths = [texture.width for texture in pictures.device().resources.textures.values()]
    return screen.pixels(screen.region()).astype(np.uint8), max(widths)
