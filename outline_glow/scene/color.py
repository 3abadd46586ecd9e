"""Colour management for the overlay."""

import bpy

from ..effect.shot import Paint, plain_paint


def prepare(scene: bpy.types.Scene) -> None:
    """Main thread only."""


def render_paint(scene: bpy.types.Scene) -> Paint:
    return plain_paint


def viewport_paint(scene: bpy.types.Scene) -> Paint:
    return plain_paint
