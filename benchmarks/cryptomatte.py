"""The stock way to a line and a glow in Blender 5.2, with its cheapest nodes."""

from tests.blender import stage
from tests.blender.subjects import node


def math(tree, operation, *values):
    inputs = dict(enumerate(values))
    return node(tree, "ShaderNodeMath", inputs, operation=operation, use_clamp=True).outputs[0]


def dilate_distance(tree, matte, width):
    inputs = {"Mask": matte, "Size": width, "Type": "Distance"}
    return node(tree, "CompositorNodeDilateErode", inputs).outputs[0]


def mask_to_sdf(tree, matte, width):
    distance = node(tree, "CompositorNodeMaskToSDF", {"Mask": matte}).outputs["SDF"]
    return math(tree, "SUBTRACT", width + 0.5, distance)


def add_outlines(scene, groups, width, glow_radius, color, levels):
    """One outline for each list of objects. `levels` is how many objects a pixel can name."""
    # Dilating takes longer the wider the line; the distance field does not.
    grow = dilate_distance if width < 16 else mask_to_sdf
    view_layer = scene.view_layers[0]
    view_layer.use_pass_cryptomatte_object, view_layer.pass_cryptomatte_depth = True, levels
    tree, layers, output = stage.new_compositor(scene)
    picture = layers.outputs["Image"]
    for objects in groups:
        names = ",".join(obj.name for obj in objects)
        picker = node(tree, "CompositorNodeCryptomatteV2", scene=scene, matte_id=names)
        matte = picker.outputs["Matte"]
        line = grow(tree, matte, width)
        blur = {"Image": line, "Size": (glow_radius, glow_radius), "Type": "Fast Gaussian"}
        glow = node(tree, "CompositorNodeBlur", blur).outputs[0]
        share = math(tree, "SUBTRACT", math(tree, "MAXIMUM", line, glow), matte)
        over = {"Background": picture, "Foreground": color, "Factor": share}
        picture = node(tree, "CompositorNodeAlphaOver", over).outputs[0]
    tree.links.new(picture, output)
