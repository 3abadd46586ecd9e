import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.color = (1.0, 0.85, 0.45, 1.0)
style.width = 2.5
style.gap = 3.0
style.glow_radius = 80.0
style.glow_color = (1.0, 0.25, 0.01, 1.0)
style.glow_intensity = 2.0
style.glow_falloff = "BLOOM"
style.blend = "ADD"
style.gradient = "ACROSS"
style.gradient_color = (1.0, 0.03, 0.01, 1.0)
style.noise_amount = 11.0
style.noise_scale = 36.0
style.noise_speed = 5.0
