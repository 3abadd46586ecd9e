"""The user's compositor: untouched, obeyed, and open to wiring the outline by hand."""

import bpy
import numpy as np
import pytest

from . import kit, stage
from .stage import RED, assert_ring, ringed_disc

HALF_BLUE = (0, 0, 0.5, 1)


def graded():
    tree, layers, output = stage.new_compositor()
    tree.links.new(stage.darken(tree, layers.outputs[0]), output)
    return tree, layers, output


def add_outline_node(tree, picture):
    bpy.ops.outline_glow.node_add()
    node = tree.nodes.active
    tree.links.new(picture, node.inputs["Image"])
    return node


@pytest.mark.main_path
def test_the_outline_goes_on_after_the_grade_and_follows_a_rewired_output():
    ringed_disc()
    tree, layers, output = graded()
    before = stage.snapshot()
    assert_ring(kit.render(), inside=HALF_BLUE)
    assert stage.snapshot() == before
    tree.links.new(stage.darken(tree, layers.outputs[0], stops=2), output)
    assert_ring(kit.render(), inside=(0, 0, 0.25, 1))


def switch_nodes_off(scene):
    if bpy.app.version < (5, 0):
        scene.use_nodes = False
    elif bpy.app.version < (5, 3):
        scene.compositing_node_group.use_fake_user = True
        scene.compositing_node_group = None
    else:
        scene.compositor_effects[0].enable_for_render = False


@pytest.mark.main_path
@pytest.mark.parametrize("switch", ["compositing", "nodes"])
def test_a_switched_off_tree_does_not_run(scene, switch, tmp_path):
    ringed_disc()
    tree, layers, _ = graded()
    stage.file_output(tree, layers.outputs[0], tmp_path)
    if switch == "nodes":
        switch_nodes_off(scene)
    else:
        scene.render.use_compositing = False
    before = stage.snapshot()
    assert_ring(kit.render())
    assert stage.snapshot() == before
    assert list(tmp_path.iterdir()) == []


def test_a_tree_with_only_a_file_output(tmp_path):
    ringed_disc()
    tree, layers, output = stage.new_compositor()
    tree.nodes.remove(output.node)
    stage.file_output(tree, layers.outputs[0], tmp_path)
    before = stage.snapshot()
    assert_ring(kit.render())
    assert stage.snapshot() == before
    stage.assert_plain(kit.read_image(*tmp_path.iterdir()))


def test_muted_nodes_and_reroutes_are_followed(scene):
    ringed_disc()
    tree, layers, output = stage.new_compositor()
    reroute = tree.nodes.new("NodeReroute")
    tree.links.new(layers.outputs[0], reroute.inputs[0])
    darker = stage.darken(tree, reroute.outputs[0])
    tree.links.new(darker, output)
    darker.node.mute = True
    assert_ring(kit.render())


@pytest.mark.skipif(bpy.app.version >= (4, 5), reason="the socket was removed")
@pytest.mark.main_path
def test_an_alpha_given_at_the_output_does_not_cut_the_outline_away(scene):
    scene.render.film_transparent = True
    ringed_disc()
    tree, layers, output = stage.new_compositor()
    tree.links.new(layers.outputs["Alpha"], output.node.inputs["Alpha"])
    before = stage.snapshot()
    assert_ring(kit.render(), outside=(0, 0, 0, 0))
    assert stage.snapshot() == before


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="trees belong to one scene")
@pytest.mark.main_path
def test_a_tree_shared_by_two_scenes(scene):
    ringed_disc()
    tree, layers, _ = graded()
    other = scene.copy()
    other.view_layers[0].update()
    other.view_layers[0].outline_glow.groups[0].style.color = stage.GREEN
    assert tree.users == 2
    for shown, color in ((scene, RED), (other, stage.GREEN)):
        if bpy.app.version >= (5, 3):  # An effect's input is the picture of its own scene.
            given = tree.nodes.new("NodeGroupInput")
            tree.links.new(given.outputs[0], tree.nodes["Exposure"].inputs[0])
        else:
            layers.scene = shown
        before = stage.snapshot()
        assert_ring(kit.render(scene=shown.name), color=color, inside=HALF_BLUE)
        assert stage.snapshot() == before


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="trees belong to one scene")
def test_a_linked_tree(scene, tmp_path):
    ringed_disc()
    graded()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    local = kit.new_file(stage.SIZE)
    kit.pixel_camera()
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.node_groups = ["Theirs"]
    stage.use_tree(local, linked.node_groups[0])
    before = stage.snapshot()
    assert_ring(kit.render(), inside=HALF_BLUE)
    assert stage.snapshot() == before


def test_the_gpu_compositor(scene, device):
    ringed_disc()
    graded()
    scene.render.compositor_device = "GPU"
    assert_ring(kit.render(), inside=HALF_BLUE)


@pytest.mark.main_path
@pytest.mark.parametrize("single_layer", [False, True])
def test_wired_by_hand_it_goes_before_the_grade_and_into_files(scene, single_layer, tmp_path):
    scene.render.use_single_layer = single_layer
    ringed_disc()
    tree, layers, output = stage.new_compositor()
    node = add_outline_node(tree, layers.outputs[0])
    tree.links.new(stage.darken(tree, node.outputs["Image"]), output)
    for name in ("Overlay", "Mask"):
        stage.file_output(tree, node.outputs[name], tmp_path / name)
    before = stage.snapshot()
    assert_ring(kit.render(), color=(0.5, 0, 0, 1), inside=HALF_BLUE)
    assert stage.snapshot() == before
    assert all(socket.hide for socket in node.inputs[1:])
    overlay, mask = (kit.read_image(*(tmp_path / name).iterdir()) for name in ("Overlay", "Mask"))
    assert_ring(overlay, inside=(0, 0, 0, 0), outside=(0, 0, 0, 0))
    assert mask[..., 0].sum() == pytest.approx(np.pi * stage.RADIUS**2, rel=0.01)


def test_the_overlay_laid_on_by_hand_is_not_drawn_twice():
    ringed_disc(color=(1, 0, 0, 0.5))
    tree, layers, output = stage.new_compositor()
    node = add_outline_node(tree, layers.outputs[0])
    tree.links.new(stage.over(tree, layers.outputs[0], node.outputs["Overlay"]), output)
    assert_ring(kit.render(), color=(0.5, 0, 0, 1))


def test_sockets_that_only_feed_a_file_leave_the_picture_its_outline(tmp_path):
    ringed_disc()
    tree, layers, _ = stage.new_compositor()
    stage.file_output(tree, add_outline_node(tree, layers.outputs[0]).outputs["Overlay"], tmp_path)
    assert_ring(kit.render())


def test_the_node_passes_the_picture_through_with_the_addon_off():
    ringed_disc()
    tree, layers, output = stage.new_compositor()
    tree.links.new(add_outline_node(tree, layers.outputs[0]).outputs["Image"], output)
    kit.addon.disable()
    stage.assert_plain(kit.render())
