"""Baking outlines for machines without the add-on, and exporting them alone."""

import errno
import io
import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from outline_glow.bake import record
from outline_glow.bake.record import Status
from outline_glow.host import compat
from outline_glow.render import image_files
from outline_glow.render.compositor.trees import compositor_trees
from outline_glow.render.sequences import distinct_names

from . import kit, stage
from .stage import assert_plain, assert_ring, ringed_disc, save

PLACES = (22, 30, 38)


@pytest.fixture
def moving(scene):
    disc, group = ringed_disc()
    stage.move(disc, *PLACES)
    scene.frame_end = 3
    return disc, group


def bake(folder):
    assert bpy.ops.outline_glow.bake(directory=str(folder)) == {"FINISHED"}


def reopen_without_addon(path):
    kit.addon.disable()
    bpy.ops.wm.open_mainfile(filepath=str(path))


@pytest.mark.main_path
def test_a_baked_project_renders_anywhere_after_it_is_moved(scene, moving, tmp_path):
    project = tmp_path / "project"
    bake(project / "outlines")
    save(project / "never_saved_before.blend")
    tree, layers, output = stage.new_compositor()
    tree.links.new(stage.darken(tree, layers.outputs[0]), output)
    (project / "shots").mkdir()
    before = stage.snapshot()
    save(project / "shots/graded.blend")
    assert stage.snapshot() == before
    moved = shutil.move(project, tmp_path / "moved")

    script = """
        from pathlib import Path
        from tests.blender import stage
        for path in map(Path, sys.argv[1:]):
            bpy.ops.wm.open_mainfile(filepath=str(path))
            np.save(path, stage.render_frames(path.with_suffix(""), 1, 3))
    """
    shots = {moved / "never_saved_before.blend": 1, moved / "shots/graded.blend": 0.5}
    kit.run_script(script, *shots, with_addon=False, env=kit.NO_GPU)
    for path, blue in shots.items():
        for picture, x in zip(np.load(f"{path}.npy"), PLACES, strict=True):
            assert_ring(picture, (x, 24), inside=(0, 0, blue, 1))
        bpy.ops.wm.open_mainfile(filepath=str(path))
        assert record.status(bpy.context.scene) == Status.IN_USE
    assert stage.snapshot() == before


def test_a_bake_renders_no_picture_and_keeps_the_last_one(scene, moving, device, tmp_path):
    picture = kit.render()
    tree, layers, _ = stage.new_compositor()
    scene.view_layers[0].use_pass_mist = True  # Its socket is there only for some engines.
    stage.file_output(tree, layers.outputs["Mist"], tmp_path / "theirs")
    scene.render.filepath = str(tmp_path / "frames/")
    scene.cycles.samples = 10**7  # Hours, if Cycles ran.
    kit.assign(scene.render, use_persistent_data=True, use_stamp=True)
    scene.frame_step, before = 2, stage.snapshot()
    bake(tmp_path / "outlines")
    assert stage.snapshot()["trees"] == before["trees"] and layers.outputs["Mist"].enabled
    render = scene.render
    assert render.use_persistent_data and render.use_stamp and not render.use_lock_interface
    assert (scene.frame_step, render.engine) == (2, "CYCLES")
    assert [path.name for path in tmp_path.iterdir()] == ["outlines"]
    assert len(list((tmp_path / "outlines").iterdir())) == 3
    assert scene.frame_current == 1 and len(bpy.data.scenes) == 1
    bpy.data.images["Render Result"].save_render(str(tmp_path / "last.exr"))
    np.testing.assert_array_equal(kit.read_image(tmp_path / "last.exr"), picture)


def add_light_on_transparent_film(scene, group):
    scene.render.film_transparent, scene.render.image_settings.color_mode = True, "RGBA"
    kit.assign(group.style, blend="ADD", glow_radius=8, glow_intensity=3)


def add_blur(scene, group):
    scene.render.use_motion_blur = True


