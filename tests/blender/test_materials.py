"""What the camera sees decides what is outlined and what hides it."""

import bpy
import numpy as np
import pytest

from outline_glow.host import compat
from outline_glow.scene.materials import needs_render, visibility

from . import kit, subjects, truth
from .subjects import node

CENTRE = (60, 80)


@pytest.fixture(autouse=True)
def camera(scene):
    kit.top_camera()


def texture(tree, vector=None, **settings):
    inputs = {} if vector is None else {"Vector": vector}
    return node(tree, "ShaderNodeTexImage", inputs, image=subjects.ring_image(), **settings).outputs


def math(tree, operation, *values):
    return node(tree, "ShaderNodeMath", dict(enumerate(values)), operation=operation).outputs[0]


def alpha(tree):
    return texture(tree)["Alpha"]


def colour(tree):
    return math(tree, "GREATER_THAN", texture(tree)["Color"], 0.2)


def alpha_clip(tree):
    """As the glTF importer builds it."""
    return math(tree, "SUBTRACT", 1, math(tree, "LESS_THAN", alpha(tree), 0.9))


def inverted_and_clipped(tree):
    uv = node(tree, "ShaderNodeTexCoord").outputs["UV"]
    mapping = node(tree, "ShaderNodeMapping", {0: uv, "Scale": (1.4, 1.1, 1)})
    ring = texture(tree, mapping.outputs[0], extension="CLIP")["Alpha"]
    return node(tree, "ShaderNodeInvert", {"Color": ring}).outputs[0]


def mapped_twice(tree):
    vector = node(tree, "ShaderNodeTexCoord").outputs["Object"]
    for kind in ("POINT", "TEXTURE"):
        settings = {"Location": (0.3, 0.1, 0), "Rotation": (0, 0, 0.5 + len(kind))}
        settings["Scale"] = (0.6, 0.5, 1) if kind == "POINT" else (1.2, 1.5, 1)
        vector = node(tree, "ShaderNodeMapping", {0: vector} | settings, vector_type=kind).outputs[
            0
        ]
    return texture(tree, vector, extension="MIRROR")["Alpha"]


def through_a_group(tree):
    inner = bpy.data.node_groups.new("Ramp", "ShaderNodeTree")
    for side in ("INPUT", "OUTPUT"):
        inner.interface.new_socket("Value", in_out=side, socket_type="NodeSocketFloat")
    ramp = node(inner, "ShaderNodeValToRGB", {0: node(inner, "NodeGroupInput").outputs[0]})
    ramp.color_ramp.elements[1].position = 0.2
    node(inner, "NodeGroupOutput", {0: ramp.outputs[0]})
    muted = node(tree, "ShaderNodeMath", {0: alpha(tree), 1: 0}, operation="MULTIPLY", mute=True)
    reroute = node(tree, "NodeReroute", {0: muted.outputs[0]})
    return node(tree, "ShaderNodeGroup", {0: reroute.outputs[0]}, node_tree=inner).outputs[0]


def remapped_channel(tree):
    green = node(tree, "ShaderNodeSeparateColor", {0: texture(tree)["Color"]}).outputs["Green"]
    ranged = node(tree, "ShaderNodeMapRange", {0: green, "From Max": 0.3}).outputs[0]
    mixed = node(tree, "ShaderNodeMix", {0: ranged, 2: -0.2, 3: 1.2}).outputs[0]
    return node(tree, "ShaderNodeClamp", {0: mixed}).outputs[0]


def second_uv_map(tree):
    layer = bpy.data.objects["Card"].data.uv_layers.new(name='Other "one"')
    layer.data.foreach_set("uv", (1, 0, 1, 1.3, 0, 1.3, 0, 0))
    return texture(tree, node(tree, "ShaderNodeUVMap", uv_map='Other "one"').outputs[0])["Alpha"]


def pixel_art(tree):
    """Texels of 9 px, whose square corners a filter would round off."""
    image = node(tree, "ShaderNodeTexImage", image=subjects.ring_image(8), interpolation="Closest")
    return math(tree, "GREATER_THAN", image.outputs["Alpha"], 0.5)


