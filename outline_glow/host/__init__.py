"""Blender as a platform: its versions, events, threads, messages and graphics driver."""
