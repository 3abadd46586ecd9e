"""Files that other people made, with Cycles' own alpha as the truth."""

import bpy
import numpy as np
import pytest
from mathutils import Vector

from . import kit, truth


def frame_everything():
    """Aim a camera from above and aside at all that is drawn."""
    corners = [
        np.array([each.matrix_world @ Vector(corner) for corner in each.object.bound_box])
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.object.type in {"MESH", "POINTCLOUD"} and each.object.original.visible_camera
    ]
    low, high = np.min(corners, axis=(0, 1)), np.max(corners, axis=(0, 1))
    centre, size = (low + high) / 2, np.linalg.norm(high - low)
    kit.camera(centre + np.multiply(size, (1.1, -0.9, 0.9)), centre, clip_end=10 * size)


def append_scene(path):
    with bpy.data.libraries.load(str(path)) as (source, loaded):
        loaded.objects = source.objects
    for obj in loaded.objects:
        bpy.context.scene.collection.objects.link(obj)


@pytest.mark.parametrize(
    "name",
    [
        "Fox.glb",
        "MorphStressTest.gltf",
        "alpha_mask/01_alpha_mask.gltf",
        "gpu_instancing/24_gpu_instancing.gltf",
        "linked_collection/01_linked_collection.blend",
        "38_pointcloud_GN.blend",
    ],
)
def test_line_fits_cycles_alpha(scene, assets, name):
    if name.startswith("38") and bpy.app.version < (4, 5):
        pytest.skip("Blender 4.2 cannot open this file")
    if name.endswith(".blend"):
        append_scene(assets / name)
    else:
        bpy.ops.import_scene.gltf(filepath=str(assets / name))
    scene.cycles.max_bounces = 0
    scene.frame_set(12)
    frame_everything()
    shape = truth.shape()
    truth.filled_group(*scene.objects, mask="AUTO")
    # A software driver takes many seconds over the instanced file's millions of triangles.
    for device in ("CPU",) if "instancing" in name else ("CPU", "GPU"):
        scene.outline_glow.device = device
        truth.assert_fills(shape)
