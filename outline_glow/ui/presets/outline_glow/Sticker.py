import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.color = (1.0, 1.0, 1.0, 1.0)
style.width = 14.0
style.glow_radius = 22.0
style.glow_color = (0.0, 0.0, 0.0, 0.65)
style.glow_offset = (5.0, -8.0)
