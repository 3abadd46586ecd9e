import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.color = (1.0, 0.35, 0.02, 1.0)
style.hidden_color = (0.45, 0.16, 0.01, 1.0)
style.width = 2.5
style.glow_radius = 0.0
style.fill_color = (1.0, 0.35, 0.02, 0.12)
style.use_hidden_color = True
style.separate = True
