import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.color = (0.75, 1.0, 1.0, 1.0)
style.width = 2.5
style.glow_radius = 36.0
style.glow_color = (0.0, 0.35, 1.0, 1.0)
style.glow_intensity = 1.5
style.glow_falloff = "SHARP"
style.blend = "ADD"
style.inner_glow_radius = 12.0
