"""Motion blur and depth of field."""
