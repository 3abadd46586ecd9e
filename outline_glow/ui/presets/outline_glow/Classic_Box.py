import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.method = "BOX"
style.occlusion = "XRAY"
