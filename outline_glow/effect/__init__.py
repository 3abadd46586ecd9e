"""The effect itself, from triangles to a premultiplied overlay. Nothing here imports bpy."""
