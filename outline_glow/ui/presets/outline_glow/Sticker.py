import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.color = (1.0, 1.0, 1.0, 1.0)
style.width = 12.0
style.glow_radius = 14.0
style.glow_color = (0.0, 0.0, 0.0, 0.7)
