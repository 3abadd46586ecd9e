"""The viewport's caches, and the playblast on every version. The screen is in tests/window."""

import gc
from collections import Counter
from unittest.mock import Mock, patch

import bpy
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import ndimage

from outline_glow.effect.geometry import Mesh, Part
from outline_glow.effect.limits import OutlineError
from outline_glow.host.gpu_backend import BlenderBackend
from outline_glow.scene.geometry import instances
from outline_glow.scene.geometry.shapes import Reader
from outline_glow.viewport import part_cache, pictures, scenery
from outline_glow.viewport.batches import clusters

from .. import fit
from . import kit, offscreen, subjects
from .stage import RED

LINE = {"color": RED, "width": 4, "glow_radius": 0}


@pytest.fixture
def viewport(gpu_context):
    with offscreen.viewport():
        yield


@pytest.fixture
def calls(monkeypatch):
    """Counts the costly steps."""
    counts = Counter()

    def count(owner, name):
        function = getattr(owner, name)

        def counted(*arguments, **keywords):
            counts[name] += 1
            return function(*arguments, **keywords)

        monkeypatch.setattr(owner, name, counted)

    count(instances, "scan")
    count(Reader, "surfaces")
    for name in ("batch", "indices", "dispatch"):
        count(BlenderBackend, name)
    return counts


def redraw_counting(calls):
    calls.clear()
    return offscreen.redraw()


@pytest.mark.main_path
def test_work_follows_what_changed(scene, viewport, calls):
    ball, scatter = kit.sphere(), subjects.scatter(size=5)
    ball.modifiers.new("Wave", "WAVE")
    style = kit.group(ball, scatter, **LINE).style
    first = offscreen.redraw()
    assert first.any()

    kit.select(ball)
    assert np.array_equal(redraw_counting(calls), first)
    assert not calls

    offscreen.look(0.5)
    orbited = redraw_counting(calls)
    assert calls.keys() == {"dispatch"}
    style.width = 8
    assert redraw_counting(calls).sum() > 1.5 * orbited.sum()
    assert calls.keys() == {"dispatch"}

    ball.data.materials[0].node_tree.nodes["Emission"].inputs["Strength"].default_value = 2
    before = redraw_counting(calls)
    assert not calls

    scene.frame_set(8)
    assert not np.array_equal(redraw_counting(calls), before)
    del calls["dispatch"]
    assert calls == {"surfaces": 1, "batch": 1}


def test_occluder_is_read_only_once_it_can_hide(viewport, calls):
    kit.group(kit.box(), **LINE)
    kit.box((10, 0, 10), (4, 4, 4))
    assert redraw_counting(calls).any()
    assert calls["surfaces"] == 1
    offscreen.look(np.pi / 4)
    assert not redraw_counting(calls).any()
    assert calls["surfaces"] == 1


@pytest.mark.parametrize("make", [kit.box, subjects.scatter, subjects.nested_scatter])
def test_keyframed_visibility(scene, viewport, make):
    obj = make()
    for frame in (1, 2, 3):
        obj.hide_viewport = frame == 2
        obj.keyframe_insert("hide_viewport", frame=frame)
    kit.group(obj, **LINE)
    for frame in (1, 2, 3, 2):
        scene.frame_set(frame)
        assert offscreen.redraw().any() == (frame != 2)


def test_edit_just_before_a_change_of_frame(scene, viewport):
    box = kit.box()
    kit.group(box, **LINE)
    assert offscreen.redraw().any()
    box.hide_set(True)
    scene.frame_set(2)
    assert not offscreen.redraw().any()


def test_wall_that_solid_shading_culls_hides_nothing(viewport):
    kit.group(kit.box(), **LINE)
    kit.box(size=(20, 20, 20)).data.flip_normals()
    assert not offscreen.redraw().any()
    bpy.context.space_data.shading.show_backface_culling = True
    assert offscreen.redraw().any()


def test_scene_with_no_groups_costs_nothing(viewport, calls):
    kit.group(kit.box())
    assert offscreen.redraw().any()
    bpy.ops.outline_glow.group_remove()
    assert not redraw_counting(calls).any()
    assert not calls
    assert not scenery._sceneries


