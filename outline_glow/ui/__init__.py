"""Saved properties, operators and panels."""
