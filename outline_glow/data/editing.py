"""Changes to groups, shared by the operators and the upkeep."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from typing import TYPE_CHECKING

import bpy
from bpy.app.translations import pgettext_rpt
from bpy.types import Collection, Object, Scene, ViewLayer

from ..effect.limits import MAX_GROUPS, OutlineError
from ..host.attributes import uids
from . import keyframes, versioning
from .curves import is_animated
from .groups import find_style, member_uids, saved_groups, scene_of
from .objects import stem
from .style_properties import STYLE_NAMES, StyleSettings

if TYPE_CHECKING:
    from .properties import GroupSettings

COLLECTION_FIELDS = ("collection", "included", "excluded")
# A custom property of our collections, which says what each was made for.
OWN_MARK = "outline_glow"


def is_editable(scene: Scene) -> bool:
    return not (scene.library or scene.override_library or versioning.is_newer(scene))


def scene_groups(scene: Scene) -> Iterator["GroupSettings"]:
    for view_layer in scene.view_layers:
        yield from saved_groups(view_layer)


def check_room(view_layer: ViewLayer, more: int = 1) -> None:
    if len(saved_groups(view_layer)) + more > MAX_GROUPS:
        message = pgettext_rpt("A view layer can have at most {} outline groups")
        raise OutlineError(message.format(MAX_GROUPS))


def add_group(view_layer: ViewLayer, name: str = "Outline") -> "GroupSettings":
    """A new last group, which becomes the active one."""
    group = _append(view_layer, name)
    give_style(group)
    _give_collection(group, "collection")
    return group


def copy_group(source: "GroupSettings", view_layer: ViewLayer) -> "GroupSettings":
    """A new last group with the same objects, look and animation, in the same scene."""
    # Adding to a list moves its items in memory, so `source` must be read first.
    fields = (*COLLECTION_FIELDS, "owns_collection", "style_index")
    values = {field: getattr(source, field) for field in fields}
    group = _append(view_layer, source.name)
    for field, value in values.items():
        setattr(group, field, value)
    give_style(group)
    for field in COLLECTION_FIELDS:
        unshare(group, field)
    return group


def remove_group(view_layer: ViewLayer, index: int) -> None:
    settings = view_layer.outline_glow
    settings.groups.remove(index)
    settings.active_index = min(settings.active_index, len(settings.groups) - 1)
    release_unused_styles(scene_of(view_layer))
    remove_unused_collections()


def remove_unused_collections() -> None:
    if unused := [c for c in bpy.data.collections if is_ours(c) and not c.users]:
        bpy.data.batch_remove(unused)


def give_style(group: "GroupSettings") -> StyleSettings:
    """Give the group a new style of its own: a copy of the one it points at, if any."""
    scene = scene_of(group)
    if versioning.is_newer(scene):
        raise OutlineError(versioning.NEWER_MESSAGE)
    settings = scene.outline_glow
    settings.format_version = versioning.FORMAT
    had_style = find_style(scene, group) is not None
    style = settings.styles.add()
    # An action shared with another scene can already hold curves for this index.
    while is_animated(style):
        style = settings.styles.add()
    if had_style:
        source = settings.styles[group.style_index]
        for name in STYLE_NAMES:
            setattr(style, name, getattr(source, name))
        keyframes.copy_animation(source, style)
    group.style_index = len(settings.styles) - 1
    name_style(group)
    return style


def name_style(group: "GroupSettings") -> None:
    """Animation editors label channels with this name. Only a released style has none."""
    if style := find_style(scene_of(group), group):
        style.name = group.name or "Outline"


def release_unused_styles(scene: Scene) -> None:
    """Remove their animation. Their values stay, for any driver that reads them."""
    used = {group.style_index for group in scene_groups(scene)}
    for index, style in enumerate(scene.outline_glow.styles):
        if style.name and index not in used:
            keyframes.remove_animation(style)
            style.name = ""


def own_style(group: "GroupSettings") -> StyleSettings:
    """A copied view layer points at the styles of its source. The earlier layer keeps them."""
    scene = scene_of(group)
    style = find_style(scene, group)
    if style is None:
        return give_style(group)
    if len(scene.view_layers) > 1 and is_editable(scene):
        sharing = (other for other in scene_groups(scene) if other.style_index == group.style_index)
        for later in list(sharing)[1:]:
            give_style(later)
    return scene.outline_glow.styles[group.style_index]


def is_ours(collection: Collection | None) -> bool:
    return collection is not None and collection.is_editable and bool(collection.get(OWN_MARK))


def private_collections() -> set[Collection]:
    """Ours, unless the user has put them to another use, such as linking them into a scene."""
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
        _give_collection(group, field, collection.copy())


def recover_collections(scene: Scene) -> None:
    """Undo in Blender 4 can turn a pointer into None, or into one to the scene.

    That happens when it reads the scene into the memory where the collection once was.
    """
    unused = {c[OWN_MARK]: c for c in bpy.data.collections if is_ours(c) and not c.users}
    for group in scene_groups(scene):
        for field in reversed(COLLECTION_FIELDS):
            is_wrong = isinstance(getattr(group, field), Scene)
            is_lost = field == "collection" and group.owns_collection and not group.collection
            if (is_wrong or is_lost) and _mark(group, field) in unused:
                _give_collection(group, field, unused[_mark(group, field)])
            elif is_wrong:
                setattr(group, field, None)


def set_ticked(group: "GroupSettings", objects: Iterable[Object], state: bool) -> None:
    """Only the add-on's own collections are edited; a user's gets exceptions instead."""
    members = member_uids(group)
    objects = [obj for obj in dict.fromkeys(objects) if (obj.session_uid in members) != state]
    if not objects:
        return
    if group.collection is None:
        _give_collection(group, "collection")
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
                _give_collection(group, field)
            getattr(group, field).objects.link(obj)


def unlink(collection: Collection | None, objects: Iterable[Object]) -> None:
    held = set(uids(collection.objects).tolist()) if collection else set()
    for obj in objects:
        if obj.session_uid in held:
            collection.objects.unlink(obj)


def _append(view_layer: ViewLayer, name: str) -> "GroupSettings":
    check_room(view_layer)
    settings = view_layer.outline_glow
    numbered = (f"{stem(name)}.{number:03}" if number else name for number in count())
    free_name = next(name for name in numbered if name not in settings.groups)
    group = settings.groups.add()
    group.name = free_name
    settings.active_index = len(settings.groups) - 1
    return group


def _mark(group: "GroupSettings", field: str) -> str:
    return f"{field} of group {group.style_index}"


def _give_collection(
    group: "GroupSettings", field: str, collection: Collection | None = None
) -> None:
    """Make a collection, by default a new one, the group's own."""
    is_main = field == "collection"
    name = group.name if is_main else f"{group.name} ({field})"
    collection = collection or bpy.data.collections.new(name)
    collection[OWN_MARK] = _mark(group, field)
    exceptions = group.included, group.excluded
    setattr(group, field, collection)
    if is_main:
        # Setting it counted as the user's pick, which dropped the exceptions.
        group.included, group.excluded = exceptions
        group.owns_collection = True
