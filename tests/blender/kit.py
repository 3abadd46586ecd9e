"""Builds small scenes and renders them. Pictures are (height, width, 4), bottom row first."""

import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import bpy
import gpu
import numpy as np
from mathutils import Vector

from .. import addon, faults  # noqa: F401 - tests and scripts use `kit.addon`

ROOT = Path(__file__).resolve().parents[2]
NO_GPU = {"__EGL_VENDOR_LIBRARY_FILENAMES": "none", "VK_DRIVER_FILES": "none"}


def new_file(size=(160, 120)):
    """An empty file with a black world, quick Cycles settings and the Standard view transform."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.resolution_percentage = 100
    scene.render.dither_intensity = 0
    scene.cycles.samples = 4
    scene.cycles.use_denoising = False
    scene.cycles.use_adaptive_sampling = False
    scene.view_settings.view_transform = "Standard"
    world((0, 0, 0))
    return scene


def world(color):
    scene = bpy.context.scene
    scene.world = scene.world or bpy.data.worlds.new("World")
    scene.world.color = color
    nodes_of(scene.world)["Background"].inputs["Color"].default_value = (*color, 1)


def nodes_of(owner):
    """The nodes of a material or world. Before 5.0 a new one has none."""
    if owner.node_tree is None:
        owner.use_nodes = True
    return owner.node_tree.nodes


def link(name, data, location=(0, 0, 0)):
    obj = bpy.data.objects.new(name, data)
    obj.location = location
    bpy.context.scene.collection.objects.link(obj)
    return obj


def camera(location=(0, -10, 0), target=(0, 0, 0), **settings):
    """The scene's camera. Keywords set its data, as in `type="ORTHO"` or `lens=35`."""
    obj = bpy.context.scene.camera = link("Camera", bpy.data.cameras.new("Camera"), location)
    obj.rotation_euler = (Vector(target) - obj.location).to_track_quat("-Z", "Y").to_euler()
    assign(obj.data, **settings)
    return obj


def top_camera():
    """It looks down, and sees about 5 by 4 units at 30 pixels a unit."""
    camera((0, 0, 10), lens=65).rotation_euler = (0, 0, 0)


def pixel_camera(size=None):
    """An orthographic camera that looks down from z = 500, so that world x and y are pixels."""
    render = bpy.context.scene.render
    width, height = size or (render.resolution_x, render.resolution_y)
    render.resolution_x, render.resolution_y = width, height
    x, y = width / 2, height / 2
    obj = camera((x, y, 500), (x, y, 0), type="ORTHO", ortho_scale=max(width, height))
    obj.rotation_euler = (0, 0, 0)
    return obj


def assign(struct, **values):
    for name, value in values.items():
        setattr(struct, name, value)


def emission(color):
    """An unlit material, so that a picture holds exactly this colour."""
    material = bpy.data.materials.new("Emission")
    material.diffuse_color = (*color[:3], 1)
    nodes = nodes_of(material)
    shader = nodes.new("ShaderNodeEmission")
    shader.inputs["Color"].default_value = material.diffuse_color
    material.node_tree.links.new(shader.outputs[0], nodes["Material Output"].inputs["Surface"])
    return material


def mesh(vertices, faces, location=(0, 0, 0), color=(0, 0, 1), name="Mesh"):
    data = bpy.data.meshes.new(name)
    data.from_pydata(vertices, [], faces)
    data.materials.append(emission(color))
    return link(name, data, location)


def disc(location=(0, 0, 0), radius=1.0, color=(0, 0, 1), name="Disc", sides=256):
    """A disc that faces +z."""
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    vertices = [(radius * np.cos(angle), radius * np.sin(angle), 0) for angle in angles]
    return mesh(vertices, [range(sides)], location, color, name)


