"""Outlines and glows around Blender objects."""
