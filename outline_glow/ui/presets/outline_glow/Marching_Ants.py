import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.color = (1.0, 1.0, 1.0, 1.0)
style.width = 2.5
style.glow_radius = 1.5
style.glow_color = (0.0, 0.0, 0.0, 1.0)
style.dash_length = 9.0
style.dash_gap = 9.0
style.dash_speed = 3.0
