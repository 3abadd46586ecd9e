"""What the groups of a view layer say should be outlined."""

import bpy

from outline_glow.scene.groups import read_groups

ops = bpy.ops.outline_glow


def stored(view_layer=None):
    return (view_layer or bpy.context.view_layer).outline_glow.groups


def outlined(view_layer=None):
    """The names of the objects in each group that draws, by the group's name."""
    view_layer = view_layer or bpy.context.view_layer
    names = {obj.session_uid: obj.name for obj in bpy.data.objects}
    groups = read_groups(view_layer.id_data, view_layer)
    return {group.name: {names[uid] for uid in group.members} for group in groups}


def evaluated(name, frame, view_layer=None):
    """One style value of each group on a frame, by the group's name."""
    view_layer = view_layer or bpy.context.view_layer
    view_layer.id_data.frame_set(frame)
    view_layer.update()
    groups = read_groups(view_layer.depsgraph.scene_eval, view_layer)
    return {group.name: getattr(group.style, name) for group in groups}


def activate(index):
    bpy.context.view_layer.outline_glow.active_index = index


def user_collection(name, *objects, parent=None):
    """A collection in the scene, which becomes the objects' only one."""
    collection = bpy.data.collections.new(name)
    (parent or bpy.context.scene.collection).children.link(collection)
    for obj in objects:
        for old in obj.users_collection:
            old.objects.unlink(obj)
        collection.objects.link(obj)
    return collection


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))
