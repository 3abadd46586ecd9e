import bpy

style = bpy.context.view_layer.outline_glow.active.style

style.method = "BLUR"
style.occlusion = "XRAY"
style.blur_intensity = 2.0
