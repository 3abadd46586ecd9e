import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.color = (0.55, 0.9, 1.0, 1.0)
style.width = 2.5
style.glow_radius = 70.0
style.glow_color = (0.0, 0.22, 1.0, 1.0)
style.glow_intensity = 1.5
style.glow_falloff = "BLOOM"
style.blend = "ADD"
