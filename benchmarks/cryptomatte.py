"""The stock way to a line and a glow in Blender 5.2, with its cheapest settings."""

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


RECIPES = {"Dilate Distance": dilate_distance, "Mask to SDF": mask_to_sdf}


def add_outlines(scene, objects, grow, width, glow_radius, color):
    """One outline for each object, with one of RECIPES as `grow`."""
    view_layer = scene.view_layers[0]
    view_layer.use_pass_cryptomatte_object, view_layer.pass_cryptomatte_depth = True, 2
    tree, layers, output = stage.new_compositor(scene)
    picture = layers.outputs["Image"]
    for obj in objects:
        picker = node(tree, "CompositorNodeCryptomatteV2", scene=scene, matte_id=obj.name)
        matte = picker.outputs["Matte"]
        line = grow(tree, matte, width)
        blur = {"Image": line, "Size": (glow_radius, glow_radius), "Type": "Fast Gaussian"}
        glow = node(tree, "CompositorNodeBlur", blur).outputs[0]
        share = math(tree, "SUBTRACT", math(tree, "MAXIMUM", line, glow), matte)
        over = {"Background": picture, "Foreground": color, "Factor": share}
        picture = node(tree, "CompositorNodeAlphaOver", over).outputs[0]
    tree.links.new(picture, output)
