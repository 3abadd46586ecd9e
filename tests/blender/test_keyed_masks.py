"""A frame's masks are the same whichever frame the file stands on when the render starts."""

import bpy
import pytest

from outline_glow.render.masks.sets import find_mask_sets

from . import kit, stage, subjects, truth
from .subjects import node
from .test_rendered_masks import displaced, from_above, from_centre, hoop  # noqa: F401


def key(struct, name, *values):
    for frame, value in enumerate(values, 1):
        setattr(struct, name, value)
        struct.keyframe_insert(name, frame=frame)


def on_frame(frame, measure):
    bpy.context.scene.frame_set(frame)
    return measure()


def lines(folder, standing_on):
    bpy.context.scene.frame_set(standing_on)
    return [picture[..., 0] for picture in stage.render_frames(folder, 1, 2)]


def casts_from_each_frame(scene):
    def casts():
        return [cast.objects for cast in find_mask_sets(scene, bpy.context.view_layer)]

    return [on_frame(frame, casts) for frame in (1, 2)]


def keyed_socket(tree):
    output = node(tree, "ShaderNodeValue").outputs[0]
    key(output, "default_value", 0, 1)
    return output


def driven_socket(tree):
    total = node(tree, "ShaderNodeMath", {1: 0})
    total.inputs[0].driver_add("default_value").driver.expression = "frame - 1"
    return total.outputs[0]


def keyed_in_a_group(tree):
    inner = bpy.data.node_groups.new("Fader", "ShaderNodeTree")
    inner.interface.new_socket("Share", in_out="OUTPUT", socket_type="NodeSocketFloat")
    node(inner, "NodeGroupOutput", {0: keyed_socket(inner)})
    return node(tree, "ShaderNodeGroup", node_tree=inner).outputs[0]


def keyed_ramp(tree):
    ramp = node(tree, "ShaderNodeValToRGB", {0: 0})
    key(ramp.color_ramp.elements[0], "color", (0, 0, 0, 1), (1, 1, 1, 1))
    return ramp.outputs[0]


def keyed_clamp(tree):
    negative = node(tree, "ShaderNodeMath", {0: 0, 1: -1})
    key(negative, "use_clamp", True, False)
    return node(
        tree, "ShaderNodeMath", {0: 0, 1: negative.outputs[0]}, operation="SUBTRACT"
    ).outputs[0]


def dissolving(share):
    """A whole card where `share(tree)` is 0, and a disc where it is 1."""

    def alpha(tree):
        inputs = {0: from_centre(tree), 1: 0.4}
        return node(tree, "ShaderNodeMath", inputs, operation="LESS_THAN").outputs[0]

    def faded_in(tree):
        clear, solid = node(tree, "ShaderNodeBsdfTransparent"), tree.nodes["Emission"].outputs[0]
        cut = node(tree, "ShaderNodeMixShader", {0: alpha(tree), 1: clear.outputs[0], 2: solid})
        inputs = {0: share(tree), 1: solid, 2: cut.outputs[0]}
        return node(tree, "ShaderNodeMixShader", inputs).outputs[0]

    card = kit.card(size=(3, 3))
    subjects.shade(card, faded_in)
    return card


def test_a_dissolve_that_has_not_begun(tmp_path):
    truth.group(dissolving(keyed_socket))
    shapes = [on_frame(frame, truth.shape) for frame in (1, 2)]
    assert shapes[1].sum() < 0.6 * shapes[0].sum()
    for drawn, shape in zip(lines(tmp_path, 1), shapes, strict=True):
        truth.assert_line(drawn, truth.ring(shape))


@pytest.mark.parametrize("share", [driven_socket, keyed_in_a_group, keyed_ramp, keyed_clamp])
def test_whatever_animates_a_dissolve(scene, share):
    card = dissolving(share)
    truth.group(card)
    assert casts_from_each_frame(scene) == [[[card]], [[card]]]


@pytest.mark.parametrize("with_image", [False, True])
def test_a_plain_fade_keeps_to_triangles(scene, with_image):
    def alpha(tree):
        image = node(tree, "ShaderNodeTexImage", image=subjects.ring_image()).outputs["Alpha"]
        inputs = {0: keyed_socket(tree), 1: image if with_image else 1}
        return node(tree, "ShaderNodeMath", inputs, operation="MULTIPLY").outputs[0]

    card = kit.card()
    subjects.cut_out(card, alpha)
    truth.group(card)
    assert casts_from_each_frame(scene) == [[], []]


@pytest.mark.parametrize("standing_on", [1, 2])
@pytest.mark.parametrize(
    ("switch", "shown"),
    [("visible_camera", True), ("is_holdout", False), ("is_shadow_catcher", False)],
)
def test_a_cut_out_that_appears(tmp_path, switch, shown, standing_on):
    card = hoop()
    truth.group(card)
    expected = truth.ring(truth.shape())
    key(card, switch, not shown, shown)
    before, after = lines(tmp_path, standing_on)
    assert not before.any()
    truth.assert_line(after, expected)


@pytest.mark.parametrize("standing_on", [1, 2])
def test_an_occluder_hides_the_line_once_it_has_faded_in(tmp_path, standing_on):
    def fading(tree):
        output = node(tree, "ShaderNodeValue").outputs[0]
        key(output, "default_value", 0.1, 1)
        return output

    subject, hider = kit.disc((1.6, 0.5, -7), 1.8), displaced(2)
    hider.location.x = -1.2
    truth.group(subject)
    shapes = truth.shape(subject), truth.shape(hider)
    subjects.cut_out(hider, fading)
    faint, solid = lines(tmp_path, standing_on)
    truth.assert_line(faint, truth.ring(shapes[0]))
    truth.assert_line(solid, truth.occluded_line("DEPTH", *shapes), crossings=True)


@pytest.mark.parametrize("standing_on", [1, 2])
def test_a_keyed_mask_setting_holds_on_each_frame(tmp_path, standing_on):
    whole, card = kit.card(size=(3, 3)), hoop()
    key(truth.group(card).style, "mask", "GEOMETRY", "AUTO")
    shapes = truth.shape(whole), truth.shape(card)
    whole.hide_render = True
    for drawn, shape in zip(lines(tmp_path, standing_on), shapes, strict=True):
        truth.assert_line(drawn, truth.ring(shape))
