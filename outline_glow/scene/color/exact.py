"""Whether a scene's colour management can run in the compositor, as `exact_colors` needs."""

import bpy
from bpy.types import Scene

from ...data.curves import all_curves
from ...host import compat
from .measuring import Transform
from .view_transform import read_grade, settings_path

LINEAR = "Linear Rec.709"
# The settings that our nodes follow when they are animated.
FOLLOWED = ("exposure", "gamma")


def color_space(transform: Transform) -> str | None:
    """Before 5.0: the one that Convert Colorspace knows for the view, without its look."""
    view = {"Standard": "", "AgX": "AgX Base "}.get(transform.view, f"{transform.view} ")
    known = bpy.types.ColorManagedInputColorspaceSettings.bl_rna.properties["name"].enum_items
    name = view + transform.display
    is_known = all(each in known for each in (name, transform.display, LINEAR))
    return name if is_known and abs(transform.red[0] - 1) < 1e-3 else None


def has_nodes(transform: Transform) -> bool:
    if compat.HAS_CONVERT_TO_DISPLAY:
        return transform.view not in ("Raw", "False Color", "Filmic Log")
    return color_space(transform) is not None


def is_wanted(scene: Scene) -> bool:
    """Scene-linear files stay so, and under Standard every colour is exact already."""
    is_on = scene.is_property_set("outline_glow", ghost=False) and scene.outline_glow.exact_colors
    is_linear = scene.render.image_settings.has_linear_colorspace
    return is_on and not is_linear and not read_grade(scene).is_plain


def setting_in_the_way(scene: Scene) -> str | None:
    """Its name in Blender's interface."""
    transform = read_grade(scene).transform
    if not has_nodes(transform):
        return "View Transform"
    if transform.look != "None" and not compat.HAS_CONVERT_TO_DISPLAY:
        return "Look"
    if scene.render.use_sequencer and any(e.type != "SOUND" for e in compat.all_strips(scene)):
        return "Sequencer"
    prefix = f"{settings_path(scene)}view_settings."
    animated = {each.data_path for each in all_curves(scene) if each.data_path.startswith(prefix)}
    # We override the output's own settings, which their curves would undo.
    followed = set() if settings_path(scene) else {prefix + name for name in FOLLOWED}
    return "Animated Color Management" if animated - followed else None


def is_possible(scene: Scene) -> bool:
    return is_wanted(scene) and not setting_in_the_way(scene)
