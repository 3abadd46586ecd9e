"""Blender's data as plain values."""
