"""The line follows the render, whatever mode an object is in and whatever the layer includes."""

import bpy
import pytest

from . import kit, subjects, truth
from .subjects import node


@pytest.fixture(autouse=True)
def camera(scene):
    scene.outline_glow.device = "CPU"
    kit.top_camera()


def enter(mode, *objects):
    kit.select(*objects)
    bpy.ops.object.mode_set(mode=mode)


def modified(kind):
    def make():
        box = kit.box()
        box.modifiers.new(kind, kind)
        return box

    return make


def multires():
    box = modified("MULTIRES")()
    kit.select(box)
    bpy.ops.object.multires_subdivide(modifier="MULTIRES")
    return box


def cut_out():
    card = kit.card(size=(3.4, 3.4))
    image = subjects.ring_image()
    subjects.cut_out(card, lambda tree: node(tree, "ShaderNodeTexImage", image=image).outputs[1])
    return card


def procedural():
    def spot(tree):
        place = node(tree, "ShaderNodeNewGeometry").outputs["Position"]
        length = node(tree, "ShaderNodeVectorMath", {0: place}, operation="LENGTH").outputs[1]
        return node(tree, "ShaderNodeMath", {0: length, 1: 1}, operation="LESS_THAN").outputs[0]

    card = kit.card(size=(3, 3))
    subjects.cut_out(card, spot)
    return card


def instance_of_itself():
    def build(tree, geometry):
        return node(tree, "GeometryNodeGeometryToInstance", {0: geometry}).outputs[0]

    return subjects.geometry_nodes(kit.box(), build)


MESHES = {"plain": kit.box, "cut out": cut_out, "procedural": procedural, "multires": multires}
MESHES |= {kind: modified(kind) for kind in ("SUBSURF", "SIMPLE_DEFORM", "ARRAY")}
MESHES |= {"own instance": instance_of_itself, "scatter": subjects.scatter}
OTHERS = [subjects.text, subjects.bevelled_curve, subjects.surface, subjects.hair_curves]
OTHERS += [subjects.metaballs, subjects.particle_hair]
CASES = [(name, "EDIT") for name in MESHES] + [(make.__name__, "EDIT") for make in OTHERS]
CASES += [("plain", "SCULPT"), ("multires", "SCULPT"), ("SUBSURF", "WEIGHT_PAINT")]
CASES += [("hair_curves", "SCULPT_CURVES"), ("particle_hair", "PARTICLE_EDIT")]


@pytest.mark.parametrize(("name", "mode"), CASES)
def test_a_ticked_object_in_another_mode(name, mode):
    obj = (MESHES.get(name) or getattr(subjects, name))()
    if name == "particle_hair":
        obj.show_instancer_for_render = True
    truth.filled_group(obj, mask="AUTO")
    enter(mode, obj)
    truth.assert_fills(truth.shape())


@pytest.mark.main_path
@pytest.mark.parametrize("is_saved", [False, True])
def test_an_edit_shows_in_all_that_share_the_mesh(tmp_path, is_saved):
    box = kit.box((-1.5, 0, 0), (0.8, 0.8, 0.8))
    twin = kit.link("Twin", box.data, (1.5, 0, 0))
    twin.modifiers.new("Smooth", "SUBSURF")
    truth.filled_group(box, twin, subjects.scatter(box, size=1.5))
    enter("EDIT", box)
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.transform.resize(value=(0.5, 1.2, 1))
    if is_saved:
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "edited.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "edited.blend"))
    truth.assert_fills(truth.shape())


@pytest.mark.parametrize("name", ["plain", "SUBSURF", "own instance"])
def test_an_object_in_edit_mode_hides_the_line(name):
    disc, wall = kit.disc((0.9, 0, -2)), MESHES[name]()
    truth.group(disc, occlusion="VISIBLE")
    expected = truth.occluded_line("VISIBLE", truth.shape(disc), truth.shape(wall))
    enter("EDIT", wall)
    truth.assert_line(truth.line(), expected, within=0.3, crossings=True)


@pytest.mark.parametrize("switch", ["use_solid", "use_strand", "use_grease_pencil"])
@pytest.mark.parametrize("engine", ["CYCLES", "BLENDER_WORKBENCH"])
def test_only_what_the_view_layer_includes(scene, engine, switch):
    if not hasattr(bpy.context.view_layer, switch):
        pytest.skip("this Blender has no such switch")
    scene.render.engine, scene.render.hair_type = engine, "STRIP"
    scene.display.render_aa = "OFF"
    makers = kit.card, subjects.hair_curves, subjects.point_cloud, subjects.grease_pencil
    objects = [make() for make in makers]
    for obj, x in zip(objects, (-1.8, -0.6, 0.6, 1.8), strict=True):
        obj.location.x, obj.scale = x, (0.25,) * 3
    setattr(bpy.context.view_layer, switch, False)
    is_drawn = truth.coarse(truth.shape()).reshape(120, 4, 40).any(axis=(0, 2))
    truth.filled_group(*objects)
    is_outlined = truth.painted().reshape(120, 4, 40)[..., 10:30].any(axis=(0, 2))
    assert is_outlined.tolist() == is_drawn.tolist()
    assert is_drawn.all() == (engine != "CYCLES" and switch != "use_grease_pencil")


def test_what_is_left_out_hides_nothing():
    hair = subjects.hair_curves()
    truth.filled_group(hair)
    kit.card((0, 0, 2), (9, 9))
    bpy.context.view_layer.use_solid = False
    truth.assert_fills(truth.shape())
