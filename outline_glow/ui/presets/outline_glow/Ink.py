import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.color = (0.0, 0.0, 0.0, 1.0)
style.width = 4.0
style.glow_radius = 0.0
style.separate = True
