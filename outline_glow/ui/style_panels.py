"""The sub-panels of the active group's style. Only what its method uses is shown."""

import bpy
from bpy.types import Panel, UILayout

from ..data import color_link
from ..data.style_properties import CONTEXT, StyleSettings
from ..effect.style import Style
from .panel_base import StylePanel, SwitchedPanel, active_group


def draw_linked_color(layout: UILayout, style: StyleSettings, name: str) -> None:
    layout.prop(style, f"link_{name}")
    if color_link.is_linked(style, name):
        layout.prop(style, name, index=3, text="Opacity", slider=True)
    else:
        layout.prop(style, name, text="Color")


def _is_xray(style: StyleSettings) -> bool:
    return style.occlusion == "XRAY" or active_group(bpy.context).use_xray


class OUTLINE_GLOW_PT_line(StylePanel, Panel):
    bl_label = "Line"

    def draw_style(self, layout: UILayout, style: StyleSettings) -> None:
        layout.prop(style, "method")
        if style.method == "DISTANCE":
            layout.prop(style, "gap")
            layout.prop(active_group(bpy.context), "converting_units")
        elif style.method == "BLUR":
            for name in ("blur_sample", "blur_iterations", "blur_intensity"):
                layout.prop(style, name)
        else:
            layout.prop(style, "box_iterations")
        layout.separator()
        if style.occlusion != "HIDDEN":
            layout.prop(style, "use_object_color")
        if style.method != "BLUR":
            layout.prop(style, "match_swatch")


class OUTLINE_GLOW_PT_glow(SwitchedPanel, Panel):
    bl_label = "Glow"
    bl_description = "A soft glow around the line, or into the object"
    switches = {"glow_radius": (0, Style.glow_radius), "inner_glow_radius": (0, 0)}

    def draw_style(self, layout: UILayout, style: StyleSettings) -> None:
        radii = layout.column(align=True)
        radii.prop(style, "glow_radius", text="Radius")
        radii.prop(style, "inner_glow_radius", text="Inner")
        draw_linked_color(layout, style, "glow_color")
        layout.prop(style, "glow_intensity", text="Intensity")
        layout.prop(style, "glow_falloff")
        layout.prop(style, "blend")
        layout.prop(style, "glow_offset", text="Offset")


class OUTLINE_GLOW_PT_fill(SwitchedPanel, Panel):
    bl_label = "Fill"
    bl_description = "A tint over the object"
    switches = {("fill_color", 3): (0, 0.25)}

    def draw_style(self, layout: UILayout, style: StyleSettings) -> None:
        draw_linked_color(layout, style, "fill_color")
        layout.prop(style, "fill_pattern")
        if style.fill_pattern != "SOLID":
            layout.prop(style, "pattern_size", text="Size")
            layout.prop(style, "pattern_angle", text="Angle")
            layout.prop(style, "pattern_speed", text="Speed")


class OUTLINE_GLOW_PT_inner_lines(SwitchedPanel, Panel):
    bl_label = "Inner Lines"
    bl_description = "Lines inside the silhouette"
    switches = {"inner_width": (0, 2)}

    def draw_style(self, layout: UILayout, style: StyleSettings) -> None:
        layout.prop(style, "inner_width", text="Width")
        layout.prop(style, "use_contours")
        layout.prop(style, "use_creases")
        if style.use_creases:
            layout.prop(style, "crease_angle", text="Angle")
        layout.prop(style, "use_material_borders")


class OUTLINE_GLOW_PT_dashes(SwitchedPanel, Panel):
    bl_label = "Dashes"
    bl_description = "Break the line into dashes, which can march"
    switches = {"dash_length": (0, 10)}

    def draw_style(self, layout: UILayout, style: StyleSettings) -> None:
        sizes = layout.column(align=True)
        sizes.prop(style, "dash_length", text="Length")
        sizes.prop(style, "dash_gap", text="Gap")
        layout.prop(style, "dash_speed", text="Speed")
        if _is_xray(style) or style.dash_hidden_only:
            layout.prop(style, "dash_hidden_only", text="Hidden Only")


class OUTLINE_GLOW_PT_gradient(SwitchedPanel, Panel):
    bl_label = "Gradient"
    bl_description = "Blend line and glow into a second color"
    switches = {"gradient": ("NONE", "ALONG")}

    def draw_style(self, layout: UILayout, style: StyleSettings) -> None:
        layout.prop(style, "gradient", text="Direction")
        layout.prop(style, "gradient_color", text="Color")
        if style.gradient in ("AROUND", "ALONG"):
            timing = OUTLINE_GLOW_PT_reveal.style_of(active_group(bpy.context))
            layout.prop(timing, "reveal_angle", text="Angle")


class OUTLINE_GLOW_PT_noise(SwitchedPanel, Panel):
    bl_label = "Noise"
    bl_description = "Let line and glow waver, as energy or a drawing by hand"
    switches = {"noise_amount": (0, 4)}

    def draw_style(self, layout: UILayout, style: StyleSettings) -> None:
        layout.prop(style, "noise_amount", text="Amount", text_ctxt=CONTEXT)
        layout.prop(style, "noise_scale", text="Scale")
        layout.prop(style, "noise_speed", text="Speed")


class OUTLINE_GLOW_PT_reveal(SwitchedPanel, Panel):
    bl_label = "Reveal"
    bl_description = "Draw only a share of the outline"
    methods = StylePanel.methods
    is_timing = True
    switches = {"reveal_start": (0, 0), "reveal_end": (1, 0.5)}

    def draw_style(self, layout: UILayout, style: StyleSettings) -> None:
        share = layout.column(align=True)
        share.prop(style, "reveal_start", text="Start")
        share.prop(style, "reveal_end", text="End")
        share.prop(style, "reveal_offset", text="Offset")
        layout.prop(style, "reveal_softness", text="Softness")
        layout.prop(style, "reveal_mode", text="Direction")
        layout.prop(style, "reveal_angle", text="Angle")


class OUTLINE_GLOW_PT_pulse(SwitchedPanel, Panel):
    bl_label = "Pulse"
    bl_description = "Let the outline throb"
    methods = StylePanel.methods
    switches = {"pulse_depth": (0, 0.5)}

    def draw_style(self, layout: UILayout, style: StyleSettings) -> None:
        layout.prop(style, "pulse_depth", text="Depth")
        layout.prop(style, "pulse_speed", text="Speed")


class OUTLINE_GLOW_PT_occlusion(StylePanel, Panel):
    bl_label = "Overlap & Mask"

    def draw_style(self, layout: UILayout, style: StyleSettings) -> None:
        if _is_xray(style):
            layout.prop(style, "use_hidden_color", text="Hidden Color")
            if style.use_hidden_color:
                layout.prop(style, "hidden_color", text="Color")
        if style.method == "DISTANCE":
            layout.prop(style, "separate")
        layout.prop(style, "use_blur")
        layout.prop(style, "show_invisible")
        layout.prop(style, "mask")


register, unregister = bpy.utils.register_classes_factory(
    (
        OUTLINE_GLOW_PT_line,
        OUTLINE_GLOW_PT_glow,
        OUTLINE_GLOW_PT_fill,
        OUTLINE_GLOW_PT_inner_lines,
        OUTLINE_GLOW_PT_dashes,
        OUTLINE_GLOW_PT_gradient,
        OUTLINE_GLOW_PT_noise,
        OUTLINE_GLOW_PT_reveal,
        OUTLINE_GLOW_PT_pulse,
        OUTLINE_GLOW_PT_occlusion,
    )
)
