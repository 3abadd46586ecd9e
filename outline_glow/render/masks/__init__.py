"""Silhouettes that only the render engine knows, such as procedural cut-outs and panoramas.

`sets` sorts such objects into mask sets, and each set is rendered alone in a `mask_scene`. On each
frame `framing` zooms that scene's camera onto the pixels that matter, and `reading` turns the
picture into the effect's `RenderedMask`.
"""
