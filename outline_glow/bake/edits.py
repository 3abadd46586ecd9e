"""Hears from Blender which data-blocks are edited.

Just before Blender evaluates, a depsgraph's updates are exactly the blocks that were edited, and
its copies still hold their earlier values. Afterwards the updates also list all that depends on
them or on the frame, and a rename cannot be told from a change.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Armature, Collection, Depsgraph, DepsgraphUpdate, Image, Object, Scene

from ..host import attributes, compat, main_thread
from .values import OBJECT_SETTINGS

PLACEMENT = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
HARMLESS = (
    *("name", "hide_viewport", "hide_select", "display_type", "show_wire", "show_name"),
    *("show_axis", "show_bounds", "show_in_front", "active_material_index"),
)
GEOMETRY_TYPES = {
    *("MESH", "CURVE", "CURVES", "META", "LATTICE", "POINTCLOUD", "ARMATURE"),
    *("GREASEPENCIL", "GREASEPENCIL_V3"),
}
# Blender flags all of these for an edit to any of them.
SHADER_TYPES = {"NODETREE", "MATERIAL", "TEXTURE", "WORLD", "LIGHT", "SCENE"}
OBJECT_TYPES = {"OBJECT", "ACTION", "KEY", "PARTICLE", "CAMERA", "VOLUME", *GEOMETRY_TYPES}
# A window evaluates after each of the user's actions, but a script's edits come all at once.
EDITS_COME_SINGLY = not bpy.app.background
_ID_TYPES = Depsgraph.bl_rna.functions["id_type_updated"].parameters[0].enum_items.keys()


@dataclass(eq=False)
class Edits:
    """The data-blocks that were edited since a bake, by `session_uid`."""

    blocks: set[int] = field(default_factory=set)
    # Where each moved object first was, since a cancelled or undone move is no edit.
    earlier: dict[tuple[int, str], object] = field(default_factory=dict)

    def not_put_back(self, blocks: dict[int, ID]) -> set[int]:
        """The objects that do not have their earlier values."""
        return {
            uid
            for (uid, name), value in self.earlier.items()
            if uid in blocks and _value(blocks[uid], name) != value
        }


@dataclass
class _Census:
    """What existed when Blender last evaluated."""

    theirs: set[int]
    temporary: set[int]
    image_names: dict[int, str]  # Blender makes no copies of images.

    @classmethod
    def take(cls) -> "_Census":
        theirs, temporary = set(), set()
        for blocks in filter(len, block_lists()):
            uids, flags = attributes.uids(blocks), attributes.read(blocks, "is_runtime_data", bool)
            theirs.update(uids[~flags].tolist())
            temporary.update(uids[flags].tolist())
        return cls(theirs, temporary, {image.session_uid: image.name for image in bpy.data.images})


@dataclass
class _State:
    graph: int = 0  # the address of the depsgraph that is listened to
    census: _Census | None = None  # None while nothing counts as an edit
    coming: _Census | None = None  # takes its place once the evaluation has ended
    unread: set[str] = field(default_factory=set)  # types whose updates wait until then
    has_looked: bool = False  # the pending updates have been read
    has_rendered: bool = False
    is_handlers_doing: bool = False  # the updates pending at the next frame change are no edits
    is_measuring: bool = False
    was_moving: bool = False  # a transform operator was running at the last evaluation


listeners: set[Edits] = set()
_state = _State()
# Blender puts objects back into the mode that they were saved in after its handlers have run.
_reentering: set[int] = set()


def block_lists() -> Iterator[Any]:
    for prop in bpy.data.bl_rna.properties:
        if prop.type == "COLLECTION" and prop.identifier != "all_ids":
            yield getattr(bpy.data, prop.identifier)


def catch_up() -> None:
    """A script's edits wait until something evaluates."""
    if listeners:
        bpy.context.view_layer.update()


def pause(*_args: object) -> None:
    """Until `resume`, updates are no edits."""
    catch_up()
    _state.census = None


def resume(*_args: object) -> None:
    _state.census = None
    if listeners:
        catch_up()
        _listen_to(bpy.context.view_layer.depsgraph, _Census.take())


