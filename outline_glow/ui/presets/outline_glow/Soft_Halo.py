import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.width = 0.0
style.color = (1.0, 0.8, 0.45, 1.0)
style.glow_radius = 48.0
style.glow_color = (1.0, 0.8, 0.45, 0.8)