CUT_OUTS = [colour, alpha_clip, inverted_and_clipped, mapped_twice, through_a_group]
CUT_OUTS += [remapped_channel, second_uv_map, pixel_art]


@pytest.mark.parametrize("build", [pytest.param(alpha, marks=pytest.mark.main_path), *CUT_OUTS])
def test_line_follows_an_image_cut_out_without_the_engine(scene, build):
    card = kit.card(size=(3.4, 3.4))
    subjects.cut_out(card, build)
    assert card not in needs_render.InexactObjects(visibility.VisibilityRules(scene)).inexact
    shape = truth.shape()
    truth.filled_group(card)
    for device in ("CPU", "GPU"):
        scene.outline_glow.device = device
        truth.assert_fills(shape)


def test_stencil_comes_close_for_generated_coordinates_and_cubic_filters():
    def build(tree):
        generated = node(tree, "ShaderNodeTexCoord").outputs["Generated"]
        return texture(tree, generated, interpolation="Cubic")["Alpha"]

    card = kit.card(size=(3.4, 3.4))
    subjects.cut_out(card, build)
    shape = truth.shape()
    truth.filled_group(card)
    truth.assert_fills(shape)


def test_each_slot_has_its_own_cut_out():
    card, solid = kit.card(size=(3, 3)), kit.card((2, 0, 0), (0.5, 2))
    subjects.cut_out(card, alpha)
    kit.select(solid, card)
    bpy.ops.object.join()
    shape = truth.shape()
    truth.filled_group(solid)
    truth.assert_fills(shape)


def test_a_cut_out_hides_only_where_it_is(scene, device):
    card = kit.card((0, 0, 1), (3, 3))
    subjects.cut_out(card, alpha)
    ring = truth.shape()
    truth.filled_group(kit.card(size=(20, 20)), occlusion="HIDDEN", hidden_color=(1, 0, 0, 1))
    truth.assert_fills(ring)


def shader(kind, **inputs):
    return lambda obj: subjects.shade(obj, lambda tree: node(tree, kind, inputs).outputs[0])


def fog(obj):
    tree = obj.data.materials[0].node_tree
    tree.nodes.remove(tree.nodes["Emission"])
    scatter = node(tree, "ShaderNodeVolumeScatter", {"Density": 0.05})
    tree.links.new(scatter.outputs[0], tree.nodes["Material Output"].inputs["Volume"])


def switch(name, value=True):
    return lambda obj: setattr(obj, name, value)


def layer_switch(name):
    def apply(obj):
        collection = subjects.hidden(obj)
        bpy.context.scene.collection.children.link(collection)
        setattr(bpy.context.view_layer.layer_collection.children[collection.name], name, True)

    return apply


def unseen_by_camera_rays(obj):
    def build(tree):
        return node(tree, "ShaderNodeLightPath").outputs["Is Shadow Ray"]

    subjects.cut_out(obj, build)


# name: (change, whether it has a line when ticked, whether it hides what is behind)
LOOKS = {
    "glass": (shader("ShaderNodeBsdfGlass", Roughness=0, IOR=1.1), True, False),
    "transmission": (lambda o: subjects.principled(o, Transmission_Weight=1, IOR=1.1), True, False),
    "faint": (lambda obj: subjects.principled(obj, Alpha=0.2), True, False),
    "nearly opaque": (lambda obj: subjects.principled(obj, Alpha=0.9), True, True),
    "clear": (shader("ShaderNodeBsdfTransparent"), False, False),
    "light path": (unseen_by_camera_rays, False, False),
    "fog": (fog, True, False),
    "holdout shader": (shader("ShaderNodeHoldout"), False, True),
    "holdout": (switch("is_holdout"), False, True),
    "holdout collection": (layer_switch("holdout"), False, True),
    "shadow catcher": (switch("is_shadow_catcher"), False, True),
    "indirect only": (layer_switch("indirect_only"), False, False),
    "invisible to the camera": (switch("visible_camera", False), False, False),
}


def is_green(picture):
    return picture[55:65, 75:85, 1].mean() > 0.4