def add_border(scene, group):
    kit.assign(scene.render, use_border=True, border_min_x=0.3, border_max_y=0.6)


def add_cropped_border(scene, group):
    add_border(scene, group)
    scene.render.use_crop_to_border = True


def add_stereo(scene, group):
    scene.render.use_multiview = True
    kit.assign(scene.camera.data.stereo, interocular_distance=6, convergence_mode="PARALLEL")


def add_rendered_mask(scene, group):
    group.style.mask = "RENDERED"


def drive(owner, path, index, source, source_path, expression="var"):
    driver = owner.driver_add(path, index).driver
    target = driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = source.id_type, source, source_path
    driver.expression = expression


def drive_y(scene, source_path, expression):
    """Not through `location`, which is keyed.

    With a driver on the same vector, Blender itself now and then leaves a keyed component at its
    value from the evaluation before, with or without the add-on.
    """
    drive(scene.objects["Disc"], "delta_location", 1, scene, source_path, expression)


def add_driver_on_the_frame(scene, group):
    drive_y(scene, "frame_current", "6 * var - 12")


def add_driver_on_a_keyed_scene_value(scene, group):
    for frame, y in ((1, 12.0), (3, 36.0)):
        scene["y"] = y
        scene.keyframe_insert('["y"]', frame=frame)
    drive_y(scene, '["y"]', "var - 24")


def add_blurred_scene_driver(scene, group):
    add_driver_on_a_keyed_scene_value(scene, group)
    add_blur(scene, group)


def add_masked_scene_driver(scene, group):
    add_driver_on_a_keyed_scene_value(scene, group)
    add_rendered_mask(scene, group)


def swing(scene):
    """Out and back between the three instants of a plain shutter."""
    kit.assign(scene.render, use_motion_blur=True, motion_blur_shutter=1)
    drive_y(scene, "render.fps", "8 * sin(frame * 2 * pi)")


def add_cycles_blur_steps(scene, group):
    swing(scene)
    scene.objects["Disc"].cycles.motion_steps = 3


def add_eevee_blur_steps(scene, group):
    swing(scene)
    scene.render.engine = compat.EEVEE
    kit.assign(scene.eevee, motion_blur_steps=3, taa_render_samples=1)


def add_edit_in_progress(scene, group):
    kit.select(scene.objects["Disc"])
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.transform.resize(value=(1.5, 0.5, 1))


@pytest.mark.parametrize(
    "setup",
    [
        *(add_light_on_transparent_film, add_blur, add_border, add_stereo, add_rendered_mask),
        *(add_driver_on_the_frame, add_masked_scene_driver),
        *(add_cycles_blur_steps, add_eevee_blur_steps, add_edit_in_progress, add_cropped_border),
        pytest.param(add_blurred_scene_driver, marks=pytest.mark.main_path),
    ],
)
def test_a_bake_gives_the_picture_that_the_addon_gives(scene, moving, setup, tmp_path):
    setup(scene, moving[1])
    live = stage.render_frames(tmp_path / "live", 2, 2)
    scene.frame_set(1)
    bake(tmp_path / "outlines")
    assert scene.frame_current == 1
    save(tmp_path / "shot.blend")
    reopen_without_addon(tmp_path / "shot.blend")
    assert live[0][..., 0].max() > 0.5
    np.testing.assert_allclose(stage.render_frames(tmp_path / "baked", 2, 2), live, atol=0.004)


