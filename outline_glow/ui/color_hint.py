"""Says what a picked colour will become where the view transform cannot reach it."""

from typing import TYPE_CHECKING, Any

import numpy as np
from bpy.app.translations import pgettext_iface
from bpy.types import Context, Scene, UILayout

from ..effect.arrays import Array
from .panel_base import draw_message

if TYPE_CHECKING:
    from ..data.style_properties import StyleSettings

NOTICEABLE = 6 / 255


def becomes(scene: Scene, color: Any) -> Array | None:
    """What a solid line of the colour displays as, from 0 to 1, if that is not as picked."""
    from ..scene.color.paint import viewport_paint

    swatch = np.clip(color[:3], 0, None) / max(*color[:3], 1)
    paint, swatches = viewport_paint(scene), swatch[None].astype(np.float32)
    shown = paint.shown(swatches, match_swatch=True)[0]
    picked = paint.render.inverse.standard_shows(swatches)[0]
    return shown if np.abs(shown - picked).max() > NOTICEABLE else None


def draw(layout: UILayout, context: Context, style: "StyleSettings", name: str) -> None:
    """For the style's colour of that name. Draws nothing if it needs no help."""
    from ..render.compositor import grading
    from ..scene.color import exact

    scene = context.scene
    if exact.is_wanted(scene):
        layout.prop(scene.outline_glow, "exact_colors")  # So the rows below stay put on a click.
        if obstacle := grading.in_the_way(scene):
            message = pgettext_iface('Exact Colors is not used: "{}" is in the way')
            draw_message(layout, context, message.format(pgettext_iface(obstacle)))
        return
    if not style.match_swatch or style.use_object_color:
        return
    if (shown := becomes(scene, getattr(style, name))) is None:
        return
    row = layout.row(align=True)
    row.use_property_split = row.use_property_decorate = False
    row.template_node_socket(color=(*shown, 1))
    code = bytes(np.rint(shown.clip(0, 1) * 255).astype(np.uint8)).hex().upper()
    row.label(text=pgettext_iface("Becomes #{}").format(code), translate=False)
    if not scene.render.image_settings.has_linear_colorspace:
        row.prop(scene.outline_glow, "exact_colors", toggle=True)
