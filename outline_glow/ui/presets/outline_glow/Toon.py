import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.color = (0.008, 0.006, 0.012, 1.0)
style.width = 4.5
style.inner_width = 2.5
style.glow_radius = 0.0
style.use_material_borders = True
style.separate = True
