"""The saved format, and all that writes it."""
