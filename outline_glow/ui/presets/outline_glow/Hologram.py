import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.color = (0.3, 0.9, 1.0, 1.0)
style.width = 1.5
style.inner_width = 1.25
style.glow_radius = 110.0
style.glow_color = (0.0, 0.35, 1.0, 0.3)
style.glow_falloff = "BLOOM"
style.blend = "ADD"
style.inner_glow_radius = 40.0
style.fill_color = (0.0, 0.16, 0.6, 0.85)
style.fill_pattern = "STRIPES"
style.pattern_size = 6.0
style.pattern_speed = 4.0
