"""Operators that tick objects and manage groups."""

from typing import Any

import bpy
from bpy.app.translations import pgettext_rpt, pgettext_tip
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Collection, Context, Event, Object, Operator, OperatorProperties, ViewLayer

from ..data import editing, face_ticks, styles, ticks
from ..data.groups import member_uids, saved_groups
from ..data.objects import can_show, tick_targets
from ..data.properties import GroupSettings
from ..effect.limits import OutlineError
from .operator_base import EditsGroups


def selected_objects(context: Context) -> list[Object]:
    if not (context.area and context.area.type == "OUTLINER"):
        return list(context.view_layer.objects.selected)
    # The Outliner can also select hidden objects and whole collections.
    objects = [block for block in context.selected_ids if isinstance(block, Object)]
    for block in context.selected_ids:
        if isinstance(block, Collection):
            objects += block.all_objects
    return objects


def add_group_like_active(view_layer: ViewLayer, objects: list[Object]) -> GroupSettings:
    """An empty group that is named for these objects."""
    model = view_layer.outline_glow.active if saved_groups(view_layer) else None
    look, ignored = (model.style.look, model.ignored) if model else ({}, None)
    active = view_layer.objects.active
    group = editing.add_group(view_layer, (active if active in objects else objects[0]).name)
    group.style.look, group.ignored = look, ignored
    return group


def _tick(operator: Operator, context: Context, objects: list[Object], state: bool) -> None:
    group, targets = context.view_layer.outline_glow.active, tick_targets(context.scene, objects)
    # A parent can be a member itself, through a collection of the user's.
    ticks.set_ticked(group, targets if state else objects + targets, state)
    if state and targets and not any(map(can_show, targets)):
        operator.report({"WARNING"}, "Nothing selected has a surface to outline")


def _with_selected_faces(context: Context) -> list[Object]:
    is_editing = context.mode == "EDIT_MESH" and getattr(context.area, "type", "") != "OUTLINER"
    edited: Any = [obj for obj in context.view_layer.objects if is_editing and obj.mode == "EDIT"]
    return [obj for obj in edited if obj.data.total_face_sel]


def _faces_tip(context: Context) -> str:
    if context.mode != "EDIT_MESH":
        return ""
    return pgettext_tip("Outline the selected faces. This makes a vertex group of them")


def _tick_faces(operator: Operator, context: Context, objects: list[Object]) -> None:
    group = context.view_layer.outline_glow.active
    extra = face_ticks.tick(group, objects)
    message = pgettext_rpt('The selected faces are now the vertex group "{}"')
    operator.report({"INFO"}, message.format(group.vertex_group))
    if extra:
        message = pgettext_rpt("{} more faces are outlined, as all their vertices are in the group")
        operator.report({"WARNING"}, message.format(extra))


