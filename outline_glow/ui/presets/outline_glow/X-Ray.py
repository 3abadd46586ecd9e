import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.color = (0.4, 0.9, 1.0, 1.0)
style.width = 2.0
style.glow_radius = 8.0
style.glow_color = (0.0, 0.3, 1.0, 0.6)
style.inner_glow_radius = 20.0
style.fill_color = (0.0, 0.3, 1.0, 0.3)
style.occlusion = "XRAY"
