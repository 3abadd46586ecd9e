"""Settings that are each tested alone elsewhere, used together."""

import bpy
import numpy as np
import pytest

from outline_glow.bake import record
from outline_glow.host import compat

from . import kit, stage
from .outlines import user_collection


def test_a_scene_in_anothers_compositor_keeps_its_clean_plate(scene):
    stage.ringed_disc()
    other = bpy.data.scenes.new("Other")
    kit.assign(other.render, resolution_x=stage.SIZE[0], resolution_y=stage.SIZE[1])
    _, layers, _ = stage.new_compositor(other)
    layers.scene, other.camera = scene, scene.camera
    other.view_settings.view_transform = "Standard"
    stage.assert_ring(kit.render(scene="Other"))
    scene.outline_glow.use_in_render = False
    stage.assert_plain(kit.render(scene="Other"))


def test_exact_colours_end_with_the_last_group(scene):
    stage.ringed_disc()
    scene.view_settings.view_transform = "AgX"
    scene.outline_glow.use_in_render = False
    plain = kit.render_png()
    kit.assign(scene.outline_glow, use_in_render=True, exact_colors=True)
    kit.render_png()
    bpy.ops.outline_glow.group_remove()
    np.testing.assert_array_equal(kit.render_png(), plain)


def test_a_group_exported_alone_goes_behind_a_pillar_while_it_blurs(scene, tmp_path):
    kit.group().name = "First"
    disc, group = stage.ringed_disc()
    group.name = "Second"
    stage.move(disc, 10, 40)
    kit.card((28, 24, 200), (8, 100))
    scene.frame_start = scene.frame_end = 1
    kit.assign(
        scene.render, use_motion_blur=True, motion_blur_shutter=1, motion_blur_position="START"
    )
    for separate in (False, True):
        bpy.ops.outline_glow.export(
            directory=str(tmp_path), file_format="OPEN_EXR", separate_groups=separate
        )
    whole, alone = (kit.read_image(tmp_path / f"outline{n}_0001.exr") for n in ("", "_Second"))
    assert whole.max() > 0.3
    assert alone[:, 25:31].max() < 0.002
    np.testing.assert_array_equal(alone, whole)


def following(scene, group):
    follower = kit.group(kit.disc((52, 24, 0), 4))
    follower.follows = group.name
    kit.assign(follower.style, opacity=0.6, reveal_end=0.7)


def with_looks(scene, group):
    kit.assign(group.style, glow_falloff="BLOOM", glow_radius=6, blend="ADD", inner_width=1)
    kit.assign(group.style, dash_length=5, dash_speed=7, noise_amount=1)
    scene.render.film_transparent = True


def in_exact_colours(scene, group):
    scene.view_settings.view_transform, scene.outline_glow.exact_colors = "AgX", True


def of_chosen_faces(scene, group):
    disc = group.collection.objects[0]
    disc.vertex_groups.new(name='a.b["c"]').add(range(64), 1, "REPLACE")
    kit.assign(group, material=disc.data.materials[0], vertex_group='a.b["c"]')
    group.ignored = user_collection("Grass", kit.card((30, 24, 200), (4, 100)))


def from_a_rendered_mask(scene, group):
    group.style.mask = "RENDERED"


def in_the_second_layer(scene, group):
    """The first is off on frame 2."""
    first = scene.view_layers[0]
    second = scene.view_layers.new('b "2".x')
    bpy.ops.outline_glow.groups_copy(view_layer=second.name)
    second.outline_glow.groups[0].style.color = stage.GREEN
    for frame in (1, 2):
        first.use = frame == 1
        first.keyframe_insert("use", frame=frame)


FEATURES = [
    following,
    with_looks,
    in_exact_colours,
    of_chosen_faces,
    from_a_rendered_mask,
    in_the_second_layer,
]


def frames(folder, scene="Scene"):
    bpy.data.scenes[scene].render.filepath = f"{folder}/"
    bpy.ops.render.render(animation=True, scene=scene)
    return np.array([kit.read_image(path) for path in sorted(folder.iterdir())]) * 255


@pytest.mark.parametrize("left_out", [None, *FEATURES])
def test_a_bake_of_everything_at_once_is_the_live_render(scene, left_out, tmp_path):
    _, group = stage.ringed_disc()
    name, scene.frame_end = group.name, 2
    for feature in FEATURES:
        if feature != left_out:
            feature(scene, scene.view_layers[0].outline_glow.groups[name])
    live = frames(tmp_path / "live")
    assert (live[0, ..., 0] > 200).sum() > 30
    assert (live[1, ..., int(left_out != in_the_second_layer)] > 200).sum() > 30
    bpy.ops.outline_glow.bake(directory=str(tmp_path / "bake"))
    np.testing.assert_array_equal(frames(tmp_path / "again"), live)
    assert record.status(scene) == record.Status.IN_USE
    stage.save(tmp_path / "shot.blend")
    kit.addon.disable()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    baked = frames(tmp_path / "baked")
    assert np.abs(baked * baked[..., 3:] - live * live[..., 3:]).max() / 255 <= 2


def test_a_baked_strip_of_a_scene_with_exact_colours(scene, tmp_path):
    in_exact_colours(scene, stage.ringed_disc()[1])
    edit = bpy.data.scenes.new("Edit")
    kit.assign(edit.render, resolution_x=64, resolution_y=48, dither_intensity=0)
    edit.view_settings.view_transform = "AgX"
    edit.frame_end = scene.frame_end = 1
    compat.sequencer_strips(edit).new_scene("Shot", scene, 1, 1)
    live = frames(tmp_path / "live", "Edit")
    bpy.ops.outline_glow.bake(directory=str(tmp_path / "bake"))
    stage.save(tmp_path / "shot.blend")
    kit.addon.disable()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert np.abs(frames(tmp_path / "baked", "Edit") - live).max() <= 2


def test_views_with_nearly_the_same_name_get_files_of_their_own(scene, tmp_path):
    stage.ringed_disc()
    scene.frame_end, scene.render.use_multiview = 1, True
    scene.render.views_format = "MULTIVIEW"
    scene.render.views[0].name, scene.render.views[1].name = "a.1", "A 1"
    bpy.ops.outline_glow.export(directory=str(tmp_path))
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"outline_a_1_0001.png", "outline_A_1-2_0001.png"}


def test_names_and_the_panels_own_settings_leave_a_bake_in_use(scene, tmp_path):
    _, group = stage.ringed_disc()
    following(scene, group)
    scene.frame_end = 1
    bpy.ops.outline_glow.bake(directory=str(tmp_path))
    leader, follower = bpy.context.view_layer.outline_glow.groups
    leader.name = "Renamed"
    assert record.status(scene) == record.Status.IN_USE
    scene.outline_glow.presets_keep_color = True
    assert record.status(scene) == record.Status.IN_USE
    follower.follows = ""
    follower.style.width = 2
    assert record.status(scene) == record.Status.CHANGED


@pytest.mark.parametrize("change", ["vertex group", "weights", "ignored", "material"])
def test_what_a_group_chooses_by_puts_a_bake_out_of_date(scene, change, tmp_path):
    disc, group = stage.ringed_disc()
    of_chosen_faces(scene, group)
    scene.frame_end = 1
    bpy.ops.outline_glow.bake(directory=str(tmp_path))
    if change == "vertex group":
        disc.vertex_groups[0].name = "Other"
    elif change == "weights":
        disc.vertex_groups[0].remove([3])
    elif change == "ignored":
        group.ignored.objects.link(disc)
    else:
        disc.data.materials[0] = kit.emission((0, 0, 1))
    assert record.status(scene) == record.Status.CHANGED