def before_measuring() -> None:
    """Pause while a view transform is measured, unless a bake has paused already."""
    if _state.census:
        pause()
        _state.is_measuring = True


def after_measuring() -> None:
    if _state.is_measuring:
        _state.is_measuring = False
        resume()


def before_update(*_args: object) -> None:
    # During a job, this may be its thread.
    if not (listeners and _state.census) or main_thread.is_render_job_running():
        return
    _state.has_looked = True
    graph = _graph()
    if not graph or not (types := _updated_types(graph)):
        return
    before, now = _state.census, _Census.take()
    _state.coming = now
    # The depsgraph points at removed blocks until it is evaluated, so it must not be read.
    if before.theirs - now.theirs:
        _state.unread |= types
    elif not before.temporary - now.temporary:
        _read(graph, types)
        if not (_state.has_rendered or now.temporary):
            _read_unlisted(graph, types)


def before_frame_handlers(*_args: object) -> None:
    """What other people's frame handlers do is no edit, since they also did it during the bake."""
    before_frame_change()
    _state.is_handlers_doing = True


def before_frame_change(*_args: object) -> None:
    if _state.is_handlers_doing:
        _state.is_handlers_doing = False
        _state.has_looked = not main_thread.is_render_job_running()
    else:
        before_update()


def after_frame_change(scene: Scene, depsgraph: Depsgraph) -> None:
    if depsgraph.as_pointer() == _state.graph and main_thread.is_render_job_running():
        _state.has_looked = True  # The window has evaluated each edit at once.
    after_update(scene, depsgraph)


def after_load() -> None:
    objects = bpy.data.objects if listeners else ()
    _reentering.clear()
    _reentering.update(obj.session_uid for obj in objects if obj.mode not in ("OBJECT", "POSE"))


def after_render(*_args: object) -> None:
    _state.has_rendered = True
    # The Render operator ends with a frame change. The command line has no window, nor that.
    _state.is_handlers_doing = bpy.context.window is not None


def after_update(_scene: Scene, depsgraph: Depsgraph) -> None:
    if not (listeners and _state.census) or depsgraph.mode != "VIEWPORT":
        return
    if depsgraph.as_pointer() == _state.graph:
        if not _state.has_looked:  # A render is running, or a script has removed our handler.
            _state.unread = _updated_types(depsgraph)
        if _state.unread:
            _read(depsgraph, _state.unread)
        if _state.unread and not EDITS_COME_SINGLY:
            _read_unlisted(depsgraph, _state.unread)
    elif depsgraph != bpy.context.view_layer.depsgraph or depsgraph.scene.is_runtime_data:
        return
    elif _state.unread:  # They were left in a depsgraph that the user has turned away from.
        _note(set(attributes.uids(bpy.data.objects).tolist()))
    is_current = _state.has_looked and not (
        main_thread.is_render_job_running() or _state.has_rendered
    )
    census = (_state.coming or _state.census) if is_current else _Census.take()
    _listen_to(depsgraph, census)


def _listen_to(graph: Depsgraph, census: _Census) -> None:
    global _state
    _state = _State(graph.as_pointer(), census, was_moving=_is_moving())


def _is_moving() -> bool:
    running = (op for window in bpy.context.window_manager.windows for op in window.modal_operators)
    return any(operator.bl_idname.startswith("TRANSFORM_OT_") for operator in running)


def _updated_types(graph: Any) -> set[str]:
    return set(filter(graph.id_type_updated, _ID_TYPES))


def _graph() -> Depsgraph | None:
    graphs = (layer.depsgraph for scene in bpy.data.scenes for layer in scene.view_layers)
    return next((graph for graph in graphs if graph and graph.as_pointer() == _state.graph), None)


