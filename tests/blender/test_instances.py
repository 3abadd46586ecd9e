"""Instances that are read in bulk are those that Blender lists one by one."""

import random
from collections import Counter

import bpy
import numpy as np
import pytest

from outline_glow.host import attributes
from outline_glow.scene import render_cache
from outline_glow.scene.geometry import instances
from outline_glow.scene.geometry.extract import extract
from outline_glow.scene.groups import read_groups

from . import kit, subjects, truth
from .subjects import node

KINDS = {"MESH", "POINTCLOUD", "CURVES"}
needs_bulk = pytest.mark.skipif(bpy.app.version < (4, 5), reason="needs geometry sets")


def listed_copies(depsgraph):
    """Owner, object and world-space box centre of each copy in Blender's own list."""
    found = []
    # While iterating, Blender can give the last copy of one instancer the next one's matrix.
    matrices = attributes.read(depsgraph.object_instances, "matrix_world", np.float32, 16)
    for each, matrix in zip(depsgraph.object_instances, matrices, strict=True):
        drawn = each.object
        is_disabled = drawn.hide_viewport and depsgraph.mode == "VIEWPORT"
        if drawn.type in KINDS and each.show_self and not is_disabled:
            centre = [*np.mean(drawn.bound_box, axis=0), 1]
            place = (matrix.reshape(4, 4).T @ centre)[:3]
            found.append(((each.parent or drawn).name, drawn.name, place))
    return found


def scanned_copies(depsgraph):
    return [
        (source.owner.name, source.obj.name, (matrix @ [*source.box.mean(axis=0), 1])[:3])
        for source in instances.scan(depsgraph)
        for matrix in source.matrices
    ]


def assert_same_copies(ours, theirs):
    assert Counter(copy[:2] for copy in ours) == Counter(copy[:2] for copy in theirs)
    for names in {copy[:2] for copy in ours}:
        places = [np.array([copy[2] for copy in c if copy[:2] == names]) for c in (ours, theirs)]
        np.testing.assert_allclose(*(np.sort(each, axis=0) for each in places), atol=1e-3)


def scattering(source, as_instance):
    def build(tree, geometry):
        if isinstance(source, bpy.types.Collection):
            inputs = {"Collection": source, "Separate Children": as_instance}
            copy = node(tree, "GeometryNodeCollectionInfo", inputs).outputs[0]
        else:
            inputs = {"Object": source, "As Instance": as_instance}
            copy = node(tree, "GeometryNodeObjectInfo", inputs).outputs["Geometry"]
        inputs = {"Points": geometry, "Instance": copy, "Pick Instance": as_instance}
        copies = node(tree, "GeometryNodeInstanceOnPoints", inputs | {"Rotation": (0.3, 0, 1)})
        joined = node(tree, "GeometryNodeJoinGeometry", {0: copies.outputs[0]})
        tree.links.new(geometry, joined.inputs[0])
        return joined.outputs[0]

    return subjects.geometry_nodes(kit.card(), build)


def random_scene(rng):
    def collection_of(objects):
        outer, inner = (bpy.data.collections.new("Parts") for _ in range(2))
        outer.children.link(inner)
        outer.instance_offset, inner.hide_render = (0.5, 0, 1), rng.random() < 0.2
        for obj in objects:
            rng.choice([outer, inner]).objects.link(obj)
        return outer

    def emitter(source):
        timing = {"frame_start": 0, "frame_end": 0, "physics_type": "NO"}
        return subjects.emitter(count=3, render_type="OBJECT", instance_object=source, **timing)

    hair = subjects.geometry_nodes(subjects.hair_curves(), lambda _tree, curves: curves)
    objects = [kit.box(), kit.card(), subjects.text(), rng.choice([hair, subjects.point_cloud()])]
    for _ in range(3):
        makers = [
            lambda: scattering(rng.choice(objects), rng.random() < 0.5),
            lambda: scattering(collection_of(rng.sample(objects, 2)), rng.random() < 0.5),
            lambda: subjects.instance(collection_of(rng.sample(objects, 3))),
            lambda: emitter(objects[0]),
        ]
        objects.append(rng.choice(makers)())
    for obj in objects:
        for name in ("location", "rotation_euler", "scale"):
            setattr(obj, name, [rng.uniform(0.5, 1.5) for _ in range(3)])
        for name in ("hide_render", "hide_viewport"):
            setattr(obj, name, rng.random() < 0.15)
        for name in ("show_instancer_for_render", "show_instancer_for_viewport"):
            setattr(obj, name, rng.random() < 0.85)


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(0, marks=pytest.mark.main_path),
        *range(1, 12),
    ],
)
def test_random_nests_of_instancers(scene, seed):
    random_scene(random.Random(seed))
    kit.camera()
    kit.assign(scene.render, resolution_x=4, resolution_y=4)
    results = []

    def compare(_scene, depsgraph):
        results.append((scanned_copies(depsgraph), listed_copies(depsgraph)))

    compare(scene, bpy.context.evaluated_depsgraph_get())
    bpy.app.handlers.frame_change_post.append(compare)
    bpy.ops.render.render()
    assert len(results) > 1
    for ours, theirs in results:
        assert_same_copies(ours, theirs)


@needs_bulk
def test_usual_instancers_never_take_the_list(monkeypatch):
    for make in (subjects.nested_scatter, subjects.particles, subjects.text, subjects.metaballs):
        make()
    subjects.point_cloud()
    subjects.geometry_nodes(subjects.hair_curves(), lambda _tree, curves: curves)
    monkeypatch.delattr(instances, "list_instances")
    depsgraph = bpy.context.evaluated_depsgraph_get()
    assert_same_copies(scanned_copies(depsgraph), listed_copies(depsgraph))


def test_copies_keep_their_keys_while_others_come_and_go(scene):
    def dwindling(tree, geometry):
        index = node(tree, "GeometryNodeInputIndex").outputs[0]
        points = node(tree, "GeometryNodeSetID", {0: geometry, "ID": index}).outputs[0]
        frame = node(tree, "GeometryNodeInputSceneTime").outputs["Frame"]
        stays = node(tree, "ShaderNodeMath", {0: frame, 1: index}, operation="LESS_THAN").outputs[0]
        cube = node(tree, "GeometryNodeMeshCube").outputs[0]
        inputs = {"Points": points, "Selection": stays, "Instance": cube}
        return node(tree, "GeometryNodeInstanceOnPoints", inputs).outputs[0]

    truth.group(subjects.geometry_nodes(kit.card(), dwindling))
    scene.render.use_motion_blur = True
    places = []
    for frame in (0, 1):
        scene.frame_set(frame)
        groups = read_groups(scene, bpy.context.view_layer)
        found = extract(bpy.context.evaluated_depsgraph_get(), groups, [])
        (part,) = found.parts
        places.append(dict(zip(found.copy_keys[part.ids], part.matrices.tolist(), strict=True)))
    assert [len(each) for each in places] == [3, 2]
    assert all(places[0][key] == matrix for key, matrix in places[1].items())


def test_a_mesh_is_kept_between_frames_until_it_changes(scene):
    ball = kit.sphere()
    truth.group(ball)

    def mesh():
        groups = read_groups(scene, bpy.context.view_layer)
        return extract(bpy.context.evaluated_depsgraph_get(), groups, []).parts[0].mesh

    first = mesh()
    ball.location.x = 1
    assert mesh() is first
    ball.data.vertices[5].co.x = 9
    assert mesh().box[1, 0] == 9
    render_cache.clear()
