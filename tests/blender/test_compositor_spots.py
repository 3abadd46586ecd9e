"""The outline belongs to the picture: what moves or covers the one does so to the other.

The truth is the same nodes run on a render that already has its outline.
"""

import bpy
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from . import kit, stage
from .stage import assert_ring, flip, ringed_disc
from .subjects import node

HALF_BLUE = (0, 0, 0.5, 1)
MIRRORED = (stage.SIZE[0] - stage.CENTRE[0], stage.CENTRE[1])


def image(tree, pixels):
    made = bpy.data.images.new("Picture", *pixels.shape[1::-1], alpha=True, float_buffer=True)
    made.pixels.foreach_set(pixels.astype(np.float32).ravel())
    return node(tree, "CompositorNodeImage", image=made).outputs[0]


def through(kind, **inputs):
    return lambda tree, picture: node(tree, f"CompositorNode{kind}", {0: picture} | inputs).outputs[
        0
    ]


def mix(tree, blend, factor, first, second):
    if bpy.app.version < (4, 5):
        inputs = {0: factor, 1: first, 2: second}
        return node(tree, "CompositorNodeMixRGB", inputs, blend_type=blend).outputs[0]
    inputs = {0: factor, 6: first, 7: second}
    return node(tree, "ShaderNodeMix", inputs, data_type="RGBA", blend_type=blend).outputs[2]


def letterbox(tree, picture):
    bars = np.zeros((*stage.SIZE[::-1], 4))
    bars[:14, :, 3] = bars[-14:, :, 3] = 1
    return stage.over(tree, picture, image(tree, bars))


def vignette(tree, picture):
    return mix(tree, "MULTIPLY", 1, picture, node(tree, "CompositorNodeEllipseMask").outputs[0])


def keyed_fade(tree, picture):
    darker = stage.darken(tree, picture)
    darker.node.inputs["Exposure"].keyframe_insert("default_value")
    return darker


def shifted_red(tree, picture):
    channels = list(node(tree, "CompositorNodeSeparateColor", {0: picture}).outputs)
    channels[0] = through("Translate", X=4)(tree, channels[0])
    return node(tree, "CompositorNodeCombineColor", dict(enumerate(channels))).outputs[0]


def new_group(build):
    """Its picture is its second output."""
    group = bpy.data.node_groups.new("Look", "CompositorNodeTree")
    group.interface.new_socket("Image", in_out="INPUT", socket_type="NodeSocketColor")
    group.interface.new_socket("Matte", in_out="OUTPUT", socket_type="NodeSocketFloat")
    group.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    matte = node(group, "CompositorNodeEllipseMask").outputs[0]
    node(
        group,
        "NodeGroupOutput",
        {0: matte, 1: build(group, node(group, "NodeGroupInput").outputs[0])},
    )
    return group


def use_group(tree, picture, group):
    return node(tree, "CompositorNodeGroup", {0: picture}, node_tree=group).outputs[1]


def grouped(build):
    return lambda tree, picture: use_group(tree, picture, new_group(build))


AFTERWARDS = {
    "Lens Distortion": through("Lensdist", Distortion=0.3),
    "Transform": through("Transform", X=7, Angle=0.3),
    "Scale": through("Scale", X=1.5),
    "Rotate": lambda tree, picture: node(tree, "CompositorNodeRotate", {0: picture, 1: 1}).outputs[
        0
    ],
    "Flip": flip,
    "unknown": through("Kuwahara"),
    "fade to black": lambda tree, picture: mix(tree, "MIX", 0.7, picture, (0, 0, 0, 1)),
    "fade by multiplying": lambda tree, picture: mix(tree, "MULTIPLY", 1, picture, (0.2,) * 4),
    "keyed exposure": keyed_fade,
    "letterbox": letterbox,
    "vignette": vignette,
    "one channel moved": shifted_red,
    "an echo": lambda tree, picture: mix(tree, "ADD", 0.5, picture, flip(tree, picture)),
    "in nested groups": grouped(grouped(flip)),
}


def composite(build):
    tree, layers, output = stage.new_compositor()
    tree.links.new(build(tree, layers.outputs[0]), output)
    return tree


def assert_graded_before_and_follows(build):
    graded = lambda tree, picture: build(tree, stage.darken(tree, picture))  # noqa: E731
    composite(stage.darken)
    outlined = kit.render()
    kit.new_file(stage.SIZE)
    ringed_disc()
    composite(graded)
    before, picture = stage.snapshot(), kit.render()
    assert stage.snapshot() == before
    kit.new_file(stage.SIZE)
    kit.pixel_camera()
    composite(lambda tree, _: build(tree, image(tree, outlined)))
    # Blender 4.2's Rotate leaves NaN here and there.
    np.testing.assert_allclose(*map(np.nan_to_num, (picture, kit.render())), atol=0.004)


