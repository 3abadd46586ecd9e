"""Reads the user's compositor, splices the outline into it, and takes it out again."""
