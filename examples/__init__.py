"""Scenes that show the add-on at work. They need it to be enabled."""