@pytest.mark.main_path
@pytest.mark.parametrize(("border", "crop"), [(False, False), (True, False), (True, True)])
def test_a_bake_fits_a_render_at_half_its_size(scene, moving, border, crop, tmp_path):
    kit.assign(scene.render, border_min_x=0.25, border_max_y=0.75)
    kit.assign(scene.render, use_border=border, use_crop_to_border=crop)
    scene.render.resolution_percentage = 200
    bake(tmp_path)
    save(tmp_path / "shot.blend")
    scene.render.resolution_percentage = 100
    live = kit.render()
    reopen_without_addon(tmp_path / "shot.blend")
    bpy.context.scene.render.resolution_percentage = 100
    baked = kit.render()
    # The line's rim on the object is one pixel at either size, so it halves.
    assert baked[..., 0].sum() == pytest.approx(live[..., 0].sum(), rel=0.1)
    centres = [ndimage.center_of_mass(picture[..., 0]) for picture in (baked, live)]
    np.testing.assert_allclose(*centres, atol=0.5)  # Scaling in 4.2 shifts by a quarter pixel.


@pytest.mark.main_path
def test_a_bake_follows_keyframes_on_use_for_rendering(scene, moving, tmp_path):
    first, second = scene.view_layers[0], scene.view_layers.new("Second")
    bpy.ops.outline_glow.groups_copy(view_layer="Second")
    second.outline_glow.groups[0].style.color = stage.GREEN
    for frame, uses in enumerate([(True, True), (False, True), (True, False)], start=1):
        for layer, layer.use in zip((first, second), uses, strict=True):
            layer.keyframe_insert("use", frame=frame)
    scene.frame_set(2)
    bake(tmp_path)
    scene.frame_set(3)
    reopen_without_addon(save(tmp_path / "shot.blend"))
    pictures = stage.render_frames(tmp_path / "baked", 1, 3)
    for picture, x, color in zip(
        pictures, PLACES, (stage.RED, stage.GREEN, stage.RED), strict=True
    ):
        assert_ring(picture, (x, 24), color=color)


def test_colours_baked_for_a_display_never_reach_a_linear_file(scene, moving, tmp_path):
    scene.view_settings.view_transform, moving[1].style.color = "AgX", (0, 0.37, 1, 1)
    bake(tmp_path)
    assert kit.read_image(max(tmp_path.iterdir())).min() < 0
    compat.set_file_format(scene.render.image_settings, "JPEG")
    assert record.status(scene) == Status.IN_USE
    compat.set_file_format(scene.render.image_settings, "OPEN_EXR")
    assert record.status(scene) == Status.CHANGED


def test_a_clean_plate_is_clean_without_the_addon_too(scene, moving, tmp_path):
    scene.outline_glow.use_in_render = False
    bake(tmp_path)
    save(tmp_path / "clean.blend")
    scene.outline_glow.use_in_render = True
    reopen_without_addon(save(tmp_path / "outlined.blend"))
    assert_ring(kit.render(), (22, 24))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "clean.blend"))
    assert_plain(kit.render(), (22, 24))


def test_a_bake_follows_a_rigid_body_that_was_only_played(scene, moving, tmp_path, capfd):
    disc, scene.gravity = moving[0], (0, 3000, 0)
    disc.animation_data_clear()
    kit.select(disc)
    bpy.ops.rigidbody.object_add()
    for frame in (1, 2, 3, 1):
        scene.frame_set(frame)
    live = stage.render_frames(tmp_path / "live", 1, 3)
    assert np.abs(live[2] - live[0]).max() > 0.9
    bake(tmp_path / "outlines")
    kit.addon.disable()
    np.testing.assert_allclose(stage.render_frames(tmp_path / "baked", 1, 3), live, atol=0.004)
    assert "Bake the rigid body cache" in capfd.readouterr().err  # Blender would not save it.


@pytest.mark.main_path
def test_a_stale_bake_is_never_used(scene, moving, tmp_path, capfd):
    bake(tmp_path)
    moving[1].style.width = 8
    assert_ring(kit.render(), (22, 24), width=8)
    save(tmp_path / "shot.blend")
    assert "out of date" in capfd.readouterr().err
    reopen_without_addon(tmp_path / "shot.blend")
    assert_plain(kit.render(), (22, 24))