@pytest.mark.parametrize("name", AFTERWARDS)
def test_what_moves_or_covers_the_picture_comes_after_the_outline(name):
    ringed_disc()
    assert_graded_before_and_follows(AFTERWARDS[name])


@settings(max_examples=5, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(st.sampled_from(list(AFTERWARDS)), st.booleans()), min_size=2, max_size=4)
)
def test_any_chain_of_them(steps):
    def build(tree, picture):
        for name, is_grouped in steps:
            picture = (grouped(AFTERWARDS[name]) if is_grouped else AFTERWARDS[name])(tree, picture)
        return picture

    kit.new_file(stage.SIZE)
    ringed_disc()
    assert_graded_before_and_follows(build)


@pytest.mark.main_path
def test_it_goes_in_between_a_grade_and_a_flip_inside_a_group():
    ringed_disc()
    composite(grouped(lambda tree, picture: flip(tree, stage.darken(tree, picture))))
    before = stage.snapshot()
    assert_ring(kit.render(), MIRRORED, inside=HALF_BLUE)
    assert stage.snapshot() == before


def test_a_grade_in_a_groups_second_output():
    ringed_disc()
    composite(grouped(stage.darken))
    assert_ring(kit.render(), inside=HALF_BLUE)


def test_a_group_that_is_used_twice_gets_the_outline_once():
    ringed_disc(color=(1, 0, 0, 0.5))
    group = new_group(flip)
    composite(lambda tree, picture: use_group(tree, use_group(tree, picture, group), group))
    assert_ring(kit.render(), color=(0.5, 0, 0, 1))


def test_a_tint_and_fog_are_grades(scene):
    ringed_disc()
    scene.view_layers[0].use_pass_mist = True
    scene.world.mist_settings.start, scene.world.mist_settings.depth = 600, 1
    tree, layers, output = stage.new_compositor()
    tinted = mix(tree, "MULTIPLY", 1, layers.outputs[0], (0.2, 1, 0.5, 1))
    tree.links.new(mix(tree, "MIX", layers.outputs["Mist"], tinted, (0, 0, 0, 1)), output)
    assert_ring(kit.render(), inside=HALF_BLUE)


def test_passes_are_recombined_first_even_if_one_is_blurred(scene):
    ringed_disc()
    kit.assign(scene.view_layers[0], use_pass_diffuse_direct=True, use_pass_diffuse_color=True)
    scene.view_layers[0].use_pass_emit = True
    tree, layers, output = stage.new_compositor()
    light, color, emission = (
        each for each in layers.outputs[2:] if each.enabled and each.type == "RGBA"
    )
    diffuse = mix(tree, "MULTIPLY", 1, through("Blur")(tree, light), color)
    tree.links.new(flip(tree, mix(tree, "ADD", 1, diffuse, emission)), output)
    picture = kit.render()
    picture[..., 3] = 1  # Passes have none.
    assert_ring(picture, MIRRORED)


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="trees belong to one scene")
@pytest.mark.main_path
def test_a_linked_tree_that_moves_the_picture(tmp_path):
    ringed_disc()
    composite(lambda tree, picture: flip(tree, stage.darken(tree, picture)))
    stage.save(tmp_path / "library.blend")
    local = kit.new_file(stage.SIZE)
    kit.pixel_camera()
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.node_groups = ["Theirs"]
    stage.use_tree(local, linked.node_groups[0])
    before = stage.snapshot()
    assert_ring(kit.render(), MIRRORED, inside=HALF_BLUE)
    assert stage.snapshot() == before


def test_the_outline_glow_node_works_inside_a_group():
    ringed_disc()

    def by_hand(tree, picture):
        return stage.darken(
            tree, node(tree, "CompositorNodeGroup", {0: picture}, node_tree=ours).outputs[0]
        )

    tree = composite(lambda _, picture: picture)
    bpy.ops.outline_glow.node_add()
    ours = tree.nodes.active.node_tree
    layers, output = tree.links[0].from_socket, tree.links[0].to_socket
    tree.links.new(grouped(by_hand)(tree, layers), output)
    assert_ring(kit.render(), color=(0.5, 0, 0, 1), inside=HALF_BLUE)


def test_a_chain_of_400_nodes():
    def chain(tree, picture):
        for _ in range(400):
            picture = stage.darken(tree, picture, 1 / 400)
        return picture

    ringed_disc()
    composite(chain)
    assert_ring(kit.render(), inside=HALF_BLUE)


@pytest.mark.parametrize("view", ["Standard", "AgX"])
@pytest.mark.parametrize("name", ["Transform", "fade to black", "in nested groups"])
def test_with_opacity_0_the_picture_is_the_plain_one(scene, name, view):
    scene.view_settings.view_transform, scene.render.film_transparent = view, True
    ringed_disc(opacity=0)
    composite(AFTERWARDS[name])
    picture = kit.render()
    scene.outline_glow.use_in_render = False
    np.testing.assert_array_equal(picture, kit.render())
