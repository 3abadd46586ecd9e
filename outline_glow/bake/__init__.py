"""Outlines as files: the bake and export job, and the record of a bake."""
