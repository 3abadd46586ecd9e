"""Has Blender show and save, under Standard, a picture that has been through its view transform.

That must last as long as the Render Result holds the picture, and so outlasts the render's nodes.
"""

import bpy
from bpy.types import Scene

from ...data.overrides import EXACT_KEY, borrow, give_back
from ...host import compat
from ...scene.color.view_transform import OUTPUT, read_grade
from ..masks.render_result import find_image

# The look is first, since Blender drops it along with its view transform.
STANDARD = {"look": "None", "view_transform": "Standard", "exposure": 0.0, "gamma": 1.0}
SWITCHES = ["use_curve_mapping"] + ["use_white_balance"] * compat.HAS_WHITE_BALANCE

_rendered: dict[int, bool] = {}  # by `session_uid`, the latest last: whether its picture is exact


def note_render(scene: Scene, is_exact: bool) -> None:
    _rendered.pop(scene.session_uid, None)
    _rendered[scene.session_uid] = is_exact
    resume()


def has_exact_picture() -> bool:
    return any(_rendered.get(scene.session_uid) for scene in bpy.data.scenes)


def resume() -> None:
    """Override just what the rendered pictures need, whatever saving, loading or undo has left."""
    exact = [scene for scene in bpy.data.scenes if _rendered.get(scene.session_uid)]
    is_shown = any(scene.session_uid == next(reversed(_rendered)) for scene in exact)
    for scene in bpy.data.scenes:
        if scene in exact:
            hold(scene)
        else:
            give_back(scene, key=EXACT_KEY)
    if image := find_image():
        if is_shown:
            borrow(image, "use_view_as_render", False, EXACT_KEY)
        else:
            give_back(image, key=EXACT_KEY)


def hold(scene: Scene) -> None:
    """Override the colour management of the scene's output."""
    display = read_grade(scene).transform.display
    borrow(scene, f"{OUTPUT}color_management", "OVERRIDE", EXACT_KEY)
    for name, value in (STANDARD | dict.fromkeys(SWITCHES, False)).items():
        borrow(scene, f"{OUTPUT}view_settings.{name}", value, EXACT_KEY)
    borrow(scene, f"{OUTPUT}display_settings.display_device", display, EXACT_KEY)


def release() -> None:
    for block in filter(None, (*bpy.data.scenes, find_image())):
        give_back(block, key=EXACT_KEY)