def test_disabling_frees_everything_and_enabling_draws_again(viewport):
    kit.group(kit.box(), **LINE)
    before = offscreen.redraw()
    kit.addon.disable()
    assert not scenery._sceneries and not pictures._pictures
    kit.addon.enable()
    assert before.any() and np.array_equal(offscreen.redraw(), before)


def test_playback_holds_on_to_nothing(scene, viewport):
    def held():
        gc.collect()
        alive = sum(isinstance(each, Mesh | Part) for each in gc.get_objects())
        cache = scenery.current(bpy.context).cache
        return alive, len(pictures.device().resources._uploads), len(cache.object_colors)

    box, particles = kit.box(), subjects.particles()
    box.modifiers.new("Wave", "WAVE")
    kit.group(box, particles, **LINE)
    counts = []
    for frame in range(2, 16):
        scene.frame_set(frame)
        offscreen.redraw()
        counts += [held()] if frame in {5, 15} else []
    assert counts[0] == counts[1]


def test_error_is_reported_once_and_the_line_comes_back(viewport, capfd):
    style = kit.group(kit.box(), width=2000, glow_radius=2000).style
    for turn in (0, 0.1, 0.2):
        offscreen.look(turn)
        assert not offscreen.redraw().any()
    assert capfd.readouterr().err.count("the limit is") == 1
    kit.assign(style, **LINE)
    assert offscreen.redraw().any()


def test_a_second_error_is_reported_too(viewport, capfd, monkeypatch):
    kit.group(kit.box(), **LINE)
    for message in ("A reach of 5000", "A reach of 5001", "Too many triangles"):
        monkeypatch.setattr(pictures, "current_picture", Mock(side_effect=OutlineError(message)))
        offscreen.redraw()
    said = [line.rpartition(": ")[2] for line in capfd.readouterr().err.splitlines()]
    assert said == ["A reach of 5000", "Too many triangles"]


def test_viewport_follows_an_image_cut_out_as_it_is_painted(viewport):
    card, image = kit.card(size=(8, 8)), subjects.ring_image()
    subjects.cut_out(
        card, lambda tree: subjects.node(tree, "ShaderNodeTexImage", image=image).outputs["Alpha"]
    )
    kit.group(card, **LINE)
    assert ndimage.label(offscreen.redraw()[..., 3] > 0.5)[1] == 2
    image.pixels.foreach_set(np.ones(len(image.pixels), np.float32))
    image.update_tag()
    assert ndimage.label(offscreen.redraw()[..., 3] > 0.5)[1] == 1


def toggle_tick(obj, group):
    members = group.collection.objects
    (members.unlink if obj.name in members else members.link)(obj)


def reshape(obj, _group):
    if obj.type == "MESH":
        obj.data.vertices[0].co.x += 0.7
    elif obj.type == "FONT":
        obj.data.body += "i"


def toggle_glass(obj, _group):
    if obj.data:
        subjects.principled(obj, Alpha=0.2 if len(obj.data.materials[0].node_tree.nodes) % 2 else 1)


def make_instancer(obj, _group):
    if obj.type == "MESH" and not obj.modifiers:
        obj.modifiers.new("Nodes", "NODES").node_group = bpy.data.node_groups["Nodes"]
    else:
        obj.modifiers.clear()


def delete(obj, _group):
    # Blender itself goes on instancing freed memory if a node's object is removed by a script.
    if obj.name != "Box":
        bpy.data.objects.remove(obj)


def toggle_ignored(obj, group):
    group.ignored = group.ignored or bpy.data.collections.new("Ignored")
    objects = group.ignored.objects
    (objects.unlink if obj.name in objects else objects.link)(obj)


def choose_material(obj, group):
    group.material = None if group.material else obj.active_material


def choose_vertices(obj, group):
    if obj.type == "MESH":
        members = obj.vertex_groups.get("Chosen") or obj.vertex_groups.new(name="Chosen")
        members.add(
            range(len(obj.data.vertices) if obj.data.vertices[0].groups else 4), 1, "REPLACE"
        )
    group.vertex_group = "Chosen" if obj.type == "MESH" else ""


