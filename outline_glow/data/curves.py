"""Finds keyframes and drivers. Everything here only reads."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from bpy.types import ID, AnimData, FCurve, NlaStrip, bpy_struct

from ..host import compat


class Keyed:
    """Which properties have keyframes or a driver, so that one frame says nothing of the next."""

    def __init__(self) -> None:
        self._blocks: dict[ID, dict[Any, set[str]]] = {}

    def names(self, struct: Any) -> set[str]:
        block = struct.id_data
        if block not in self._blocks:
            found = self._blocks[block] = defaultdict(set)
            for curve in all_curves(block):
                # Paths are followed and not compared, as an item can go by its name or its index.
                path, _, name = curve.data_path.rpartition(".")
                with suppress(ValueError):  # What the curve was made for is gone.
                    owner = block.path_resolve(path) if path else block
                    if isinstance(owner, bpy_struct):
                        found[owner].add(name)
        return self._blocks[block].get(struct, set())

    def may_differ(self, struct: Any, name: str, value: object) -> bool:
        """Whether a property is anything but `value` on some frame."""
        return getattr(struct, name) != value or name in self.names(struct)


def all_curves(block: ID) -> list[FCurve]:
    """The curves of the block's action, NLA strips and drivers."""
    curve_sets = [*map(compat.action_curves, action_users(block)), drivers_of(block)]
    return [curve for curves in curve_sets for curve in curves]


def is_animated(style: bpy_struct) -> bool:
    return bool(curves_of(style, all_curves(style.id_data)))


def path_prefix(style: bpy_struct) -> str:
    return style.path_from_id() + "."


def curves_of(style: bpy_struct, curves: Iterable[FCurve], name: str = "") -> list[FCurve]:
    prefix = path_prefix(style) + name
    return [curve for curve in curves if curve.data_path.startswith(prefix)]


def drivers_of(block: ID) -> Iterable[FCurve]:
    return block.animation_data.drivers if block.animation_data else ()


def action_users(block: ID) -> Iterator[AnimData | NlaStrip]:
    animation = block.animation_data
    if animation is None:
        return
    if animation.action:
        yield animation
    strips = [strip for track in animation.nla_tracks for strip in track.strips]
    while strips:
        strip = strips.pop()
        strips.extend(strip.strips)
        if strip.action:
            yield strip
