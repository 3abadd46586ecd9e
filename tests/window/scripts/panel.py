"""The Outline tab, used as a person would use it."""

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d

from outline_glow.ui import panel_base, status

from ...blender import kit
from ...blender.outlines import evaluated, ops, outlined, stored, user_collection
from .. import buttons, screen


def manual_picture():
    """The viewport with the Outline tab open, as RGB with the bottom row first."""
    bpy.context.preferences.view.show_tooltips = False
    with screen.in_viewport():
        bpy.ops.mesh.primitive_monkey_add(rotation=(0, 0, 0.7))
        monkey = bpy.context.object
        bpy.ops.object.shade_smooth()
        monkey.modifiers.new("Subdivision", "SUBSURF").levels = 2
        bpy.ops.mesh.primitive_torus_add(location=(0, 0, -2))
        bpy.ops.object.shade_smooth()
        torus = bpy.context.object
        bpy.ops.mesh.primitive_cone_add(location=(0, 0, 2), radius1=0.7, depth=1.4)
        kit.select(torus)
        bpy.ops.outline_glow.group_from_selected()
        ops.preset_apply(filepath=bpy.utils.preset_find("Energy", "outline_glow"))
        kit.group(monkey, inner_width=1.5).name = "Hero"
        kit.select()
        bpy.ops.screen.screen_full_area()
    yield from screen.redraw()
    kit.assign(screen.space(), show_region_toolbar=False, show_gizmo=False)
    kit.assign(screen.space().overlay, show_text=False, show_cursor=False)
    kit.assign(screen.space().region_3d, view_distance=7.5, view_location=(0.45, 1, 0.2))
    yield from screen.open_sidebar()
    yield from screen.move(5, 300)
    return (yield from screen.shot(screen.area()))


def red_pixels(picture):
    red, green, blue = picture.transpose(2, 0, 1)
    return (red > 200) & (green < 40) & (blue < 40)


def first_use():
    """A new user's first minutes, with the real mouse and keyboard. Returns what they see."""
    seen = {}
    bpy.context.preferences.view.show_tooltips = False
    bpy.context.preferences.view.render_display_type = "NONE"
    bpy.ops.import_scene.gltf(filepath=str(screen.FOLDER / "Fox.glb"))
    scene = bpy.context.scene
    scene.camera = kit.camera((260, 0, 40), (0, -10, 40), clip_end=1000)
    scene.render.film_transparent = True
    scene.cycles.samples = 16
    kit.select()
    kit.assign(screen.space(), show_gizmo=False, show_region_toolbar=False)
    kit.assign(screen.space(), show_object_viewport_armature=False)
    screen.space().region_3d.view_perspective = "CAMERA"
    sidebar = yield from screen.open_sidebar()
    left, top = sidebar.x, sidebar.y + sidebar.height
    bpy.ops.ed.undo_push()

    def note(step):
        picture = yield from screen.shot(screen.region())
        seen[step] = outlined(), int(red_pixels(picture[:, : left - screen.region().x]).sum())

    yield from buttons.click("group_add", buttons.FIELD)
    stored()[0].style.color = (1, 0, 0, 1)
    bpy.ops.ed.undo_push()
    yield from note("group added")
    x, y = yield from buttons.point_at("tick_object", buttons.BOX)
    yield from screen.click(x, y - 20)  # the rig's box, below the fox's
    yield from note("ticked")
    yield from screen.key("ctrl+z")
    yield from note("undone")
    yield from screen.key("ctrl+shift+z")
    yield from note("redone")

    yield from screen.click(x + 90, y - 77)  # the search field
    yield from screen.xdotool("type", "root")
    yield from screen.key("Return")
    yield from screen.click(x, y)
    yield from note("found and unticked")
    yield from screen.click(x, y)

    scene = bpy.context.scene
    stored()[0].style.glow_radius = 0
    path = screen.FOLDER / "render.exr"
    scene.render.image_settings.file_format = "OPEN_EXR"
    for name, enabled in (("plain", False), ("outlined", True)):
        stored()[0].style.enabled = enabled
        finished = []
        bpy.app.handlers.render_complete.append(lambda *_, finished=finished: finished.append(1))
        yield from screen.move(200, top - 100)
        yield from screen.key("F12")
        yield from screen.wait_until(finished.__len__)
        yield from screen.wait_until(lambda: not bpy.app.is_job_running("RENDER"))
        bpy.data.images["Render Result"].save_render(str(path))
        seen[name] = kit.read_image(path)
    return seen