EDITS = [
    toggle_ignored,
    choose_material,
    choose_vertices,
    lambda _, group: setattr(group.style, "inner_width", 2 - group.style.inner_width),
    lambda _, group: setattr(group.style, "show_invisible", not group.style.show_invisible),
    lambda *_: bpy.context.scene.frame_set(bpy.context.scene.frame_current + 1),
    toggle_tick,
    reshape,
    toggle_glass,
    make_instancer,
    lambda obj, _: setattr(obj.location, "z", 3 - obj.location.z),
    lambda obj, _: setattr(obj, "color", (obj.color[1], 1 - obj.color[0], 0, 1)),
    lambda obj, _: setattr(obj, "hide_viewport", not obj.hide_viewport),
    lambda obj, _: setattr(obj, "is_holdout", not obj.is_holdout),
    lambda obj, _: bpy.context.scene.collection.objects.link(obj.copy()),
    delete,
]


def drawn_triangles(cache):
    """Every triangle with its role and colour, in an order that does not depend on batching."""
    rows = []
    for part in cache.parts:
        mesh = part.mesh
        offsets = 0 if mesh.id_offsets is None else mesh.id_offsets[mesh.triangles[:, 0]]
        for matrix, copy_id in zip(part.matrices, part.ids, strict=True):
            centres = mesh.positions[mesh.triangles].mean(axis=1) @ matrix[:3, :3].T + matrix[:3, 3]
            ids = (np.zeros(len(centres)) + offsets + copy_id).astype(int)
            role = len(part.groups) + 2 * part.occludes + 4 * len(part.ignored_by) + part.alpha
            role += 8 * (mesh.marks is not None)
            colors = cache.object_colors[ids] * len(part.groups)
            rows.append(centres @ (1, 3.1, 9.7) + colors @ (20, 50, 0) + 100 * role)
    return np.sort(np.concatenate([[], *rows]))


def everything_drawn():
    bpy.context.view_layer.update()
    cache = scenery.current(bpy.context).cache
    with patch.object(part_cache, "may_hide_placed", lambda _, boxes: np.ones(len(boxes))):
        cache.reveal(bpy.context.view_layer.depsgraph, [])
    return drawn_triangles(cache)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from(EDITS), st.integers(0, 6), st.booleans()), max_size=8))
def test_kept_scene_equals_one_read_afresh(gpu_context, edits):
    kit.new_file()
    source = kit.box((0, 2, 0))
    kit.link("Twin", source.data, (3, 0, 0))
    scatter, text = subjects.scatter(source), subjects.text()
    subjects.instance(subjects.hidden(kit.box((1, 1, 0))))
    group = kit.group(kit.box((-3, 0, 0)), scatter, text, use_object_color=True)
    group.collection.objects.link(kit.card(name="Unedited"))
    with offscreen.viewport():
        everything_drawn()
        for edit, index, is_redrawn in edits:
            objects = [obj for obj in bpy.data.objects if obj.name != "Unedited"]
            if objects:
                edit(objects[index % len(objects)], group)
            if is_redrawn:
                everything_drawn()
        kept = everything_drawn()
        scenery.release_all()
        np.testing.assert_allclose(kept, everything_drawn(), atol=1e-3)


@given(st.lists(st.tuples(*[st.integers(-5, 5)] * 3), min_size=1), st.integers(1, 9))
def test_clusters_hold_every_point_once(points, size):
    found = list(clusters(np.array(points, float), size))
    assert max(map(len, found)) <= size
    assert sorted(np.concatenate(found)) == list(range(len(points)))


@pytest.mark.main_path
def test_playblast_writes_each_frame_with_its_line(scene, viewport, tmp_path):
    space = bpy.context.space_data
    space.overlay.show_overlays, space.shading.light = False, "FLAT"
    offscreen.look(0, distance=8)
    box = kit.box(size=(1, 1, 1))
    for frame in (1, 2):
        box.location.x = 2 * frame - 3
        box.keyframe_insert("location", frame=frame)
    kit.group(box, **LINE, fill_color=(0, 0, 0, 0))
    scene.frame_end, scene.render.filepath = 2, str(tmp_path / "#")
    bpy.ops.outline_glow.playblast_animation()
    for frame in (1, 2):
        picture = kit.read_image(tmp_path / f"{frame}.png")
        fit.assert_line_on_screen(picture)
        shape = fit.strength(picture, 2) > 0.5
        assert (np.nonzero(shape)[1].mean() > 80) == (frame == 2)
    assert len(bpy.data.scenes) == 1
