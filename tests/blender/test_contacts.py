"""Parts that touch others, and surfaces that fade, in real renders and in the viewport."""

import bpy
import numpy as np
import pytest

from outline_glow.host import compat

from .. import fit
from . import kit, offscreen, subjects, truth

GREEN = (0, 1, 0)


@pytest.fixture(autouse=True)
def small_frame(scene):
    kit.assign(scene.render, resolution_x=160, resolution_y=120)
    scene.cycles.samples = scene.eevee.taa_render_samples = 1
    kit.camera((4, -4.5, 3))


def in_a_block():
    """A bolt near its edge and a flush tile in its side; and stand-ins for what shows of them."""
    kit.box(color=GREEN)
    ticked = kit.box((0.6, 0.6, 0.8), (0.5, 0.5, 1)), kit.box((0, -0.75, -0.2), (0.9, 0.5, 0.9))
    showing = kit.box((0.6, 0.6, 1.15), (0.5, 0.5, 0.3)), kit.box((0, -1, -0.2), (0.9, 0.001, 0.9))
    expected = fit.ring(truth.shape(*showing))
    bpy.data.batch_remove(showing)
    return ticked, expected


@pytest.mark.main_path
@pytest.mark.parametrize("mask", ["GEOMETRY", "RENDERED"])
def test_parts_in_a_block_get_closed_lines(device, mask):
    ticked, expected = in_a_block()
    truth.group(*ticked, mask=mask)
    fit.assert_line(truth.line(), expected, within=0.3)


@pytest.mark.parametrize("engine", [compat.EEVEE, "BLENDER_WORKBENCH"])
def test_so_they_do_in_the_other_engines(scene, engine):
    ticked, expected = in_a_block()
    truth.group(*ticked)
    scene.render.engine = engine
    drawn = truth.line() if engine == compat.EEVEE else truth.redness()  # Workbench shows grey
    fit.assert_line(drawn, expected, within=0.3)


def test_so_they_do_in_the_viewport(gpu_context):
    kit.card(size=(40, 40), color=GREEN)
    tile = kit.box((0, 0, -5), (10, 10, 10))
    style = truth.group(tile).style
    with offscreen.viewport():
        offscreen.look(1.0)
        drawn = offscreen.redraw()
        tile.location.z, tile.scale.z, style.occlusion = 0, 1e-4, "XRAY"
        assert drawn[..., 3].sum() > 500
        assert np.abs(drawn - offscreen.redraw()).max() < 0.3


def keyed_alpha(obj, *alphas):
    material = subjects.principled(obj, Base_Color=(0, 0, 0, 1), Specular_IOR_Level=0)
    output = material.node_tree.nodes["Material Output"]
    socket = output.inputs["Surface"].links[0].from_node.inputs["Alpha"]
    for frame, socket.default_value in enumerate(alphas, start=1):
        socket.keyframe_insert("default_value", frame=frame)


def strengths(scene, count):
    """Of the line on each of the first frames."""
    found = []
    for scene.frame_current in range(1, count + 1):
        found.append(truth.line().max())
    return found


@pytest.mark.main_path
def test_a_line_fades_in_as_its_housing_fades_out(scene, device):
    truth.group(kit.box(size=(1, 1, 1)))
    keyed_alpha(kit.box(), 1, 0.7, 0.3, 0)
    assert strengths(scene, 4) == pytest.approx([0, 0.3, 0.7, 1], abs=0.03)


@pytest.mark.parametrize("mask", ["AUTO", "RENDERED"])
def test_a_line_fades_with_the_last_tenth_of_its_object(scene, mask):
    part, scene.cycles.samples = kit.card(), 32
    truth.group(part, mask=mask)
    keyed_alpha(part, 0.5, 0.1, 0.055, 0)
    assert strengths(scene, 4) == pytest.approx([1, 1, 0.5, 0], abs=0.1)


def test_a_housing_fades_in_the_viewport_too(scene, gpu_context):
    truth.group(kit.box(size=(8, 8, 8)))
    keyed_alpha(kit.box(size=(16, 16, 16)), 1, 0.3, 0)
    with offscreen.viewport():
        found = [offscreen.redraw()[..., 3].max() for _ in map(scene.frame_set, (1, 2, 3))]
    assert found == pytest.approx([0, 0.7, 1], abs=0.02)
