"""What the camera sees of a material, and when only a render can tell."""
