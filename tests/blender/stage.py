"""A blue disc with a red ring, and a user's compositor in any version, for the render tests."""

import bpy
import numpy as np

from .. import fit
from . import kit

SIZE = (64, 48)
CENTRE = (26, 24)
RADIUS = 10
WIDTH = 5
RED, GREEN, BLUE = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1)


def ringed_disc(centre=CENTRE, size=SIZE, color=RED, **style):
    """Returns the disc and its group."""
    if bpy.context.scene.camera is None:
        kit.pixel_camera(size)
    disc = kit.disc((*centre, 0), RADIUS, sides=64)
    return disc, kit.group(disc, **{"width": WIDTH, "glow_radius": 0, "color": color} | style)


def distances(picture, centre=CENTRE, samples=1):
    """From each pixel's centre to the disc's edge; negative inside."""
    y, x = (np.indices(picture.shape[:2]) + 0.5) / samples
    return np.hypot(x - centre[0], y - centre[1]) - RADIUS


def band(picture, start, end, centre=CENTRE):
    distance = distances(picture, centre)
    pixels = picture[(distance > start) & (distance < end)]
    assert len(pixels)
    return pixels


def assert_ring(picture, centre=CENTRE, width=WIDTH, color=RED, inside=BLUE, outside=(0, 0, 0, 1)):
    for start, end, expected in (
        (-RADIUS, -3, inside),
        (1.3, width - 1, color),
        (width + 1, width + 3, outside),
    ):
        pixels = band(picture, start, end, centre)
        np.testing.assert_allclose(pixels, np.broadcast_to(expected, pixels.shape), atol=0.01)
    if (step := np.subtract(color, outside)).any():
        distance = distances(picture, centre)
        expected = distances(fit.fine(distance), centre, fit.FINE) <= width
        coverage = (picture - outside) @ step / (step @ step)
        beside = (distance > 1.3) & (distance < width + 3)
        fit.assert_line(coverage, expected, within=0.3, where=beside)  # A PNG's edge is not linear.


def assert_plain(picture, centre=CENTRE, inside=BLUE):
    assert_ring(picture, centre, color=(0, 0, 0, 1), inside=inside)


def new_compositor(scene=None):
    """Render Layers linked to the output. Returns the tree, that node and the output socket."""
    scene = scene or bpy.context.scene
    scene.render.compositor_device = "CPU"
    if bpy.app.version < (5, 0):
        scene.use_nodes = True
        tree = scene.node_tree
        tree.nodes.clear()
        output = tree.nodes.new("CompositorNodeComposite")
    else:
        tree = bpy.data.node_groups.new("Theirs", "CompositorNodeTree")
        for side in ("INPUT", "OUTPUT"):
            tree.interface.new_socket("Image", in_out=side, socket_type="NodeSocketColor")
        output = tree.nodes.new("NodeGroupOutput")
        use_tree(scene, tree)
    layers = render_layers(tree, scene)
    tree.links.new(layers.outputs[0], output.inputs[0])
    return tree, layers, output.inputs[0]


def use_tree(scene, tree):
    if bpy.app.version >= (5, 3):
        scene.compositor_effects.new("Theirs").node_group = tree
    else:
        scene.compositing_node_group = tree


def render_layers(tree, scene, layer=None):
    node = tree.nodes.new("CompositorNodeRLayers")
    node.scene = scene
    node.layer = layer or scene.view_layers[0].name
    return node


def darken(tree, picture, stops=1):
    """A grade that halves the picture for each stop."""
    node = tree.nodes.new("CompositorNodeExposure")
    node.inputs["Exposure"].default_value = -stops
    tree.links.new(picture, node.inputs[0])
    return node.outputs[0]


def flip(tree, picture):
    """Left to right."""
    node = tree.nodes.new("CompositorNodeFlip")
    if "Flip X" in node.inputs:
        node.inputs["Flip X"].default_value = True
    tree.links.new(picture, node.inputs[0])
    return node.outputs[0]


def over(tree, background, foreground):
    node = tree.nodes.new("CompositorNodeAlphaOver")
    inputs = [socket for socket in node.inputs if socket.type == "RGBA"]
    tree.links.new(background, inputs[0])
    tree.links.new(foreground, inputs[1])
    return node.outputs[0]


def file_output(tree, picture, folder):
    """Writes one EXR file a frame into the folder."""
    node = tree.nodes.new("CompositorNodeOutputFile")
    if bpy.app.version < (5, 0):
        node.base_path = str(folder)
    else:
        node.directory, node.format.media_type = str(folder), "IMAGE"
        node.file_output_items.new("RGBA", "Image")
    kit.assign(node.format, file_format="OPEN_EXR", color_mode="RGBA")
    tree.links.new(picture, node.inputs[0])


def render_frames(folder, first, last, scene=None):
    """Ctrl+F12 to EXR files. Returns the pictures in the order of their names."""
    scene = scene or bpy.context.scene
    scene.frame_start, scene.frame_end = first, last
    # Before 5.0 Python cannot read the pixels of one eye's EXR file.
    file_format = "PNG" if scene.render.use_multiview else "OPEN_EXR"
    kit.assign(scene.render.image_settings, file_format=file_format, color_mode="RGBA")
    scene.render.filepath = f"{folder}/"
    bpy.ops.render.render(animation=True, scene=scene.name)
    return [kit.read_image(path) for path in sorted(folder.iterdir())]


def move(obj, *places):
    """Keyframe the object at one x after another, from frame 1."""
    for frame, x in enumerate(places, start=1):
        obj.location.x = x
        obj.keyframe_insert("location", frame=frame)


def save(path, **options):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), **options)
    return path


def snapshot():
    """All that our wiring could leave changed in the file."""
    kinds = ("scenes", "node_groups", "images", "objects", "cameras", "worlds", "materials")
    state = {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}
    state["images"] = sorted(set(state["images"]) - {"Render Result", "Viewer Node"})
    trees = [tree for tree in bpy.data.node_groups]
    for scene in bpy.data.scenes:
        render = scene.render
        settings = [render.use_compositing, render.compositor_device, render.engine]
        settings += [render.resolution_x, scene.camera and scene.camera.name, sorted(scene.keys())]
        if bpy.app.version < (5, 0):
            settings.append(scene.use_nodes)
            # Blender never takes a scene's tree away again, and an unused one does nothing.
            kinds = {node.type for node in scene.node_tree.nodes} if scene.node_tree else set()
            if scene.use_nodes or kinds - {"COMPOSITE", "R_LAYERS", "REROUTE", "VIEWER"}:
                trees.append(scene.node_tree)
        elif bpy.app.version < (5, 3):
            settings.append(getattr(scene.compositing_node_group, "name", None))
        else:
            effects = scene.compositor_effects
            settings += [(each.name, each.enable_for_render, each.is_active) for each in effects]
        state[scene.name] = settings
    state["trees"] = [
        (
            [(n.name, n.location[:], n.mute, n.select, list(n.keys())) for n in tree.nodes],
            sorted((x.from_socket.path_from_id(), x.to_socket.path_from_id()) for x in tree.links),
        )
        for tree in trees
    ]
    return state
