import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.color = (0.85, 0.94, 1.0, 1.0)
style.width = 2.5
style.inner_width = 1.5
style.glow_radius = 0.0
style.fill_color = (0.008, 0.07, 0.36, 0.94)
style.occlusion = "XRAY"
style.dash_length = 10.0
style.dash_gap = 7.0
style.dash_hidden_only = True