def test_freeing_restores_the_file_and_deletes_only_our_images(scene, moving, tmp_path):
    (tmp_path / "theirs_0001.exr").touch()
    before = stage.snapshot()
    bake(tmp_path)
    moving[1].style.width = 8
    bake(tmp_path)
    bake(tmp_path)
    assert len(list(tmp_path.iterdir())) == 4
    bpy.data.orphans_purge(do_recursive=True)
    assert record.status(scene) == Status.IN_USE
    bpy.ops.outline_glow.bake_free()
    assert stage.snapshot() == before
    assert [path.name for path in tmp_path.iterdir()] == ["theirs_0001.exr"]


@pytest.mark.parametrize("edited", ["first", "saved_as"])
@pytest.mark.parametrize("action", ["bake", "bake_free"])
def test_the_bake_of_another_file_is_never_deleted(scene, moving, edited, action, tmp_path):
    bake(tmp_path / "outlines")
    shots = {name: save(tmp_path / f"{name}.blend") for name in ("first", "saved_as")}
    bpy.ops.wm.open_mainfile(filepath=str(shots.pop(edited)))
    bpy.context.view_layer.outline_glow.groups[0].style.width = 8
    assert getattr(bpy.ops.outline_glow, action)() == {"FINISHED"}
    bpy.ops.wm.open_mainfile(filepath=str(*shots.values()))
    assert record.status(bpy.context.scene) == Status.IN_USE


def test_a_copied_file_keeps_its_bake_and_the_only_file_can_free_its_own(scene, moving, tmp_path):
    bake(tmp_path / "outlines")
    copy = shutil.copy(save(tmp_path / "shot.blend"), tmp_path / "copy.blend")
    moving[1].style.width = 8
    bake(tmp_path / "again")
    bpy.ops.wm.save_mainfile()
    bpy.ops.outline_glow.bake_free()
    assert list((tmp_path / "again").iterdir()) == []
    bpy.ops.wm.open_mainfile(filepath=str(copy))
    assert record.status(bpy.context.scene) == Status.IN_USE


def test_freeing_spares_another_scene_with_the_same_files(scene, moving, tmp_path):
    bake(tmp_path)
    twin = scene.copy()
    twin.view_layers[0].update()
    bake(tmp_path)
    bpy.ops.outline_glow.bake_free()
    assert len(list(tmp_path.glob("*.exr"))) == 3


def test_a_full_disk_at_a_save_costs_that_file_no_images(scene, moving, tmp_path, monkeypatch):
    def save_with_no_room_for_the_list(name):
        def refuse(path, mode="r", *rest, **options):
            if "a" in mode:
                raise OSError(errno.ENOSPC, "No space left on device")
            return io.open(path, mode, *rest, **options)  # noqa: UP020

        with monkeypatch.context() as patch:
            patch.setattr(Path, "open", refuse)
            return save(tmp_path / name)

    bake(tmp_path)
    first = save_with_no_room_for_the_list("first.blend")
    bake(tmp_path)
    save(tmp_path / "shot.blend")
    second = save_with_no_room_for_the_list("second.blend")
    save(tmp_path / "shot.blend")
    bpy.ops.outline_glow.bake_free()
    for path in (first, second):
        bpy.ops.wm.open_mainfile(filepath=str(path))
        assert record.status(bpy.context.scene) == Status.IN_USE


@pytest.mark.parametrize("folder", ["//outlines", "deep/real/outlines", "link/outlines"])
@pytest.mark.parametrize("opened_in", ["link", "deep/real"])
def test_a_project_in_a_linked_folder_can_move(scene, moving, opened_in, folder, tmp_path):
    (tmp_path / "deep/real").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "deep/real")
    save(tmp_path / opened_in / "shot.blend")
    bake(folder if folder.startswith("//") else tmp_path / folder)
    bpy.ops.wm.save_mainfile()
    reopen_without_addon((tmp_path / "deep/real").rename(tmp_path / "farm") / "shot.blend")
    assert_ring(kit.render(), (22, 24))