class OUTLINE_GLOW_OT_tick(EditsGroups, Operator):
    bl_idname = "outline_glow.tick"
    bl_label = "Outline Selected"
    bl_description = "Outline the selected objects with the active group's style"
    needs_group = False

    state: BoolProperty(
        name="Tick",
        description="Put the objects into the group, rather than take them out",
        default=True,
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        if properties.state:
            return _faces_tip(context) or pgettext_tip(cls.bl_description)
        return pgettext_tip("Take the selected objects out of the active group")

    def edit(self, context: Context) -> None:
        view_layer, objects = context.view_layer, selected_objects(context)
        if not saved_groups(view_layer):
            if not self.state:
                return
            editing.add_group(view_layer)
        group, edited = view_layer.outline_glow.active, _with_selected_faces(context)
        if edited and self.state:
            # Other members would lose their lines, and a vertex group of the user's may deform.
            if not face_ticks.has_own_faces(group) and (member_uids(group) or group.vertex_group):
                add_group_like_active(view_layer, edited)
            _tick_faces(self, context, edited)
        elif edited and face_ticks.has_own_faces(group):
            face_ticks.untick(group, edited)
        else:
            _tick(self, context, objects, self.state)


class OUTLINE_GLOW_OT_tick_object(EditsGroups, Operator):
    bl_idname = "outline_glow.tick_object"
    bl_label = "Toggle Outline"
    bl_description = "Put this object into the active group, or take it out"
    bl_options = {"UNDO", "INTERNAL"}

    # Names are not unique once libraries are linked.
    session_uid: IntProperty(options={"HIDDEN", "SKIP_SAVE"})

    def edit(self, context: Context) -> None:
        members = member_uids(context.view_layer.outline_glow.active)
        objects = [obj for obj in bpy.data.objects if obj.session_uid == self.session_uid]
        is_ticked = all(obj.session_uid in members for obj in tick_targets(context.scene, objects))
        _tick(self, context, objects, not is_ticked)


class OUTLINE_GLOW_OT_group_add(EditsGroups, Operator):
    bl_idname = "outline_glow.group_add"
    bl_label = "Add Outline Group"
    bl_description = "Add an empty group with a style of its own"
    needs_group = False

    def edit(self, context: Context) -> None:
        editing.add_group(context.view_layer)


class OUTLINE_GLOW_OT_group_from_selected(EditsGroups, Operator):
    bl_idname = "outline_glow.group_from_selected"
    bl_label = "New Outline Group from Selected"
    bl_description = "Add a group that holds the selected objects and looks like the active group"
    needs_group = False

    @classmethod
    def description(cls, context: Context, _properties: OperatorProperties) -> str:
        return _faces_tip(context) or pgettext_tip(cls.bl_description)

    def edit(self, context: Context) -> None:
        edited = _with_selected_faces(context)
        if not (objects := edited or selected_objects(context)):
            raise OutlineError(pgettext_rpt("Select the objects to outline first"))
        add_group_like_active(context.view_layer, objects)
        if edited:
            _tick_faces(self, context, edited)
        else:
            _tick(self, context, objects, True)


class OUTLINE_GLOW_OT_group_remove(EditsGroups, Operator):
    bl_idname = "outline_glow.group_remove"
    bl_label = "Remove Outline Group"
    bl_description = "Remove the active group and its animation. Its objects stay in the scene"

    def edit(self, context: Context) -> None:
        editing.remove_group(context.view_layer, context.view_layer.outline_glow.position)


class OUTLINE_GLOW_OT_group_duplicate(EditsGroups, Operator):
    bl_idname = "outline_glow.group_duplicate"
    bl_label = "Duplicate Outline Group"
    bl_description = "Add a copy of the active group, with its ticks, style and animation"

    def edit(self, context: Context) -> None:
        settings = context.view_layer.outline_glow
        below = settings.position + 1
        editing.copy_groups([settings.active], context.view_layer)
        settings.move_active(below)


class OUTLINE_GLOW_OT_group_move(EditsGroups, Operator):
    bl_idname = "outline_glow.group_move"
    bl_label = "Move Outline Group"
    bl_description = "Move the active group up or down in the list"

    direction: EnumProperty(
        name="Direction",
        description="Which way to move the group",
        items=(("UP", "Up", "Towards the top"), ("DOWN", "Down", "Towards the bottom")),
    )

    def edit(self, context: Context) -> None:
        settings = context.view_layer.outline_glow
        target = settings.position + (-1 if self.direction == "UP" else 1)
        if 0 <= target < len(settings.groups):
            settings.move_active(target)


class OUTLINE_GLOW_OT_group_select(EditsGroups, Operator):
    bl_idname = "outline_glow.group_select"
    bl_label = "Select Outlined Objects"
    bl_description = "Select the active group's objects. Shift extends the selection"

    extend: BoolProperty(
        name="Extend", description="Keep what is already selected", options={"SKIP_SAVE"}
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.extend |= event.shift
        return self.execute(context)

    def edit(self, context: Context) -> None:
        objects = context.view_layer.objects
        members = member_uids(context.view_layer.outline_glow.active)
        for obj in objects:
            if obj.session_uid in members or not self.extend:
                obj.select_set(obj.session_uid in members)
        if context.mode == "OBJECT" and not (objects.active and objects.active.select_get()):
            objects.active = next(iter(objects.selected), objects.active)


class OUTLINE_GLOW_OT_look_copy(EditsGroups, Operator):
    bl_idname = "outline_glow.look_copy"
    bl_label = "Copy Look to All Groups"
    bl_description = "Give all groups of this view layer the active one's look, but not its timing"

    link: BoolProperty(
        name="Follow",
        description="Let all groups follow the active one, so that later changes reach them too",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, _context: Context, properties: OperatorProperties) -> str:
        own = properties.bl_rna.properties["link"].description
        return pgettext_tip(own if properties.link else cls.bl_description)

    def edit(self, context: Context) -> None:
        settings = context.view_layer.outline_glow
        if self.link:
            styles.follow(settings.active, None)
        for group in settings.groups:
            if self.link:
                styles.follow(group, settings.active)
            elif not group.follows:  # A follower gets it through its leader.
                styles.copy_look(settings.active, group)


class OUTLINE_GLOW_OT_groups_copy(EditsGroups, Operator):
    bl_idname = "outline_glow.groups_copy"
    bl_label = "Copy Outline Groups to View Layer"
    bl_description = "Add copies of this view layer's groups to another view layer"

    view_layer: StringProperty(name="View Layer", description="The view layer to copy to")
    only_active: BoolProperty(name="Only Active", description="Copy only the active group")

    def edit(self, context: Context) -> None:
        settings = context.view_layer.outline_glow
        target: ViewLayer | None = context.scene.view_layers.get(self.view_layer)
        if target is None or target == context.view_layer:
            raise OutlineError(pgettext_rpt("Choose another view layer of this scene"))
        groups = [settings.active] if self.only_active else list(settings.groups)
        editing.copy_groups(groups, target)


register, unregister = bpy.utils.register_classes_factory(
    (
        OUTLINE_GLOW_OT_tick,
        OUTLINE_GLOW_OT_tick_object,
        OUTLINE_GLOW_OT_group_add,
        OUTLINE_GLOW_OT_group_from_selected,
        OUTLINE_GLOW_OT_group_remove,
        OUTLINE_GLOW_OT_group_duplicate,
        OUTLINE_GLOW_OT_group_move,
        OUTLINE_GLOW_OT_group_select,
        OUTLINE_GLOW_OT_look_copy,
        OUTLINE_GLOW_OT_groups_copy,
    )
)
