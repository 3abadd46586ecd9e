"""The same lines on the screen and in a render, under each kind of colour management."""

import bpy
import numpy as np

from outline_glow.scene.color import measuring

from ...blender import kit, stage
from ...grades import GRADES, SWATCHES, linear
from .. import screen
from . import render
from .viewport import clean_viewport

SIZE = (280, 80)
YELLOW = (255, 212, 0)


def on_screen(points):
    """Where points in the world are in the viewport, as an index of its picture."""
    region = screen.region()
    clip = np.c_[points, np.ones(len(points))] @ np.array(region.data.perspective_matrix).T
    x, y = ((clip[:, :2] / clip[:, 3:] + 1) / 2 * (region.width, region.height)).astype(int).T
    return y, x


def lines():
    """By name of the case: the middle of each swatch's line in the viewport, and in a render."""
    scene = clean_viewport()
    kit.pixel_camera(SIZE)
    screen.space().region_3d.view_perspective = "CAMERA"
    columns = 20 + 40 * np.arange(len(SWATCHES))
    for x, swatch in zip(columns, SWATCHES, strict=True):
        card = kit.card((x, 40, 0), (8, 8), (0, 0, 0))
        kit.group(card, color=(*swatch, 1), width=12, glow_radius=0)
    points = [(x, 50, 0) for x in columns]

    found = {}
    plain = {"look": "None", "exposure": 0, "gamma": 1, "use_white_balance": False}
    for name, grade in GRADES.items():
        if name == "white balance" and bpy.app.version < (4, 3):
            continue
        grade(scene.view_settings)
        for match_swatch in (True, False):
            for group in bpy.context.view_layer.outline_glow.groups:
                group.style.match_swatch = match_swatch
            yield from measured()
            viewport = (yield from screen.shot(screen.region()))[on_screen(points)]
            found[name, match_swatch] = viewport, kit.render_png()[50, columns, :3]
        for setting in plain.keys() & dir(scene.view_settings):
            setattr(scene.view_settings, setting, plain[setting])

    # Measuring the transform must not make the viewport redraw without end.
    redraws = []
    bpy.types.SpaceView3D.draw_handler_add(redraws.append, (1,), "WINDOW", "POST_VIEW")
    scene.view_settings.view_transform = "Filmic Log"
    yield from screen.wait(20)
    settled = len(redraws)
    yield from screen.wait(10)
    assert 0 < settled == len(redraws)
    return found, (yield from white_after_f12(scene, (50, columns[0])))


def white_after_f12(scene, pixel):
    """From the render's own thread, with a look that the viewport has never measured."""
    scene.outline_glow.show_in_viewport = False
    bpy.context.view_layer.outline_glow.groups[0].style.match_swatch = True
    kit.assign(scene.view_settings, view_transform="AgX", look="AgX - High Contrast")
    scene.view_settings.use_curve_mapping = False
    bpy.context.preferences.view.render_display_type = "NONE"
    finished = []
    bpy.app.handlers.render_complete.append(lambda *_: finished.append(True))
    yield from screen.move(200, 200)
    yield from screen.key("F12")
    yield from screen.wait_until(lambda: finished and not bpy.app.is_job_running("RENDER"))
    bpy.data.images["Render Result"].save_render(str(screen.FOLDER / "f12.png"))
    return kit.read_image(screen.FOLDER / "f12.png")[pixel] * 255


def light():
    """A row through a bright added glow over black, in the viewport and in a render under AgX."""
    scene = clean_viewport()
    scene.view_settings.view_transform = "AgX"
    kit.pixel_camera(SIZE)
    screen.space().region_3d.view_perspective = "CAMERA"
    glow = {"glow_color": (1, 0.2, 0.05, 1), "glow_radius": 100, "glow_intensity": 8}
    kit.group(kit.card((20, 40, 0), (8, 200), (0, 0, 0)), width=0, blend="ADD", **glow)
    columns = np.arange(40, 100, 10)
    yield from measured()
    viewport = (yield from screen.shot(screen.region()))[
        on_screen([(x + 0.5, 40, 0) for x in columns])
    ]
    return viewport, kit.render_png()[40, columns, :3]


def measured():
    yield from screen.redraw()
    yield 2 * measuring.REST_SECONDS


def exact():
    """A yellow that AgX cannot reach: on the screen, and in a file that Save As writes."""
    scene, _, group = render.set_up()
    kit.assign(scene.render.image_settings, file_format="PNG")
    scene.view_settings.view_transform = "AgX"
    kit.assign(group.style, color=(*linear(np.array(YELLOW)), 1))
    screen.space().region_3d.view_perspective = "CAMERA"
    tree, layers, output = stage.new_compositor()
    tree.links.new(darker := stage.darken(tree, layers.outputs[0]), output)
    scene.outline_glow.use_in_render = False
    seen = {"plain": kit.render_png()}
    kit.assign(scene.outline_glow, use_in_render=True, exact_colors=True)
    yield from measured()
    seen["viewport"] = yield from screen.shot(screen.region())
    bpy.context.preferences.view.render_display_type = "AREA"
    yield from render.press("F12")
    seen["window"] = yield from screen.shot(screen.region(area_kind="IMAGE_EDITOR"))
    stage.save(screen.FOLDER / "exact.blend")
    darker.node.update()
    yield 1.0
    seen["window after saving"] = yield from screen.shot(screen.region(area_kind="IMAGE_EDITOR"))
    with bpy.context.temp_override(window=screen.window(), area=screen.area("IMAGE_EDITOR")):
        bpy.ops.image.save_as(
            filepath=str(screen.FOLDER / "as.png"), save_as_render=True, copy=True
        )
    seen["saved"] = np.rint(kit.read_image(screen.FOLDER / "as.png") * 255)
    return seen
