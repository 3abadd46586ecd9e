import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.width = 0.0
style.color = (1.0, 0.6, 0.15, 1.0)
style.glow_radius = 64.0
style.glow_color = (1.0, 0.6, 0.15, 1.0)
style.glow_falloff = "SHARP"
