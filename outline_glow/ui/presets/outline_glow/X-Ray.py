import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.color = (0.15, 0.7, 1.0, 1.0)
style.width = 2.0
style.glow_radius = 8.0
style.glow_color = (0.05, 0.45, 1.0, 0.6)
style.inner_glow_radius = 20.0
style.fill_color = (0.05, 0.45, 1.0, 0.15)
style.occlusion = "XRAY"
