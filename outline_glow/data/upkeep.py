"""Watches the file, and calls for a repair when Blender has changed what groups depend on."""

import sys
from dataclasses import dataclass, field

import bpy
from bpy.types import Depsgraph, Scene, ViewLayer

from ..host import events, main_thread
from ..host.attributes import uids
from . import origins, repair, ticks, versioning
from .groups import has_groups, scene_groups, scene_of


@dataclass
class _History:
    """What earlier updates saw, all by `session_uid`, which undo keeps and loading renews."""

    seen: set[int] = field(default_factory=set)  # objects, collections and scenes
    selected: dict[tuple[int, str], origins.Selection] = field(default_factory=dict)  # by layer
    sources: dict[int, set[int]] = field(default_factory=dict)  # of objects made from others
    latest_copies: set[int] = field(default_factory=set)  # whose ticks may be in no undo step
    let_go: set[tuple[int, int]] = field(default_factory=set)  # (our collection, deleted object)
    # For each selected object, how many changes of the selection came before it.
    selected_at: dict[int, int] = field(default_factory=dict)


_history = _History()


def tidy(view_layer: ViewLayer | None = None) -> None:
    """Bring the whole file up to date. `view_layer` is the one that the user works in."""
    versioning.migrate_scenes()
    if not any(has_groups(scene) for scene in bpy.data.scenes):
        _history.seen.clear()
        _history.selected.clear()
        return
    changed = repair.separate_copied_groups()
    new = set(uids(bpy.data.objects).tolist()) - _history.seen
    if new and _history.seen:
        repair.keep_linked_ticked(new)
        if copies := repair.tick_copies(_find_sources(new, view_layer)):
            changed, _history.latest_copies = True, copies
    loose = repair.loose_objects()
    # A script may tick a new object before it links it into the scene.
    _history.let_go |= repair.let_go([(c, o) for c, o in loose if o.session_uid in _history.seen])
    _history.seen |= new.difference(obj.session_uid for _, obj in loose)
    _history.seen.update(uids(bpy.data.collections).tolist(), uids(bpy.data.scenes).tolist())
    for scene in repair.editable_scenes():
        for group in scene_groups(scene):
            group.note_pointers()
    if view_layer:
        _remember_selection(view_layer)
    if changed:
        events.groups_changed()


def _layer_key(view_layer: ViewLayer) -> tuple[int, str]:
    return view_layer.id_data.session_uid, view_layer.name


def _remember_selection(view_layer: ViewLayer) -> None:
    _history.selected[_layer_key(view_layer)] = origins.Selection.of(view_layer)


def _find_sources(new: set[int], view_layer: ViewLayer | None) -> dict[int, set[int]]:
    holders = (*(c for c in bpy.data.collections if not ticks.is_ours(c)), *bpy.data.scenes)
    fresh = [holder for holder in holders if holder.session_uid not in _history.seen]
    before = _history.selected.get(_layer_key(view_layer)) if view_layer else None
    depsgraph = view_layer.depsgraph if view_layer else None
    sources = origins.find(new, fresh, before or origins.Selection(), depsgraph)
    _history.sources |= sources
    return sources


def selection_order(view_layer: ViewLayer) -> dict[int, int]:
    """Blender keeps none for objects. Those that were selected at once have the same number."""
    known = _history.selected_at
    latest = max(known.values(), default=0) + 1
    selected = uids(view_layer.objects.selected).tolist()
    _history.selected_at = {uid: known.get(uid, latest) for uid in selected}
    return _history.selected_at


def before_undo(*_args: object) -> None:
    """Take deleted objects back. Those that the undo does not revive are let go again after it."""
    repair.lift_copies(_history.latest_copies)
    if _history.let_go:
        repair.take_back(_history.let_go)
        _history.let_go.clear()


def after_update(_scene: Scene, depsgraph: Depsgraph) -> None:
    if not _is_users(depsgraph):
        return
    versioning.migrate_scenes()  # A scene may have been linked or appended.
    view_layer = depsgraph.view_layer
    if depsgraph.id_type_updated("SCENE"):
        selection_order(view_layer)
    if depsgraph.id_type_updated("COLLECTION") or _is_unseen(view_layer):
        tidy(view_layer)
    elif depsgraph.id_type_updated("SCENE") and _history.seen:
        _remember_selection(view_layer)


def after_frame_change(_scene: Scene, depsgraph: Depsgraph) -> None:
    """This is all that Blender calls when a window switches to a scene's new copy."""
    if _is_users(depsgraph) and _is_unseen(depsgraph.view_layer):
        tidy(depsgraph.view_layer)


def notice(view_layer: ViewLayer) -> None:
    """For panels, which may not write. Blender calls no handler at all for a copied view layer."""
    if _is_unseen(view_layer):
        events.start_timer(_tidy_windows)


def _tidy_windows() -> None:
    for window in bpy.context.window_manager.windows:
        tidy(window.view_layer)
    events.groups_changed()


def _is_users(depsgraph: Depsgraph) -> bool:
    return depsgraph.mode == "VIEWPORT" and not depsgraph.scene.is_runtime_data


def _is_unseen(view_layer: ViewLayer) -> bool:
    return _layer_key(view_layer) not in _history.selected and has_groups(scene_of(view_layer))


def before_render(scene: Scene, *_args: object) -> None:
    """A script can copy a scene and render it with no update between. A job has its own thread."""
    if not (main_thread.is_render_job_running() or scene.is_runtime_data):
        tidy()


def after_undo(*_args: object) -> None:
    repair.put_back_copies()
    repair.recover_pointers()
    repair.separate_copied_groups()
    _history.latest_copies = repair.tick_copies(_history.sources, after_undo=True)
    _history.let_go |= repair.let_go(repair.loose_objects())
    tidy(bpy.context.view_layer)


def before_save(*_args: object) -> None:
    tidy()
    _history.let_go |= repair.let_go(repair.loose_objects())
    ticks.remove_unused_collections()


def after_load(*_args: object) -> None:
    forget()
    for scene in filter(versioning.is_newer, bpy.data.scenes):
        print(f'Outline Glow: scene "{scene.name}": {versioning.NEWER_MESSAGE}', file=sys.stderr)
    tidy(bpy.context.view_layer)


def on_enable() -> None:
    # The open file cannot be read while an add-on is being enabled.
    events.start_timer(_tidy_windows)


def forget() -> None:
    global _history
    _history = _History()