@pytest.mark.parametrize("name", LOOKS)
def test_what_cycles_sees_decides(name):
    change, shows, hides = LOOKS[name]
    behind, front = kit.disc(radius=0.4, color=(0, 1, 0)), kit.box((0, 0, 2), (2, 2, 0.2))
    change(front)
    assert is_green(kit.render()) != hides
    group = truth.filled_group(behind, mask="AUTO")
    assert truth.painted()[CENTRE] != hides
    group.collection.objects.unlink(behind)
    group.collection.objects.link(front)
    assert truth.painted()[CENTRE] == shows


@pytest.mark.parametrize("engine", ["CYCLES", "BLENDER_WORKBENCH"])
@pytest.mark.parametrize("facing", ["toward", "away", "mirrored"])
def test_backface_culling_is_up_to_the_engine(scene, engine, facing):
    scene.render.engine, scene.display.render_aa = engine, "OFF"
    card = kit.card()
    card.data.materials[0].use_backface_culling = scene.display.shading.show_backface_culling = True
    card.rotation_euler.x = np.pi * (facing == "away")
    card.scale.x = -1 if facing == "mirrored" else 1
    is_seen = truth.coarse(truth.shape())[CENTRE] > 0.5
    assert is_seen == (engine == "CYCLES" or facing != "away")
    truth.filled_group(card)
    assert truth.painted()[CENTRE] == is_seen


def test_shader_that_clears_back_faces(scene):
    def front_only(tree):
        return math(tree, "SUBTRACT", 1, node(tree, "ShaderNodeNewGeometry").outputs["Backfacing"])

    cards = [kit.card((x, 0, 0), (1, 1)) for x in (-1, 1)]
    cards[0].rotation_euler.x = np.pi
    for card in cards:
        subjects.cut_out(card, front_only)
    shape = truth.shape()
    truth.filled_group(*cards)
    truth.assert_fills(shape)


def test_eevee_culls_by_material_and_sees_through_traced_glass_only(scene):
    scene.render.engine = compat.EEVEE
    material = subjects.principled(kit.box(), Transmission_Weight=1)
    material.use_backface_culling = True
    seen = visibility.VisibilityRules(scene).of_material(material)
    assert (seen.shows, seen.occludes, seen.backface_culling) == (True, True, True)
    scene.eevee.use_raytracing = material.use_raytrace_refraction = True
    assert not visibility.VisibilityRules(scene).of_material(material).occludes


def test_keyframed_alpha_counts_on_its_own_frame(scene):
    material = subjects.principled(kit.box((0, 0, 2), (2, 2, 0.2)))
    socket = (
        material.node_tree.nodes["Material Output"].inputs[0].links[0].from_node.inputs["Alpha"]
    )
    for frame, value in ((1, 1), (2, 0)):
        socket.default_value = value
        socket.keyframe_insert("default_value", frame=frame)
    truth.filled_group(kit.disc(radius=0.4))
    for frame in (1, 2):
        scene.frame_current = frame
        assert truth.painted()[CENTRE] == (frame == 2)


def test_material_override_replaces_glass():
    shader("ShaderNodeBsdfGlass")(kit.box((0, 0, 2), (2, 2, 0.2)))
    bpy.context.view_layer.material_override = kit.emission((0, 0, 1))
    truth.filled_group(kit.disc(radius=0.4))
    assert not truth.painted().any()


def test_engine_is_needed_for_procedural_alpha_and_true_displacement(scene):
    def needed(obj):
        return obj in needs_render.InexactObjects(visibility.VisibilityRules(scene)).inexact

    noisy, bumpy = kit.card(), kit.card()
    subjects.cut_out(noisy, lambda tree: node(tree, "ShaderNodeTexNoise").outputs[0])
    assert needed(noisy)
    tree = bumpy.data.materials[0].node_tree
    bumps = node(tree, "ShaderNodeDisplacement").outputs[0]
    tree.links.new(bumps, tree.nodes["Material Output"].inputs["Displacement"])
    assert not needed(bumpy)
    bumpy.data.materials[0].displacement_method = "BOTH"
    assert needed(bumpy)
