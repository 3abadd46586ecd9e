"""What a file stores: groups on each view layer, and their styles on the scene."""

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Collection, Context, PropertyGroup, Scene, ViewLayer

from ..host import events
from . import editing, units
from .groups import find_style, scene_of
from .style_properties import UNITS, StyleSettings, changed

MAX_FADE_FRAMES = 100_000


def _renamed(group: "GroupSettings", _context: Context) -> None:
    editing.name_style(group)
    if collection := editing.owned(group, "collection"):
        collection.name = group.name


def _collection_picked(group: "GroupSettings", _context: Context) -> None:
    group.included = group.excluded = None
    group.owns_collection = False
    events.groups_changed()


def _get_units(group: "GroupSettings") -> int:
    style = find_style(scene_of(group), group)
    return [item[0] for item in UNITS].index(style.units) if style else 0


def _set_units(group: "GroupSettings", index: int) -> None:
    units.convert(group, UNITS[index][0])


class GroupSettings(PropertyGroup):
    name: StringProperty(name="Name", description="Name of the group", update=_renamed)
    collection: PointerProperty(
        name="Collection",
        description="The objects to outline, with those of child collections",
        type=Collection,
        update=_collection_picked,
    )
    # A copy of the group gets a copy of a collection made for it, but shares a picked one.
    owns_collection: BoolProperty(options={"HIDDEN"})
    # Ticks never edit a collection of the user's. They are kept here, as exceptions to it.
    included: PointerProperty(type=Collection, options={"HIDDEN"})
    excluded: PointerProperty(type=Collection, options={"HIDDEN"})
    solo: BoolProperty(
        name="Solo",
        description="Draw only the soloed groups, in the viewport and in renders",
        options=set(),
        update=changed,
    )
    # For the panel. Setting `style.units` itself leaves the numbers as a script gave them.
    converting_units: EnumProperty(
        name="Units",
        description="What the sizes are measured in. Switching converts them, to keep the look",
        items=UNITS,
        get=_get_units,
        set=_set_units,
        options=set(),
    )
    style_index: IntProperty(default=-1, options={"HIDDEN"})

    @property
    def style(self) -> StyleSettings:
        return editing.own_style(self)


class LayerSettings(PropertyGroup):
    groups: CollectionProperty(type=GroupSettings, options={"HIDDEN"})
    active_index: IntProperty(
        name="Active Group", description="The group that ticks go to", min=0, options=set()
    )

    @property
    def position(self) -> int:
        """`active_index`, which a script can leave past the end, within the list."""
        return min(self.active_index, len(self.groups) - 1)

    @property
    def active(self) -> GroupSettings | None:
        return self.groups[self.position] if self.groups else None

    def move_active(self, index: int) -> None:
        self.groups.move(self.position, index)
        self.active_index = index

    @classmethod
    def register(cls) -> None:
        ViewLayer.outline_glow = PointerProperty(name="Outline Glow", type=cls)

    @classmethod
    def unregister(cls) -> None:
        del ViewLayer.outline_glow


class SceneSettings(PropertyGroup):
    # Only the scene's properties can be keyframed, and curves find a style by its index. So
    # styles are never moved or removed: a removed group leaves an empty one behind.
    styles: CollectionProperty(type=StyleSettings, options={"HIDDEN"})
    format_version: IntProperty(options={"HIDDEN"})
    last_copy: IntProperty(options={"HIDDEN"})  # see `upkeep._tick_copies`
    device: EnumProperty(
        name="Device",
        description="What draws the outlines in a render",
        items=(
            ("AUTO", "Automatic", "Whichever is faster on this machine"),
            ("GPU", "GPU", "The graphics card, or the CPU if there is none"),
            ("CPU", "CPU", "The processor; needs no graphics driver"),
        ),
        options=set(),
        update=changed,
    )
    fade_frames: IntProperty(
        name="Fade Frames",
        description="Length of the next fade, in or out",
        default=12,
        min=1,
        max=MAX_FADE_FRAMES,
        soft_max=100,
        options=set(),
    )
    show_in_viewport: BoolProperty(
        name="Outline Glow",
        description="Show outlines and glows in the viewport",
        default=True,
        options=set(),
        update=changed,
    )

    @classmethod
    def register(cls) -> None:
        Scene.outline_glow = PointerProperty(name="Outline Glow", type=cls)

    @classmethod
    def unregister(cls) -> None:
        del Scene.outline_glow


register, unregister = bpy.utils.register_classes_factory(
    (StyleSettings, GroupSettings, LayerSettings, SceneSettings)
)
