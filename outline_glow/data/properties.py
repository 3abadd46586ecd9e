"""What a file stores: groups on each view layer, and their styles on the scene."""

import sys
from collections.abc import Iterable
from typing import Any

import bpy
from bpy.app.translations import pgettext_rpt
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import ID, Collection, Context, Material, PropertyGroup, Scene, ViewLayer

from ..host import events
from . import styles, ticks, units
from .group_materials import may_have_material
from .groups import (
    find_own_style,
    find_style,
    layer_of,
    member_uids,
    saved_groups,
    scene_of,
    style_chain,
    whole_style,
)
from .style_properties import CONTEXT, UNITS, StyleSettings, changed

MAX_FADE_FRAMES = 100_000
REFUSED_MESSAGE = '"{}" cannot follow "{}": there is no such group, or it would make a circle'


def _renamed(group: "GroupSettings", _context: Context) -> None:
    styles.name_style(group)
    if collection := ticks.owned(group, "collection"):
        collection.name = group.name


def _picked(group: "GroupSettings", _context: Context) -> None:
    group.note_pointers()
    events.groups_changed()


def _collection_picked(group: "GroupSettings", context: Context) -> None:
    group.included = group.excluded = None
    group.owns_collection = False
    _picked(group, context)


def _get_units(group: "GroupSettings") -> int:
    style = find_style(scene_of(group), group)
    return [item[0] for item in UNITS].index(style.units) if style else 0


def _set_units(group: "GroupSettings", index: int) -> None:
    styles.own_style(group)
    units.convert(find_style(scene_of(group), group), UNITS[index][0])


def _neighbours(group: "GroupSettings") -> Iterable["GroupSettings"]:
    return saved_groups(layer_of(group))


def _get_follows(group: "GroupSettings") -> str:
    style = find_own_style(scene_of(group), group)
    others = _neighbours(group) if style and style.leader >= 0 else ()
    return next((other.name for other in others if other.style_index == style.leader), "")


def _set_follows(group: "GroupSettings", name: str) -> None:
    styles.own_style(group)
    leaders = (other for other in _neighbours(group) if other.name == name and other != group)
    leader = next(leaders, None) if name else None
    if not name or (leader and styles.can_follow(group, leader)):
        styles.follow(group, leader)
    else:  # Blender would print an exception from here, and not pass it on.
        print(
            f"Outline Glow: {pgettext_rpt(REFUSED_MESSAGE).format(group.name, name)}",
            file=sys.stderr,
        )


def _possible_leaders(group: "GroupSettings", _context: Context, _text: str) -> list[str]:
    return [other.name for other in _neighbours(group) if styles.can_follow(group, other)]


def _vertex_groups(group: "GroupSettings", _context: Context, _text: str) -> list[str]:
    members = member_uids(group)
    objects = (obj for obj in bpy.data.objects if obj.session_uid in members)
    return sorted({each.name for obj in objects for each in obj.vertex_groups})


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
    included: PointerProperty(type=Collection, options={"HIDDEN"}, update=_picked)
    excluded: PointerProperty(type=Collection, options={"HIDDEN"}, update=_picked)
    material: PointerProperty(
        name="Material",
        description="Outline only the faces with this material",
        type=Material,
        poll=may_have_material,
        update=_picked,
    )
    vertex_group: StringProperty(
        name="Vertex Group",
        description="Outline only the faces with all their vertices in the group of this name",
        search=_vertex_groups,
        options=set(),
        update=changed,
    )
    ignored: PointerProperty(
        name="Ignore",
        description="Objects that never hide this outline, such as grass, rain or a glass case",
        type=Collection,
        update=_picked,
    )
    use_xray: BoolProperty(
        name="X-Ray This Group",
        description="Show this group through everything, and leave those that share its look alone",
        options=set(),
        update=changed,
    )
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
        translation_context=CONTEXT,
        get=_get_units,
        set=_set_units,
        options=set(),
    )
    follows: StringProperty(
        name="Follows",
        description="Share the look of this group, but not its visibility, opacity and reveal",
        get=_get_follows,
        set=_set_follows,
        search=_possible_leaders,
        search_options=set(),
        options=set(),
        update=changed,
    )
    style_index: IntProperty(default=-1, options={"HIDDEN"})

    @property
    def style(self) -> StyleSettings:
        styles.own_style(self)
        return whole_style(scene_of(self), self)

    @property
    def shares_look(self) -> bool:
        """Whether it follows another group, or another follows it."""
        scene = scene_of(self)
        leaders = {style.leader for style in scene.outline_glow.styles if style.name}
        return self.style_index in leaders or len(style_chain(scene, self.style_index)) > 1

    @property
    def noted_pointers(self) -> dict[str, int]:
        """The `session_uid` of each data-block that the group points at, which undo cannot lose."""
        return dict(self.get("uids", {}))

    def note_pointers(self) -> None:
        blocks = {name: block for name, block in self.items() if isinstance(block, ID)}
        if (
            noted := {name: block.session_uid for name, block in blocks.items()}
        ) != self.noted_pointers:
            self["uids"] = noted

    @property
    def copied_values(self) -> dict[str, Any]:
        """What a copy of the group starts with, in an order in which it can be set."""
        declared = GroupSettings.__annotations__
        stored = (name for name in declared if "get" not in declared[name].keywords)
        return {name: getattr(self, name) for name in stored if name not in {"name", "solo"}}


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
    last_copy: IntProperty(options={"HIDDEN"})  # see `repair.tick_copies`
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
    presets_keep_color: BoolProperty(
        name="Keep My Color",
        description="A preset changes the look, but draws it in the group's own color",
        options=set(),
    )
    use_in_render: BoolProperty(
        name="Use in Render",
        description="Draw the outlines in renders. Off gives a clean plate",
        default=True,
        options=set(),
        update=changed,
    )
    exact_colors: BoolProperty(
        name="Exact Colors",
        description=(
            "Lay the outlines on after the view transform, so that every color is as picked in the "
            "Render window and in files that are not scene-linear"
        ),
        options=set(),
        update=changed,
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
