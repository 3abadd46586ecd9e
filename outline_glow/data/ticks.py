"""Ticks, and the collections of ours that hold them."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

import bpy
from bpy.types import Collection, Object

from ..host.attributes import uids
from .groups import member_uids, scene_groups

if TYPE_CHECKING:
    from .properties import GroupSettings

COLLECTION_FIELDS = ("collection", "included", "excluded")
# A custom property of our collections.
OWN_KEY = "outline_glow"


def set_ticked(group: "GroupSettings", objects: Iterable[Object], state: bool) -> None:
    """Only the add-on's own collections are edited; a user's gets exceptions instead."""
    members = member_uids(group)
    objects = [obj for obj in dict.fromkeys(objects) if (obj.session_uid in members) != state]
    if not objects:
        return
    if group.collection is None:
        give_collection(group, "collection")
    is_private = group.collection in private_collections()
    if state:
        unlink(group.excluded, objects)
    else:
        unlink(group.included, objects)
        unlink(group.collection if is_private else None, objects)
    members = member_uids(group)
    for obj in objects:
        if (obj.session_uid in members) != state:
            field = "excluded" if not state else "collection" if is_private else "included"
            if getattr(group, field) is None:
                give_collection(group, field)
            getattr(group, field).objects.link(obj)


def unlink(collection: Collection | None, objects: Iterable[Object]) -> None:
    held = set(uids(collection.objects).tolist()) if collection else set()
    for obj in objects:
        if obj.session_uid in held:
            collection.objects.unlink(obj)


def is_ours(collection: Collection | None) -> bool:
    return collection is not None and collection.is_editable and bool(collection.get(OWN_KEY))


def private_collections() -> set[Collection]:
    """Our collections, but for those that the user has linked into a scene or otherwise used."""
    groups = (group for scene in bpy.data.scenes for group in scene_groups(scene))
    uses = Counter(getattr(group, field) for group in groups for field in COLLECTION_FIELDS)
    return {c for c in bpy.data.collections if is_ours(c) and c.users <= uses[c]}


def owned(group: "GroupSettings", field: str) -> Collection | None:
    """The collection in that field if it was made for this group, or the one it is a copy of."""
    collection = getattr(group, field)
    is_picked = field == "collection" and not group.owns_collection
    return collection if is_ours(collection) and not is_picked else None


def unshare(group: "GroupSettings", field: str) -> None:
    if collection := owned(group, field):
        give_collection(group, field, collection.copy())


def remove_unused_collections() -> None:
    if unused := [c for c in bpy.data.collections if is_ours(c) and not c.users]:
        bpy.data.batch_remove(unused)


def give_collection(
    group: "GroupSettings", field: str, collection: Collection | None = None
) -> None:
    """Make a collection, by default a new one, the group's own."""
    is_main = field == "collection"
    name = group.name if is_main else f"{group.name} ({field})"
    collection = collection or bpy.data.collections.new(name)
    collection[OWN_KEY] = True
    exceptions = group.included, group.excluded
    setattr(group, field, collection)
    if is_main:
        # Setting it counted as the user's pick, which dropped the exceptions.
        group.included, group.excluded = exceptions
        group.owns_collection = True
