"""The Outline tab, used as a person would use it."""

import bpy

from ...blender import kit
from ...blender.outlines import ops, outlined, stored, user_collection
from .. import screen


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
        bpy.ops.outline_glow.preset_apply(filepath=bpy.utils.preset_find("Neon", "outline_glow"))
        kit.group(monkey).name = "Hero"
        kit.select()
        bpy.ops.screen.screen_full_area()
    yield from screen.redraw()
    kit.assign(screen.space(), show_region_toolbar=False, show_gizmo=False)
    kit.assign(screen.space().overlay, show_text=False, show_cursor=False)
    kit.assign(screen.space().region_3d, view_distance=7.5, view_location=(0.45, 1, 0.2))
    yield from screen.open_sidebar()
    yield from screen.move(5, 300)
    return (yield from screen.shot(screen.area()))


def orange_pixels(picture):
    red, green, blue = picture.transpose(2, 0, 1)
    return (red > 180) & (red - blue > 100) & (green > 80)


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
        seen[step] = outlined(), int(orange_pixels(picture[:, : left - screen.region().x]).sum())

    yield from screen.click(left + 130, top - 55)  # the one button
    yield from note("group added")
    yield from screen.click(left + 27, top - 260)  # the rig's tick box
    yield from note("ticked")
    yield from screen.key("ctrl+z")
    yield from note("undone")
    yield from screen.key("ctrl+shift+z")
    yield from note("redone")

    yield from screen.click(left + 120, top - 333)  # the search field
    yield from screen.xdotool("type", "fox")
    yield from screen.key("Return")
    yield from screen.click(left + 27, top - 240)
    yield from note("found and unticked")
    yield from screen.click(left + 27, top - 240)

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


def style_a_part():
    """The buttons that an 800 pixel window shows without scrolling."""
    seen = {}
    bpy.context.preferences.view.show_tooltips = False
    kit.box((3, 0, 0), name="Wheel")
    kit.select(kit.box(name="Door"))
    sidebar = yield from screen.open_sidebar()
    left, top = sidebar.x, sidebar.y + sidebar.height
    yield from screen.click(left + 130, top - 55)  # Outline Selected

    def colors():
        style = stored()[0].style
        return style.color[:], style.glow_color[:], style.fill_color[:]

    seen["first"] = colors()
    bpy.context.window_manager.clipboard = "[0.0, 0.0, 1.0, 1.0]"
    yield from screen.move(left + 165, top - 449)  # Color
    yield from screen.key("ctrl+v")
    seen["pasted"] = colors()
    yield from screen.key("ctrl+z")
    seen["undone"] = colors()
    yield from screen.click(left + 165, top - 449)
    yield from screen.click(left + 170, top - 170)  # in the picker's wheel
    yield from screen.move(100, 300)  # Leaving the picker closes it.
    seen["picked"] = colors()
    yield from screen.move(left + 165, top - 449)
    yield from screen.key("i")
    seen["keyed"] = bpy.context.scene.animation_data is not None

    kit.select(bpy.data.objects["Wheel"])
    yield from screen.click(left + 233, top - 44)  # +
    seen["groups"] = outlined()
    kit.select(bpy.data.objects["Door"])
    yield from screen.click(left + 70, top - 214)  # Fade In Here
    seen["opacities"] = [group.style.opacity for group in stored()]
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
    left, top = sidebar.x, sidebar.y + sidebar.height
    bpy.ops.ed.undo_push()
    yield from screen.click(left + 208, top - 419)  # the preset menu
    yield from screen.click(left + 186, top - 243)  # Ink
    seen["preset"] = stored()[0].style.color[:]
    yield from screen.move(100, 300)
    yield from screen.key("ctrl+z")
    seen["preset undone"] = stored()[0].style.color[0]
    for name in ("OUTLINE_GLOW_PT_occlusion", "OUTLINE_GLOW_PT_animation"):
        panel = getattr(bpy.types, name)
        bpy.utils.unregister_class(panel)
        panel.bl_idname, panel.bl_options, panel.bl_order = name + "_open", set(), -1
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
