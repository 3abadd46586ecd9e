"""Keeps groups right when Blender itself copies or deletes objects, view layers and scenes.

What a handler changes comes after the action's undo step, and undo does not reload a data-block
that two steps agree on. So a handler only adds, or remembers how to put back what it took.
"""

import sys
from collections import Counter
from dataclasses import dataclass, field

import bpy
from bpy.types import Collection, Depsgraph, Object, Scene, ViewLayer

from ..host import events
from ..host.attributes import uids
from . import duplicates, styles, ticks, versioning
from .groups import has_groups, is_editable, member_uids, scene_groups, scene_of


@dataclass
class _History:
    """What earlier updates saw, all by `session_uid`, which undo keeps and loading renews."""

    seen: set[int] = field(default_factory=set)  # objects, collections and scenes
    selected: dict[tuple[int, str], list[int]] = field(default_factory=dict)  # by view layer
    sources: dict[int, int] = field(default_factory=dict)  # of duplicated objects
    let_go: set[tuple[int, int]] = field(default_factory=set)  # (our collection, deleted object)


_history = _History()


def tidy(view_layer: ViewLayer | None = None) -> None:
    """Bring the whole file up to date. `view_layer` is the one that the user works in."""
    versioning.migrate_scenes()
    if not any(has_groups(scene) for scene in bpy.data.scenes):
        _history.seen.clear()
        _history.selected.clear()
        return
    changed = _separate_copied_groups()
    new = set(uids(bpy.data.objects).tolist()) - _history.seen
    if new and _history.seen:
        changed |= _tick_copies(_find_sources(new, view_layer))
    loose = _loose_objects()
    # A script may tick a new object before it links it into the scene.
    _let_go([(c, obj) for c, obj in loose if obj.session_uid in _history.seen])
    _history.seen |= new.difference(obj.session_uid for _, obj in loose)
    _history.seen.update(uids(bpy.data.collections).tolist(), uids(bpy.data.scenes).tolist())
    if view_layer:
        _remember_selection(view_layer)
    if changed:
        events.groups_changed()


def _editable_scenes() -> list[Scene]:
    """Oldest first, so that a copy comes after its source."""
    # The scenes that help with a render are runtime data, and go away with it.
    scenes = (s for s in bpy.data.scenes if is_editable(s) and not s.is_runtime_data)
    return sorted(scenes, key=lambda scene: scene.session_uid)


def _separate_copied_groups() -> bool:
    """A copied scene or view layer starts out with the collections and styles of its source."""
    changed = False
    collections: set[Collection] = set()
    for scene in _editable_scenes():
        changed |= styles.separate_styles(scene)
        for group in scene_groups(scene):
            for name in ticks.COLLECTION_FIELDS:
                if collection := ticks.owned(group, name):
                    if collection in collections:
                        ticks.unshare(group, name)
                    collections.add(collection)
    return changed


def _layer_key(view_layer: ViewLayer) -> tuple[int, str]:
    return view_layer.id_data.session_uid, view_layer.name


def _remember_selection(view_layer: ViewLayer) -> None:
    _history.selected[_layer_key(view_layer)] = uids(view_layer.objects.selected).tolist()


def _find_sources(new: set[int], view_layer: ViewLayer | None) -> dict[int, int]:
    """Only two patterns count, so that an object that a script makes is never taken for a copy."""
    sources: dict[int, int] = {}
    # Duplicating a collection or a scene puts the copies into a new one.
    holders = (*(c for c in bpy.data.collections if not ticks.is_ours(c)), *bpy.data.scenes)
    fresh = [holder for holder in holders if holder.session_uid not in _history.seen]
    copies = {obj for holder in fresh for obj in holder.objects if obj.session_uid in new}
    if copies:
        old = (obj for obj in bpy.data.objects if obj.session_uid not in new and obj.users)
        sources |= duplicates.match(sorted(copies, key=lambda obj: obj.session_uid), old)
    # Duplicating objects moves the selection from the sources to the copies.
    if view_layer and (before := _history.selected.get(_layer_key(view_layer))):
        selected = uids(view_layer.objects.selected).tolist()
        if selected and new.issuperset(selected):
            objects = _objects_by_uid({*before, *selected})
            sources |= duplicates.match(
                (objects[uid] for uid in sorted(selected)),
                (objects[uid] for uid in before if uid in objects),
            )
    _history.sources |= sources
    return sources


