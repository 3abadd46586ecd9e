"""One `Scenery` for each distinct thing that viewports show, told of every change."""

from collections.abc import Hashable
from dataclasses import replace
from operator import attrgetter
from typing import Any

import bpy

from ..effect.layout import Placement, place_groups
from ..effect.shot import Shot
from ..effect.style import Style
from ..effect.view import View
from ..host.windows import viewports
from ..scene.color.paint import ViewportPaint, viewport_paint
from ..scene.groups import read_groups
from ..scene.materials.visibility import VisibilityRules
from .part_cache import PartCache

SHOWN_TYPES = "mesh curve surf meta font curves pointcloud volume grease_pencil empty"
shown_types = attrgetter(*(f"show_object_viewport_{kind}" for kind in SHOWN_TYPES.split()))


def culls_backfaces(space: Any) -> bool:
    return space.shading.type == "SOLID" and space.shading.show_backface_culling


class Scenery:
    """All of a shot but its view."""

    def __init__(self) -> None:
        self.cache = PartCache()
        self.styles: dict[int, Style] = {}
        self.paint: ViewportPaint | None = None
        self.is_stale = True
        self._settings: list[Any] = []

    def refresh(self, context: bpy.types.Context) -> None:
        if not self.is_stale:
            return
        # After a fault, nothing is drawn or tried again until the scene changes.
        styles, settings = self.styles, self._settings
        self.is_stale, self.styles, self._settings = False, {}, []
        scene, view_layer = context.scene, context.view_layer
        groups = read_groups(view_layer.depsgraph.scene_eval, view_layer)
        latest = [scene.background_set, *VisibilityRules(scene, view_layer).settings()]
        # Groups that are keyed off may be back in a moment.
        is_unused = not (groups or context.screen.is_animation_playing)
        if latest != settings or is_unused:
            self.cache = PartCache(culls_backfaces(context.space_data))
        if groups:
            self.cache.refresh(context, groups)
            paint = viewport_paint(scene)
            self.paint = self.paint if paint == self.paint else paint
        new_styles = {group.key: group.style for group in groups}
        self.styles, self._settings = styles if styles == new_styles else new_styles, latest

    def make_exact(self, context: bpy.types.Context) -> None:
        """Read what was only guessed to save time."""
        self.is_stale |= self.cache.drop_guesses()
        self.refresh(context)

    def shot(self, context: bpy.types.Context, view: View) -> tuple[Shot, list[Placement]]:
        """With all that may hide an outline in this view."""
        cache = self.cache
        shot = Shot(view, self.styles, cache.parts, (), cache.object_colors, self.paint)
        placements = place_groups(shot)
        if cache.reveal(context.view_layer.depsgraph, placements):
            shot = replace(shot, parts=cache.parts)
            placements = place_groups(shot)
        return shot, placements

    def is_shown_by(self, shot: Shot) -> bool:
        cache = self.cache
        is_painted = shot.paint is self.paint and shot.object_colors is cache.object_colors
        return is_painted and shot.parts is cache.parts and shot.styles is self.styles


_sceneries: dict[tuple[int, Hashable], Scenery] = {}


def _key(view_layer: bpy.types.ViewLayer, space: Any) -> tuple[int, Hashable]:
    is_local = space.local_view or space.use_local_collections
    filters = (hash(space) if is_local else 0, shown_types(space), culls_backfaces(space))
    return hash(view_layer.depsgraph), filters


def current(context: bpy.types.Context) -> Scenery:
    """What the context's viewport shows, brought up to date."""
    key = _key(context.view_layer, context.space_data)
    if key not in _sceneries:
        shown = {_key(window.view_layer, area.spaces.active) for window, area in viewports()}
        for unused in _sceneries.keys() - shown:
            del _sceneries[unused]
        _sceneries[key] = Scenery()
    scenery = _sceneries[key]
    scenery.refresh(context)
    return scenery


def release(context: bpy.types.Context) -> None:
    _sceneries.pop(_key(context.view_layer, context.space_data), None)


def release_all() -> None:
    _sceneries.clear()


def on_evaluated(_scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph | None) -> None:
    # Renders call this too, from their own thread.
    if _sceneries and depsgraph and depsgraph.mode == "VIEWPORT":
        for (depsgraph_hash, _), scenery in _sceneries.items():
            if depsgraph_hash == hash(depsgraph):
                scenery.cache.note(depsgraph)
                scenery.is_stale = True


def on_groups_changed() -> None:
    for scenery in _sceneries.values():
        scenery.is_stale = True
