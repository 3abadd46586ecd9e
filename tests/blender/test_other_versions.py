"""A file baked by another version of Blender keeps its compositor, and renders its outlines."""

import subprocess
from pathlib import Path

import bpy
import pytest

from outline_glow.render.compositor.trees import compositor_trees

from . import kit, stage

HERE = "{}.{}".format(*bpy.app.version)
BAKED_BY = {"4.5": ["4.2", "5.2"], "5.2": ["4.5", "5.3"], "5.3": ["5.2"]}.get(HERE, [])
SETUPS = ("none", "on", "off")


def save_projects(folder):
    """Runs in the other Blender: each setup, before and after baking."""
    for setup in SETUPS:
        scene = kit.new_file()
        scene.frame_end, scene.view_settings.view_transform = 1, "AgX"
        stage.ringed_disc(color=(0.2, 0.2, 0.2, 1))
        if setup != "none":
            tree, layers, output = stage.new_compositor()
            tree.links.new(stage.darken(tree, layers.outputs[0]), output)
        if setup == "off" and bpy.app.version < (5, 0):
            scene.use_nodes = False
        elif setup == "off":
            scene.render.use_compositing = False
        stage.save(Path(folder, f"{setup}.blend"))
        bpy.ops.outline_glow.bake(directory=str(Path(folder, setup)))
        stage.save(Path(folder, f"{setup} baked.blend"))


def open_and_look(path):
    """The nodes that run, the user's grade if there is one, the disc's colour and the line's."""
    bpy.ops.wm.open_mainfile(filepath=str(path))
    scene = bpy.context.scene
    graded = [
        (
            sorted((node.name, node.mute) for node in tree.nodes),
            sorted((link.from_node.name, link.to_node.name) for link in tree.links),
        )
        for tree in compositor_trees(scene, even_if_off=True)
        if "Exposure" in tree.nodes
    ]
    state = scene.render.use_compositing, len(compositor_trees(scene)), graded
    scene.render.compositor_device = "CPU"
    row = kit.render_png()[stage.CENTRE[1], :, :3]
    return state, row[stage.CENTRE[0]].tolist(), row[stage.CENTRE[0] + stage.RADIUS + 2]


@pytest.mark.main_path
@pytest.mark.parametrize("version", BAKED_BY)
def test_a_bake_from_another_version(version, tmp_path):
    pythons = list(kit.ROOT.glob(f".venv/blender-{version}/*/python"))
    if not pythons:
        pytest.skip(f"Blender {version} is not installed")
    script = (
        "import bpy, os; from tests.blender import kit; kit.addon.alias(); kit.addon.enable()\n"
        f"from tests.blender import test_other_versions as t; t.save_projects({str(tmp_path)!r})\n"
        "os._exit(0)"
    )
    subprocess.run([pythons[0], "-c", script], cwd=kit.ROOT, check=True, capture_output=True)
    for setup in SETUPS:
        kit.addon.disable()
        state, disc, _ = open_and_look(tmp_path / f"{setup}.blend")
        without = open_and_look(tmp_path / f"{setup} baked.blend")
        kit.addon.enable()
        restored = open_and_look(tmp_path / f"{setup} baked.blend")
        assert restored[0] == state, setup
        for _, found, line in (without, restored):
            assert found == disc, setup
            assert line == pytest.approx((124,) * 3, abs=2), setup
