"""Decides where and with what a frame's outline is drawn. It always arrives as an Image node."""

from typing import NamedTuple


class Situation(NamedTuple):
    wants_glsl: bool
    reaches_context: bool  # a frame handler can use the GPU, itself or through the main thread
    has_masks: bool  # this frame needs rendered masks
    # A second scene would call other add-ons' handlers, or cost the user their Persistent Data.
    would_be_noticed: bool


class Route(NamedTuple):
    in_overlay_scene: bool  # once all else is rendered; otherwise in the frame handler
    with_glsl: bool


def choose(situation: Situation) -> Route:
    wants_glsl, reaches_context, has_masks, would_be_noticed = situation
    # In the background, Blender may give a GPU context to a render engine and to nothing else.
    if has_masks or (wants_glsl and not reaches_context and not would_be_noticed):
        return Route(in_overlay_scene=True, with_glsl=wants_glsl)
    return Route(in_overlay_scene=False, with_glsl=wants_glsl and reaches_context)
