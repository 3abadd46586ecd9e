"""Which objects a view layer's collections let in."""

from bpy.types import Object, Scene, ViewLayer


def layer_objects(scene: Scene, layer: ViewLayer, switch: str = "hide_render") -> set[Object]:
    """With those of background sets, but none from a collection that has this switch on."""
    branches = [layer.layer_collection]
    while scene := scene.background_set:
        used = next((each for each in scene.view_layers if each.use), scene.view_layers[0])
        branches.append(used.layer_collection)
    found: set[Object] = set()
    for branch in branches:
        if not getattr(branch.collection, switch):
            found.update(() if branch.exclude else branch.collection.objects)
            branches += branch.children
    return found