def explainer():
    """Three parts in turn, one of them inside a housing, with real clicks and no scrolling."""
    seen = {}
    bpy.context.preferences.view.show_tooltips = False
    kit.camera((0, -20, 0))
    kit.box(size=(3, 3, 3), name="Housing")
    parts = [kit.box((x, 0, 0), name=name) for x, name in ((4, "Wheel"), (0, "Gear"), (-4, "Door"))]
    kit.assign(screen.space(), show_gizmo=False, show_region_toolbar=False)
    screen.space().region_3d.view_perspective = "CAMERA"
    kit.select(*parts)
    yield from screen.open_sidebar()
    bpy.ops.ed.undo_push()
    settings = bpy.context.view_layer.outline_glow

    def red_on_screen():
        picture = yield from screen.shot(screen.region())
        return int(red_pixels(picture[:, : screen.region("UI").x - screen.region().x]).sum())

    yield from buttons.click("groups_from_each", buttons.FIELD)
    seen["in turn"] = evaluated("opacity", 13)
    yield from buttons.point_at("color", buttons.FIELD)
    bpy.context.window_manager.clipboard = "[1.0, 0.0, 0.0, 1.0]"
    yield from screen.key("ctrl+v")
    seen["glows"] = set(evaluated("glow_color", 13).values())

    place = location_3d_to_region_2d(screen.region(), screen.space().region_3d, (4, 0, 0))
    yield from screen.click(screen.region().x + place.x, screen.region().y + place.y)
    yield from screen.wait_until(lambda: settings.active.name == "Wheel", 20)
    bpy.context.scene.frame_set(40)
    yield from buttons.click("fade_out", buttons.RIGHT)
    seen["faded out"] = evaluated("opacity", 60)

    evaluated("opacity", 1)
    settings.active_index = stored().find("Gear")
    stored()["Door"].style.enabled = False
    yield from screen.redraw()
    cure = yield from buttons.point_at("cure", buttons.RIGHT)
    yield from screen.click(*cure)  # Go To
    seen["frame"], seen["hidden"] = bpy.context.scene.frame_current, (yield from red_on_screen())

    def is_said_to_be_hidden():
        with screen.in_viewport():
            return "hidden" in getattr(status.reason(bpy.context), "message", "")

    yield from screen.wait_until(is_said_to_be_hidden, 60)
    yield from screen.move(200, 300)
    yield from screen.click(*cure)  # X-Ray
    seen["cured"] = yield from red_on_screen()
    seen["x-ray"] = [g.name for g in stored() if g.use_xray or g.style.occlusion == "XRAY"]

    _, y = yield from buttons.point_at(r"tick\(", buttons.FIELD, below=cure[1])
    yield from buttons.click("has_glow|unnamed", buttons.HEADER_BOX, below=y)
    seen["glow off"] = set(evaluated("glow_radius", 25).values())
    yield from screen.key("ctrl+z")
    seen["glow undone"] = set(evaluated("glow_radius", 25).values())
    return seen


def in_outliner():
    area, region = screen.area("OUTLINER"), screen.region("WINDOW", "OUTLINER")
    return bpy.context.temp_override(window=screen.window(), area=area, region=region)


def tour():
    """Draws every panel and menu, which the harness watches for tracebacks, and uses some."""
    seen = {}
    bpy.context.preferences.view.show_tooltips = False
    kit.select(kit.box(name="A"))
    bpy.context.scene.view_layers.new("Other")
    with screen.in_viewport():
        ops.tick()
    sidebar = yield from screen.open_sidebar()
    x, y = sidebar.x + 195, sidebar.y + sidebar.height - 14
    bpy.ops.ed.undo_push()
    yield from screen.click(x, y)  # Presets
    yield from screen.click(x, y - 64 - 19 * 5)  # Ink
    seen["preset"] = stored()[0].style.color[:]
    yield from screen.key("Escape")
    yield from screen.move(100, 300)
    yield from screen.key("ctrl+z")
    seen["preset undone"] = stored()[0].style.width
    for key in panel_base.ORDER:  # Blender calls `draw` also for an open panel that is out of view.
        if panel := getattr(bpy.types, f"OUTLINE_GLOW_PT_{key}", None):
            bpy.utils.unregister_class(panel)
            panel.bl_idname, panel.bl_options = panel.__name__ + "_open", set()
            bpy.utils.register_class(panel)
    for method, occlusion in (("BLUR", "HIDDEN"), ("BOX", "XRAY"), ("DISTANCE", "XRAY")):
        kit.assign(stored()[0].style, method=method, occlusion=occlusion, use_hidden_color=True)
        yield from screen.redraw()
    yield from screen.move(200, 300)
    for name in ("MT_object", "MT_group", "MT_copy", "PT_presets"):
        with screen.in_viewport():
            call = bpy.ops.wm.call_menu if name.startswith("MT") else bpy.ops.wm.call_panel
            call(name=f"OUTLINE_GLOW_{name}")
        yield from screen.redraw()
        yield from screen.key("Escape")

    for key in ("shift+d", "x", "4", "Return"):
        yield from screen.key(key)
    seen["duplicated"] = outlined()
    yield from screen.key("F3")
    yield from screen.xdotool("type", "untick for")
    yield from screen.key("Return")
    seen["unticked from the search"] = outlined()

    outliner = screen.region("WINDOW", "OUTLINER")
    kit.select()
    bpy.data.objects["A.001"].hide_set(True)
    yield from screen.redraw()
    yield from screen.click(outliner.x + 70, outliner.y + outliner.height - 52)  # the third row
    with in_outliner():
        ops.tick()
    seen["hidden, and ticked in the Outliner"] = outlined()

    with screen.in_viewport():
        bpy.ops.scene.new(type="FULL_COPY")
    yield from screen.redraw()
    seen["scene copied"] = outlined()
    with screen.in_viewport():
        bpy.ops.scene.view_layer_add(type="COPY")
    yield from screen.redraw()
    layers = bpy.context.scene.view_layers
    seen["styles after a layer copy"] = [g.style_index for layer in layers for g in stored(layer)]

    parts = user_collection("Parts", kit.box(name="Part"))
    stored()[0].collection.objects.link(parts.objects[0])
    yield from screen.redraw()
    yield from screen.click(outliner.x + 70, outliner.y + outliner.height - 32)  # the second row
    with in_outliner():
        bpy.ops.outliner.collection_duplicate()
    yield from screen.redraw()
    seen["collection duplicated"] = "Part.001" in outlined()["Outline"]

    bpy.context.preferences.view.language = "zh_HANS"
    yield from screen.redraw()
    seen["in Chinese"] = bpy.app.translations.pgettext_iface("Outline Selected", "Operator")

    bpy.context.scene.outline_glow.format_version += 1
    yield from screen.redraw()
    return seen
