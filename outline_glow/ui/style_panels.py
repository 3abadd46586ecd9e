"""The active group's style in the sidebar. Only what its method uses is shown."""

import bpy
from bpy.types import Context, Panel, UILayout

from ..data import color_link
from ..data.groups import find_style
from ..data.style_properties import StyleSettings
from .panels import GroupPanel
from .preset_menu import OUTLINE_GLOW_PT_presets


def _active_style(context: Context) -> StyleSettings | None:
    return find_style(context.scene, context.view_layer.outline_glow.active)


class StylePanel(GroupPanel):
    methods: tuple[str, ...] = ("DISTANCE", "BLUR", "BOX")

    @classmethod
    def poll(cls, context: Context) -> bool:
        style = _active_style(context) if super().poll(context) else None
        return style is not None and style.method in cls.methods

    def draw(self, context: Context) -> None:
        style = _active_style(context)
        self.layout.use_property_split = True
        self.layout.active = style.enabled
        self.draw_style(self.layout.column(), style)

    def draw_style(self, layout: UILayout, style: StyleSettings) -> None:
        raise NotImplementedError


class OUTLINE_GLOW_PT_style(StylePanel, Panel):
    bl_label = "Style"
    bl_order = 1

    def draw_header_preset(self, _context: Context) -> None:
        self.layout.popover(OUTLINE_GLOW_PT_presets.__name__, text="Presets")

    def draw_style(self, layout: UILayout, style: StyleSettings) -> None:
        if style.occlusion == "HIDDEN":
            layout.prop(style, "hidden_color")
        else:
            color_link.notice(style)
            layout.prop(style, "color")
        if style.method == "DISTANCE":
            sizes = layout.column(align=True)
            sizes.prop(style, "width")
            sizes.prop(style, "gap")
            layout.prop(bpy.context.view_layer.outline_glow.active, "converting_units")
            layout.prop(style, "fill_color")
        elif style.method == "BLUR":
            for name in ("blur_sample", "blur_spread", "blur_iterations", "blur_intensity"):
                layout.prop(style, name)
        else:
            layout.prop(style, "box_width")
            layout.prop(style, "box_iterations")
        layout.separator()
        layout.prop(style, "method")
        if style.occlusion != "HIDDEN":
            layout.prop(style, "use_object_color")
        if style.method != "BLUR":
            layout.prop(style, "match_swatch")


class OUTLINE_GLOW_PT_glow(StylePanel, Panel):
    bl_label = "Glow"
    bl_order = 2
    methods = ("DISTANCE",)

    def draw_style(self, layout: UILayout, style: StyleSettings) -> None:
        radii = layout.column(align=True)
        radii.prop(style, "glow_radius", text="Radius")
        radii.prop(style, "inner_glow_radius", text="Inner")
        rest = layout.column()
        rest.active = style.glow_radius > 0 or style.inner_glow_radius > 0
        rest.prop(style, "glow_color", text="Color")
        rest.prop(style, "glow_intensity", text="Intensity")
        rest.prop(style, "glow_falloff")
        rest.prop(style, "blend")


class OUTLINE_GLOW_PT_occlusion(StylePanel, Panel):
    bl_label = "Overlap & Mask"
    bl_order = 3
    bl_options = {"DEFAULT_CLOSED"}

    def draw_style(self, layout: UILayout, style: StyleSettings) -> None:
        if style.occlusion == "XRAY":
            layout.prop(style, "use_hidden_color", text="Hidden Color")
        if style.occlusion == "HIDDEN" or (style.occlusion == "XRAY" and style.use_hidden_color):
            layout.prop(style, "hidden_color", text="Color")
        if style.method == "DISTANCE":
            layout.prop(style, "separate", text="Separate")
        layout.prop(style, "mask")


class OUTLINE_GLOW_PT_animation(StylePanel, Panel):
    bl_label = "Opacity & Pulse"
    bl_order = 4
    bl_options = {"DEFAULT_CLOSED"}

    def draw_style(self, layout: UILayout, style: StyleSettings) -> None:
        layout.prop(style, "opacity")
        layout.separator()
        layout.prop(style, "pulse_depth")
        speed = layout.column()
        speed.active = style.pulse_depth > 0
        speed.prop(style, "pulse_speed", text="Speed")


register, unregister = bpy.utils.register_classes_factory(
    (
        OUTLINE_GLOW_PT_style,
        OUTLINE_GLOW_PT_glow,
        OUTLINE_GLOW_PT_occlusion,
        OUTLINE_GLOW_PT_animation,
    )
)
