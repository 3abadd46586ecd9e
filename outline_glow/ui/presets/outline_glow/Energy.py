import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.color = (8.0, 4.0, 1.2, 1.0)
style.match_swatch = False
style.width = 2.5
style.gap = 3.0
style.glow_radius = 150.0
style.glow_color = (1.0, 0.25, 0.01, 1.0)
style.glow_intensity = 1.6
style.glow_falloff = "BLOOM"
style.blend = "ADD"
style.gradient = "ACROSS"
style.gradient_color = (1.0, 0.03, 0.01, 1.0)
style.noise_amount = 11.0
style.noise_scale = 36.0
style.noise_speed = 5.0