@given(st.lists(st.text("aAé/. -2前", max_size=50), max_size=8))
def test_names_get_files_that_no_disk_confuses(names):
    found = list(distinct_names(names))
    assert len({name.casefold() for name in found}) == len(names)
    assert all(name and not set(name) & set("/. ") for name in found)


def test_layers_that_differ_only_in_case_get_files_of_their_own(scene, moving, tmp_path):
    scene.view_layers[0].name = "Front"
    scene.view_layers.new("front")
    bpy.ops.outline_glow.groups_copy(view_layer="front")
    bake(tmp_path)
    assert len({path.name.lower() for path in tmp_path.iterdir()}) == 6


@pytest.mark.parametrize("is_blurred", [False, True])
def test_groups_exported_apart_stack_up_to_the_whole(scene, moving, is_blurred, tmp_path):
    scene.render.use_motion_blur, scene.frame_start = is_blurred, 3
    moving[1].name = "Part"
    kit.group(kit.disc((30, 24, -5), 6), color=stage.GREEN, width=3, glow_radius=0).name = "part"
    kit.group().name = "../Empty"
    for separate in (False, True):
        bpy.ops.outline_glow.export(
            directory=str(tmp_path), file_format="OPEN_EXR", separate_groups=separate
        )
    found = {path.name[7:-9]: kit.read_image(path) for path in tmp_path.iterdir()}
    assert found.keys() == {"", "_Part", "_part-2", "____Empty"}
    red, green = found["_Part"], found["_part-2"]
    assert red[..., 0].max() > 0.9 and green[..., 1].max() > 0.9
    assert red[..., 1].max() == green[..., 0].max() == found["____Empty"].max() == 0
    if not is_blurred:  # Where blurred groups cross, they are summed.
        np.testing.assert_allclose(green + red * (1 - green[..., 3:]), found[""], atol=0.004)


def test_a_linked_scene_can_be_exported(scene, moving, tmp_path):
    scene.name = "Linked"
    save(tmp_path / "library.blend")
    kit.new_file()
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.scenes = ["Linked"]
    bpy.context.window.scene = linked.scenes[0]
    bpy.ops.outline_glow.export(directory=str(tmp_path), file_format="OPEN_EXR")
    line = stage.band(kit.read_image(tmp_path / "outline_0002.exr"), 1.3, 4, (30, 24))
    assert np.abs(line - stage.RED).max() < 0.01
    assert linked.scenes[0].render.engine == "CYCLES"


def test_saving_during_a_render_says_that_the_bake_is_left_out(scene, moving, tmp_path, capfd):
    bake(tmp_path)
    bpy.app.handlers.render_pre.append(lambda *_: save(tmp_path / "shot.blend"))
    assert_ring(kit.render(), (22, 24))
    assert "Save again" in capfd.readouterr().err
    assert record.status(scene) == Status.IN_USE


def test_export_follows_the_frame_step(scene, moving, tmp_path):
    scene.frame_step = 2
    bpy.ops.outline_glow.export(directory=str(tmp_path))
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["outline_0001", "outline_0003"]


def test_movie_output_does_not_disturb_a_bake(scene, moving, tmp_path, capfd):
    compat.set_file_format(scene.render.image_settings, "FFMPEG")
    bake(tmp_path)
    assert "Error" not in "".join(capfd.readouterr())
    assert scene.render.image_settings.file_format == "FFMPEG"


