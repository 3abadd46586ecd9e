"""Generators that run inside the window's Blender, which has numpy but not pytest."""
