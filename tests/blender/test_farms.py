"""Saved files and other machines: no driver, no add-on, several processes, and file operations."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from outline_glow.render import session

from . import kit, stage
from .stage import assert_plain, assert_ring, ringed_disc, save

RENDER_FILE = """
    for path in sys.argv[1:]:
        bpy.ops.wm.open_mainfile(filepath=path)
        rendered = []
        bpy.app.handlers.frame_change_post.append(note :=
            lambda scene, graph: graph.mode == "RENDER" and rendered.append(scene.name))
        np.save(path, kit.render())
        print("rendered", rendered)
        bpy.app.handlers.frame_change_post.remove(note)  # bpy would crash on it at exit.
"""


@pytest.mark.main_path
def test_with_no_graphics_driver_numpy_draws_and_says_so_once(scene, tmp_path):
    ringed_disc()
    factory = save(tmp_path / "factory.blend")
    scene.outline_glow.device = "GPU"
    wants_gpu = save(tmp_path / "gpu.blend")
    stage.new_compositor()
    # Before 5.0 it is not the factory setting, and Blender dies of it before any handler runs.
    scene.render.compositor_device = "GPU" if bpy.app.version >= (5, 0) else "CPU"
    gpu_compositor = save(tmp_path / "compositor.blend")
    files = [factory, wants_gpu, gpu_compositor]
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    result = kit.run_script(RENDER_FILE, *files, env=kit.NO_GPU | {"TMPDIR": str(temporary)})
    for path in files:
        assert_ring(np.load(f"{path}.npy"))
    assert result.stderr.count("outlines fall back to the CPU") == 1
    assert [path for path in temporary.rglob("*") if path.is_file()] == []


@pytest.mark.main_path
def test_without_the_addon_a_file_renders_its_plain_picture(scene, tmp_path):
    ringed_disc()
    kit.render()
    files = [save(tmp_path / "after.blend")]

    def save_in_the_middle(*_):
        files.append(save(tmp_path / f"during{len(files)}.blend", copy=True))

    bpy.app.handlers.render_pre.append(save_in_the_middle)
    assert_ring(kit.render())
    stage.new_compositor()
    assert_ring(kit.render())

    result = kit.run_script(RENDER_FILE, *files, with_addon=False, env=kit.NO_GPU)
    for path in files:
        assert_plain(np.load(f"{path}.npy"))
    assert result.stdout.count("rendered ['Scene']") == 3
    # Blender 4.5 reports a few unfreed bytes for any file with an Alpha Over.
    assert "rror" not in (result.stdout + result.stderr).replace("Error: Not freed memory", "")


@pytest.mark.parametrize("with_compositor", [False, True])
def test_a_file_saved_during_a_render_opens_as_it_was_before(scene, with_compositor, tmp_path):
    """So do autosaves, which no handler hears of."""
    ringed_disc()
    if with_compositor:
        tree, layers, output = stage.new_compositor()
        tree.links.new(stage.darken(tree, layers.outputs[0]), output)
        scene.render.use_compositing = False
    before = stage.snapshot()
    bpy.app.handlers.render_pre.append(lambda *_: save(tmp_path / "during.blend", copy=True))
    kit.render()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "during.blend"))
    assert stage.snapshot() == before
    assert_ring(kit.render())


@pytest.mark.main_path
@pytest.mark.parametrize("by_files", [False, True])
def test_chunks_from_several_processes_equal_one_run(scene, by_files, tmp_path):
    scene.render.use_persistent_data = by_files  # Takes the route that needs temporary files.
    disc, _ = ringed_disc(glow_radius=6, pulse_depth=0.5, pulse_speed=3)
    stage.move(disc, 20, 26, 32, 38)
    straight = stage.render_frames(tmp_path / "straight", 1, 4)
    scene.render.filepath = "//chunks/"
    path, temporary = save(tmp_path / "shot.blend"), tmp_path / "temporary"
    temporary.mkdir()
    chunk = """
        bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
        kit.assign(bpy.context.scene, frame_start=int(sys.argv[2]), frame_end=int(sys.argv[3]))
        bpy.ops.render.render(animation=True)
    """
    environment = {"TMPDIR": str(temporary)}
    for process in [kit.start_script(chunk, path, *s, env=environment) for s in ((3, 4), (1, 2))]:
        kit.finish_script(process)
    chunks = [kit.read_image(path) for path in sorted((tmp_path / "chunks").iterdir())]
    np.testing.assert_array_equal(chunks, straight)
    assert np.ptp([picture[..., 0].max() for picture in chunks]) > 0.1
    assert list(temporary.glob("outline-glow*")) == []


def test_a_render_that_blender_refuses_midway_leaves_nothing_in_the_file(scene, tmp_path):
    ringed_disc()
    before = stage.snapshot()
    kit.assign(scene.render, use_border=True, border_max_x=0.001)
    with pytest.raises(RuntimeError, match="too small"):
        bpy.ops.render.render(animation=True)
    save(tmp_path / "file.blend")
    assert stage.snapshot() == before
    scene.render.use_border = False
    assert_ring(kit.render())


@pytest.mark.main_path
def test_disable_then_enable(scene):
    ringed_disc()
    stage.new_compositor()
    before = stage.snapshot()
    kit.render()
    kit.addon.disable()
    assert stage.snapshot() == before
    assert_plain(kit.render())
    kit.addon.enable()
    assert_ring(kit.render())


@pytest.mark.main_path
def test_undo_purge_copy_and_delete(scene):
    ringed_disc()
    bpy.ops.ed.undo_push()
    kit.render()
    bpy.ops.outline_glow.group_remove()
    bpy.ops.ed.undo_push()
    assert_plain(kit.render())
    bpy.ops.ed.undo()
    bpy.data.orphans_purge(do_recursive=True)
    assert_ring(kit.render())
    original = bpy.context.scene
    bpy.ops.scene.new(type="FULL_COPY")
    bpy.context.view_layer.update()
    bpy.data.scenes.remove(original)
    assert_ring(kit.render())
    assert len(bpy.data.scenes) == 1


@pytest.mark.main_path
@pytest.mark.parametrize("link", [False, True])
def test_an_appended_or_linked_scene(scene, link, tmp_path):
    scene.name = 'Shot "1"/場面'
    ringed_disc()
    path = save(tmp_path / "library.blend")
    kit.new_file()
    with bpy.data.libraries.load(str(path), link=link) as (offered, taken):
        taken.scenes = list(offered.scenes)
    bpy.context.window.scene = taken.scenes[0]
    bpy.context.view_layer.update()
    before = stage.snapshot()
    assert_ring(kit.render())
    assert stage.snapshot() == before


def test_a_locked_temporary_file_costs_no_frame(scene, tmp_path, monkeypatch):
    """As on Windows, where a virus scanner holds new files. A render job takes this route."""

    def locked(function, times):
        refusals = iter(range(times))

        def call(path, *arguments, **options):
            if "outline-glow-" in str(path) and next(refusals, None) is not None:
                raise PermissionError(path)
            return function(path, *arguments, **options)

        return call

    monkeypatch.setattr(session, "ImagesInMemory", session.ImagesOnDisk)
    monkeypatch.setattr(Path, "replace", locked(Path.replace, 2))
    monkeypatch.setattr(Path, "unlink", locked(Path.unlink, 1000))
    disc, _ = ringed_disc(mask="RENDERED")
    stage.move(disc, 22, 30, 38)
    for picture, x in zip(stage.render_frames(tmp_path, 1, 3), (22, 30, 38), strict=True):
        assert_ring(picture, (x, 24))