def _read(graph: Depsgraph, types: set[str]) -> None:
    updates = [update for update in graph.updates if update.id.id_type in types]
    objects: list[Any] = [update.id for update in updates if isinstance(update.id, Object)]
    switched = [obj.original for obj in objects if _has_switched(obj, obj.original)]
    if not _state.unread:
        switched += [obj.original for obj in objects if obj.original.session_uid in _reentering]
        _reentering.difference_update(obj.session_uid for obj in switched)
    # Entering or leaving a mode rewrites an object and its data. What is done there has updates.
    rewritten = {*switched, *(obj.data for obj in switched)}
    rewritten |= {getattr(block, "shape_keys", None) for block in rewritten}
    edited = [u.id.original for u in updates if u.id.original not in rewritten and _is_edit(u)]
    _note({block.session_uid for block in edited})


def _has_switched(old: Any, new: Any) -> bool:
    """Whether the object has only changed its mode, or its selection of bones."""
    if old.mode != new.mode:
        return True
    if not compat.BONE_SELECTION_UPDATES_RIG or new.mode != "POSE":
        return False
    selections, poses = (
        [attributes.read(obj.pose.bones, name, np.float32, width).tolist() for obj in (old, new)]
        for name, width in (("select", 1), ("matrix_basis", 16))
    )
    return selections[0] != selections[1] and poses[0] == poses[1]


def _read_unlisted(graph: Depsgraph, types: set[str]) -> None:
    """Of an edit to what the viewport leaves out, Blender tells only the type."""
    listed = {update.id.id_type for update in graph.updates}
    unexplained = (types & OBJECT_TYPES) - (listed if EDITS_COME_SINGLY else set())
    if unexplained or ("NODETREE" in types and not listed & SHADER_TYPES):
        _note(_left_out_of(graph))


def _left_out_of(graph: Depsgraph) -> set[int]:
    """The objects that a render may show although this depsgraph does not evaluate them."""
    layers = (layer for scene in bpy.data.scenes for layer in scene.view_layers)
    in_layers = {uid for layer in layers for uid in attributes.uids(layer.objects).tolist()}
    evaluated = {block.original.session_uid for block in graph.ids if isinstance(block, Object)}
    collections = (*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes))
    return {
        obj.session_uid
        for collection in collections
        for obj in collection.objects
        if obj.session_uid not in evaluated
        and (obj.session_uid in in_layers or obj.hide_viewport or collection.hide_viewport)
        and (obj.animation_data or not (obj.hide_render or collection.hide_render))
    }


def _note(uids: set[int]) -> None:
    for edits in listeners:
        edits.blocks |= uids


def _is_edit(update: DepsgraphUpdate) -> bool:
    old: Any = update.id
    new = old.original
    # Selecting updates a scene, and hiding every collection, so `values` compares those.
    if isinstance(new, Collection) or new.is_embedded_data or new.is_runtime_data:
        return False
    if update.is_updated_geometry:
        return True
    if isinstance(new, Object) and _state.unread:
        return update.is_updated_transform  # By now it may be listed for another's sake.
    if isinstance(new, Object):
        return update.is_updated_shading or not _is_settled_by_values(update)
    if update.is_updated_shading:
        # On geometry, that is either a selection or a change of its animation.
        is_animated = getattr(new, "animation_data", None) and not getattr(
            new, "is_editmode", False
        )
        return new.id_type not in GEOMETRY_TYPES or bool(is_animated)
    if isinstance(new, Image):
        return new.name == _state.census.image_names.get(new.session_uid)
    return new.name == old.name and not isinstance(new, Armature)  # It is a selection of bones.


def _is_settled_by_values(update: DepsgraphUpdate) -> bool:
    old: Any = update.id
    new = old.original
    names = (*PLACEMENT, *OBJECT_SETTINGS, *HARMLESS)
    changed = {name for name in names if _value(old, name) != _value(new, name)}
    for edits in listeners:
        for name in changed.intersection(PLACEMENT):
            edits.earlier.setdefault((new.session_uid, name), _value(old, name))
    if not update.is_updated_transform:
        return bool(changed) or new.mode == "SCULPT"  # Entering that mode takes a second update.
    # The Move tool also sends updates while the mouse is still, and one as it ends.
    return bool(changed.intersection(PLACEMENT)) or _state.was_moving or _is_moving()


def _value(block: ID, name: str) -> object:
    value = getattr(block, name)
    return value[:] if name in (*PLACEMENT, "color") else value
