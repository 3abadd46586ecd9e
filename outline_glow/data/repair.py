"""Puts groups right after Blender has copied, replaced or deleted what they point at.

A handler's changes come after the action's undo step, and undo does not reload a data-block on
which two steps agree. So what a repair did to our collections is taken back before an undo.
"""

from collections import Counter

import bpy
from bpy.types import Collection, Material, Object, Scene

from ..host.attributes import uids
from . import styles, ticks
from .groups import has_groups, is_editable, member_uids, scene_groups

Loose = list[tuple[Collection, Object]]

LIFTED = "outline_glow_lifted"


def editable_scenes() -> list[Scene]:
    """The local scenes with groups, oldest first, so that a copy comes after its source."""
    # The scenes that help with a render are runtime data, and go away with it.
    scenes = (s for s in bpy.data.scenes if is_editable(s) and not s.is_runtime_data)
    return sorted(filter(has_groups, scenes), key=lambda scene: scene.session_uid)


def separate_copied_groups() -> bool:
    """A copied scene or view layer starts out with the collections and styles of its source."""
    changed = False
    collections: set[Collection] = set()
    for scene in editable_scenes():
        changed |= styles.separate_styles(scene)
        for group in scene_groups(scene):
            for name in ticks.COLLECTION_FIELDS:
                if collection := ticks.owned(group, name):
                    if collection in collections:
                        ticks.unshare(group, name)
                    collections.add(collection)
    return changed


def tick_copies(sources: dict[int, set[int]], after_undo: bool = False) -> set[int]:
    """Each copy joins the groups of its sources, and leaves those that they were taken out of.

    Returns the copies that were still to do.
    """
    handled: set[int] = set()
    if not sources:
        return handled
    objects = {obj.session_uid: obj for obj in bpy.data.objects}
    for scene in editable_scenes():
        # Blender can store an undo step before we have ticked its copies. `last_copy` is part of
        # that step, so it tells which copies are still to do.
        last = scene.outline_glow.last_copy
        done = last if after_undo and last in sources else 0
        here = set(uids(scene.objects).tolist())
        copies = [copy for copy in sources if copy > done and copy in here]
        if not copies:
            continue
        scene.outline_glow.last_copy = max(copies)
        handled.update(copies)
        # A full copy of a scene has no use for the first scene's objects.
        gone = {uid for copy in copies for uid in sources[copy] if uid in objects} - here
        elsewhere = [objects[uid] for uid in gone if objects[uid].users_scene]
        for group in scene_groups(scene):
            excluded = uids(group.excluded.objects).tolist() if group.excluded else ()
            for state, among in ((True, member_uids(group)), (False, frozenset(excluded))):
                chosen = [objects[copy] for copy in copies if not among.isdisjoint(sources[copy])]
                ticks.set_ticked(group, chosen, state)
            for name in ticks.COLLECTION_FIELDS:
                ticks.unlink(ticks.owned(group, name), elsewhere)
    return handled


def lift_copies(copies: set[int]) -> None:
    """Undo may free them and leave their collection as it is, and Blender would then crash."""
    for collection in filter(ticks.is_ours, bpy.data.collections if copies else ()):
        if held := [obj for obj in collection.objects if obj.session_uid in copies]:
            collection[LIFTED] = [obj.session_uid for obj in held]
            ticks.unlink(collection, held)


def put_back_copies() -> None:
    """A collection that undo has reloaded is right as it is, and has lost the note."""
    for collection in filter(ticks.is_ours, bpy.data.collections):
        if lifted := set(collection.get(LIFTED, ())):
            del collection[LIFTED]
            for obj in bpy.data.objects:
                if obj.session_uid in lifted:
                    collection.objects.link(obj)


def keep_linked_ticked(new: set[int]) -> None:
    """Make Local and overrides move a tick to their copy, also where the linked object stays."""
    for scene in editable_scenes() if bpy.data.libraries else ():
        linked = {obj.name: obj for obj in scene.objects if obj.library}
        for group in scene_groups(scene) if linked else ():
            for collection in filter(
                None, (ticks.owned(group, n) for n in ticks.COLLECTION_FIELDS)
            ):
                for copy in [
                    o for o in collection.objects if o.session_uid in new and not o.library
                ]:
                    original = linked.get(copy.name)
                    is_its_copy = original and (copy.override_library or not copy.users_scene)
                    if is_its_copy and original not in collection.objects.values():
                        collection.objects.link(original)


def loose_objects() -> Loose:
    """Objects that only our collections keep in the file, as after Delete."""
    held = {c: uids(c.objects).tolist() for c in ticks.private_collections()}
    uses = Counter(uid for members in held.values() for uid in members)
    loose = []
    for collection, members in held.items():
        users = [0] * len(members)
        collection.objects.foreach_get("users", users)
        if unused := {uid for uid, n in zip(members, users, strict=True) if n <= uses[uid]}:
            loose += [(collection, obj) for obj in collection.objects if obj.session_uid in unused]
    # A missing collection is empty. Its objects, from any library, come back with it.
    if any(obj.library for _, obj in loose) and any(c.is_missing for c in bpy.data.collections):
        return [(collection, obj) for collection, obj in loose if not obj.library]
    return loose


def let_go(loose: Loose) -> set[tuple[int, int]]:
    """Returns what `take_back` needs."""
    for collection, obj in loose:
        collection.objects.unlink(obj)
    return {(collection.session_uid, obj.session_uid) for collection, obj in loose}


def take_back(let_go: set[tuple[int, int]]) -> None:
    blocks = {block.session_uid: block for block in (*bpy.data.collections, *bpy.data.objects)}
    deleted = {uid for _, uid in let_go if uid in blocks and not blocks[uid].users}
    for collection, obj in let_go:
        if collection in blocks and obj in deleted:
            blocks[collection].objects.link(blocks[obj])


def recover_pointers() -> None:
    """Undo in Blender 4 can turn a group's pointer into None, or into one to the scene.

    That happens when it reads the scene into the memory where the data-block once was.
    """
    lost = [
        (group, name, uid)
        for scene in editable_scenes()
        for group in scene_groups(scene)
        for name, uid in group.noted_pointers.items()
        if not isinstance(getattr(group, name), Collection | Material)
    ]
    if not lost:
        return
    blocks = {block.session_uid: block for block in (*bpy.data.collections, *bpy.data.materials)}
    for group, name, uid in lost:
        group.property_unset(name)
        if uid in blocks:
            group[name] = blocks[uid]  # Setting the property would count as the user's pick.