def card(location=(0, 0, 0), size=(2, 2), color=(0, 0, 1), name="Card"):
    """A rectangle that faces +z, with UVs from 0 to 1."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    vertices = [(x, y, 0) for x, y in (corners - 0.5) * size]
    obj = mesh(vertices, [range(4)], location, color, name)
    obj.data.uv_layers.new().data.foreach_set("uv", corners.ravel())
    return obj


def box(location=(0, 0, 0), size=(2, 2, 2), color=(0, 0, 1), name="Box"):
    vertices = (np.array(list(np.ndindex(2, 2, 2))) - 0.5) * size
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return mesh(vertices.tolist(), faces, location, color, name)


def sphere(location=(0, 0, 0), radius=1.0, color=(0, 0, 1), name="Sphere", segments=64):
    bpy.ops.mesh.primitive_uv_sphere_add(
        segments=segments, ring_count=segments // 2, radius=radius, location=location
    )
    obj = bpy.context.view_layer.objects.active
    obj.name = name
    obj.select_set(False)
    obj.data.materials.append(emission(color))
    return obj


def select(*objects):
    view_layer = bpy.context.view_layer
    view_layer.update()
    for obj in view_layer.objects:
        obj.select_set(obj in objects)
    view_layer.objects.active = objects[0] if objects else None


def group(*objects, **style):
    """A new outline group that holds the objects. Keywords set its style."""
    bpy.ops.outline_glow.group_add()
    added = bpy.context.view_layer.outline_glow.groups[-1]
    for obj in objects:
        added.collection.objects.link(obj)
    assign(added.style, **style)
    return added


def read_image(path):
    """The values in a file: linear and premultiplied for EXR, 0 to 1 as displayed for PNG."""
    image = bpy.data.images.load(str(path))
    pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    bpy.data.images.remove(image)
    return pixels


def render_as(file_format, color_depth, **options):
    scene = bpy.data.scenes[options["scene"]] if "scene" in options else bpy.context.scene
    settings = scene.render.image_settings
    if hasattr(settings, "media_type"):
        settings.media_type = "IMAGE"
    assign(settings, file_format=file_format, color_mode="RGBA", color_depth=color_depth)
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder, "frame"))
        bpy.ops.render.render(write_still=True, **options)
        (path,) = Path(folder).iterdir()
        return read_image(path)


def render(**options):
    """Press F12: scene-linear, premultiplied RGBA. Keywords go to `bpy.ops.render.render`."""
    return render_as("OPEN_EXR", "32", **options)


def render_png(**options):
    """Press F12 and save a PNG: integers from 0 to 255 after the view transform, straight alpha."""
    return np.rint(render_as("PNG", "8", **options) * 255).astype(int)


def start_gpu():
    """Give the `gpu` module a context. Before 5.2 only a finished render leaves one behind."""
    if hasattr(gpu, "init"):
        gpu.init()
        return
    scene = bpy.data.scenes.new("Context")
    assign(scene.render, engine="BLENDER_WORKBENCH", resolution_x=4, resolution_y=4)
    scene.display.render_aa = "OFF"
    scene.camera = bpy.data.objects.new("Context", bpy.data.cameras.new("Context"))
    scene.view_layers[0].update()
    bpy.ops.render.render(scene=scene.name)
    bpy.data.batch_remove([scene, scene.camera, scene.camera.data])


def start_script(source, *arguments, with_addon=True, env=None):
    """Start Python source in a Blender of its own, with `bpy`, `kit`, `np` and `sys` imported."""
    prelude = "import sys, bpy, numpy as np; from tests.blender import kit"
    if with_addon:
        prelude += "; kit.addon.alias(); kit.addon.enable()"
    return subprocess.Popen(
        [sys.executable, "-c", f"{prelude}\n{textwrap.dedent(source)}", *map(str, arguments)],
        cwd=ROOT,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish_script(process, timeout=300, allow=()):
    """Wait for a clean exit with no fault but `allow`. The result has `.stdout` and `.stderr`."""
    try:
        stdout, stderr = process.communicate(timeout=timeout)
    finally:
        process.kill()
    assert process.returncode == 0, f"exit status {process.returncode}\n{stdout}\n{stderr}"
    faults.assert_none(stdout + stderr, allow)
    return subprocess.CompletedProcess(process.args, 0, stdout, stderr)


def run_script(source, *arguments, allow=(), **options):
    """`start_script`, then `finish_script`. `env=NO_GPU` is a machine with no graphics driver."""
    return finish_script(start_script(source, *arguments, **options), allow=allow)