def _objects_by_uid(wanted: set[int]) -> dict[int, Object]:
    return {obj.session_uid: obj for obj in bpy.data.objects if obj.session_uid in wanted}


def _tick_copies(sources: dict[int, int], after_undo: bool = False) -> bool:
    if not sources:
        return False
    objects = _objects_by_uid({*sources, *sources.values()})
    for scene in filter(has_groups, _editable_scenes()):
        # Blender can store an undo step before we have ticked its copies. The mark is part of
        # that step, so it tells which copies are still to do.
        mark = scene.outline_glow.last_copy
        done = mark if after_undo and mark in sources else 0
        here = set(uids(scene.objects).tolist())
        pairs = {c: s for c, s in sources.items() if c > done and c in here and s in objects}
        if not pairs:
            continue
        scene.outline_glow.last_copy = max(pairs)
        for group in scene_groups(scene):
            members = member_uids(group)
            excluded = set(uids(group.excluded.objects).tolist()) if group.excluded else set()
            for state, among in ((True, members), (False, excluded)):
                ticks.set_ticked(group, [objects[c] for c in pairs if pairs[c] in among], state)
            # A full copy of a scene has no use for the first scene's objects.
            elsewhere = [objects[source] for source in pairs.values() if source not in here]
            for name in ticks.COLLECTION_FIELDS:
                ticks.unlink(ticks.owned(group, name), elsewhere)
    return True


def _loose_objects() -> list[tuple[Collection, Object]]:
    """Objects that only our collections keep in the file, as after Delete."""
    held = {c: uids(c.objects).tolist() for c in ticks.private_collections()}
    uses = Counter(uid for members in held.values() for uid in members)
    loose = []
    for collection, members in held.items():
        users = [0] * len(members)
        collection.objects.foreach_get("users", users)
        if unused := {uid for uid, n in zip(members, users, strict=True) if n <= uses[uid]}:
            loose += [(collection, obj) for obj in collection.objects if obj.session_uid in unused]
    return loose


def _let_go(loose: list[tuple[Collection, Object]]) -> None:
    for collection, obj in loose:
        collection.objects.unlink(obj)
        _history.let_go.add((collection.session_uid, obj.session_uid))


def before_undo(*_args: object) -> None:
    """Take deleted objects back. Those that the undo does not revive are let go again after it."""
    if _history.let_go:
        blocks = {block.session_uid: block for block in (*bpy.data.collections, *bpy.data.objects)}
        deleted = {uid for _, uid in _history.let_go if uid in blocks and not blocks[uid].users}
        for collection, obj in _history.let_go:
            if collection in blocks and obj in deleted:
                blocks[collection].objects.link(blocks[obj])
        _history.let_go.clear()


def after_update(_scene: Scene, depsgraph: Depsgraph) -> None:
    if not _is_users(depsgraph):
        return
    versioning.migrate_scenes()  # A scene may have been linked or appended.
    view_layer = depsgraph.view_layer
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
    if not (bpy.app.is_job_running("RENDER") or scene.is_runtime_data):
        tidy()


def after_undo(*_args: object) -> None:
    for scene in _editable_scenes():
        ticks.recover_collections(scene)
    _separate_copied_groups()
    _tick_copies(_history.sources, after_undo=True)
    _let_go(_loose_objects())
    tidy(bpy.context.view_layer)


def before_save(*_args: object) -> None:
    tidy()
    _let_go(_loose_objects())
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
