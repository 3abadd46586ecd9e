"""Colour management, run forwards and backwards."""
