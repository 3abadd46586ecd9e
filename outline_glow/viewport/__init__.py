"""The outlines in the 3D viewport."""