def test_a_disk_error_at_the_end_is_a_message(scene, moving, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError("The disk is read-only")

    monkeypatch.setattr(record, "store", refuse)
    with pytest.raises(RuntimeError, match=r"^Error: The disk is read-only"):
        bake(tmp_path)


def test_the_bake_takes_over_when_the_addon_is_disabled(scene, moving, tmp_path):
    moving[1].style.color = (1, 0, 0, 0.5)
    bake(tmp_path)
    kit.addon.disable()
    assert_ring(kit.render(), (22, 24), color=(0.5, 0, 0, 1))
    kit.addon.enable()
    assert_ring(kit.render(), (22, 24), color=(0.5, 0, 0, 1))


@pytest.mark.main_path
def test_a_frame_beyond_the_bake_is_the_plain_picture(scene, moving, tmp_path):
    bake(tmp_path)
    kit.addon.disable()
    scene.frame_set(9)
    assert_plain(kit.render(), (38, 24))


def test_a_grade_added_without_the_addon_is_kept(scene, moving, tmp_path):
    bake(tmp_path)
    save(tmp_path / "shot.blend")
    reopen_without_addon(tmp_path / "shot.blend")
    tree = compositor_trees(bpy.context.scene)[-1]
    last = next(link for link in tree.links if link.to_node.type in ("COMPOSITE", "GROUP_OUTPUT"))
    tree.links.new(stage.darken(tree, last.from_socket), last.to_socket)
    bpy.ops.wm.save_mainfile()
    kit.addon.enable()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert_ring(kit.render(), (22, 24), inside=(0, 0, 0.5, 1))


def test_a_bake_that_fails_keeps_the_earlier_one(scene, moving, tmp_path):
    bake(tmp_path / "outlines")
    paths, before = set(tmp_path.rglob("*")), stage.snapshot()
    kit.assign(moving[1].style, width=2000, glow_radius=2000)
    with pytest.raises(RuntimeError, match="limit"):
        bake(tmp_path / "outlines")
    with pytest.raises(RuntimeError, match="Save the file first"):
        bake("//outlines")
    with pytest.raises(RuntimeError, match="irectory"):
        bake(max(paths) / "below a file")
    assert set(tmp_path.rglob("*")) == paths and stage.snapshot() == before


@pytest.mark.main_path
def test_export_gives_the_picked_colour_whatever_the_view_transform(scene, moving, tmp_path):
    kit.assign(scene.view_settings, view_transform="AgX", exposure=2)
    picked = (0.8, 0.2, 0.05, 1)  # 231, 124, 63 in sRGB
    kit.assign(moving[1].style, color=picked, glow_color=picked, glow_radius=8, blend="ADD")
    before = stage.snapshot()
    for file_format in ("PNG", "OPEN_EXR"):
        bpy.ops.outline_glow.export(directory=str(tmp_path), file_format=file_format)
    assert stage.snapshot() == before
    for frame, x in enumerate(PLACES, start=1):
        png = np.array(Image.open(tmp_path / f"outline_{frame:04}.png"))[::-1].astype(int)
        assert (stage.band(png, 1.3, 4, (x, 24)) == (231, 124, 63, 255)).all()
        assert stage.band(png, -10, -3, (x, 24)).max() == 0
        glow = stage.band(png, 6, 9, (x, 24))
        assert np.abs(glow[:, :3] - (231, 124, 63)).max() <= 1 and glow[:, 3].min() > 10
        exr = kit.read_image(tmp_path / f"outline_{frame:04}.exr")
        assert np.abs(stage.band(exr, 1.3, 4, (x, 24)) - picked).max() < 0.001


@settings(max_examples=25)
@given(st.integers(1, 40), st.integers(1, 40), st.floats(0, 1), st.integers(0, 99))
def test_blender_reads_our_exr_files_exactly(tmp_path_factory, height, width, filled, seed):
    random = np.random.default_rng(seed)
    pixels = random.uniform(0, 50, (height, width, 4)).astype(np.float16)
    pixels[int(height * filled) :] = 0
    path = tmp_path_factory.mktemp("exr") / "picture.exr"
    image_files.write_exr(path, pixels)
    np.testing.assert_array_equal(kit.read_image(path), pixels)
    assert list(path.parent.iterdir()) == [path]
