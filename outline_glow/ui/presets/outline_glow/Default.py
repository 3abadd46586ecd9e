import bpy

style = bpy.context.view_layer.outline_glow.active.style

# What a preset leaves out gets its default, except for this.
style.occlusion = "DEPTH"
