import bpy

style = bpy.context.view_layer.outline_glow.active.style

# The line is light too, so the view transform makes it white-hot.
style.color = (2.5, 4.5, 8.0, 1.0)
style.match_swatch = False
style.width = 2.5
style.glow_radius = 170.0
style.glow_color = (0.0, 0.22, 1.0, 1.0)
style.glow_intensity = 0.8
style.glow_falloff = "BLOOM"
style.blend = "ADD"
