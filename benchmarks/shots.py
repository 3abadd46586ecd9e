"""The scenes of the render benchmark. Each builds on an empty file and returns its groups."""

import tempfile
from functools import cache
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

from outline_glow.render.image_files import write_png
from tests.blender import kit, subjects
from tests.blender.subjects import node

from .report import QUICK

THINNING = 50 if QUICK else 1
GREY = (0.1, 0.1, 0.1)


def head(location=(0, 0, 1.2), size=2.5):
    """Suzanne with 63,000 triangles."""
    obj = subjects.added(bpy.ops.mesh.primitive_monkey_add, size=size, location=location)
    obj.rotation_euler.z = 0.4
    kit.assign(obj.modifiers.new("Smooth", "SUBSURF"), levels=3, render_levels=3)
    return obj


def stage():
    return kit.camera((0, -9, 3), (0, 0, 0.5))


def keyed(struct, name, start, step):
    """At `start` on frame 1, with motion blur on."""
    for frame in range(9):
        setattr(struct, name, np.add(start, np.multiply(step, frame - 1)).tolist())
        struct.keyframe_insert(name, frame=frame)
    bpy.context.scene.render.use_motion_blur = True


def sown(source, count, spread):
    """Geometry Nodes instances of `source` on a square of ground."""
    subjects.hidden(source)
    carrier = subjects.scatter(source)
    # Cryptomatte then knows the copies by the carrier's name.
    carrier.modifiers[0].node_group.nodes["Object Info"].inputs["As Instance"].default_value = False
    places = np.random.default_rng(0).uniform(-spread, spread, (count // THINNING, 3)) * (1, 1, 0)
    carrier.data.clear_geometry()
    carrier.data.from_pydata(places.tolist(), [], [])
    return carrier


def pebble():
    return subjects.added(bpy.ops.mesh.primitive_ico_sphere_add, radius=0.03, subdivisions=2)


def small_parts(count, spread, radius, materials):
    """Separate objects, each with a mesh of its own, as an imported assembly has."""
    model = kit.sphere(radius=radius, segments=12)
    mesh, paints = model.data, [bpy.data.materials.new("Paint") for _ in range(materials)]
    bpy.data.objects.remove(model)
    places = np.random.default_rng(2).uniform(-spread, spread, (count // THINNING, 3))
    parts = [kit.link("Part", mesh.copy(), place * (1, 1, 0.1) + (0, 0, 0.3)) for place in places]
    for index, part in enumerate(parts):
        part.data.materials[0] = paints[index % materials]
    return parts


def one_object():
    stage()
    return [[head()]]


def under_agx():
    bpy.context.scene.view_settings.view_transform = "AgX"
    return one_object()


def among_props():
    kit.card(size=(40, 40), color=GREY)
    model = head(size=0.7)
    evaluated = model.evaluated_get(bpy.context.evaluated_depsgraph_get())
    mesh = bpy.data.meshes.new_from_object(evaluated)
    bpy.data.objects.remove(model)
    for x, y in np.random.default_rng(1).uniform(-4, 4, (40, 2)):
        kit.link("Prop", mesh, (x, y, 0.3)).rotation_euler.z = 9 * x
    return one_object()


def among_objects():
    small_parts(3000, 12, 0.15, materials=200)
    return one_object()


def among_subdivided_objects():
    for part in small_parts(200, 4, 0.25, materials=20):
        part.modifiers.new("Smooth", "SUBSURF")
    return one_object()


def assembly():
    stage()
    return [small_parts(1000, 2, 0.15, materials=20)]


def ticked_instances():
    stage()
    return [[sown(pebble(), 5000, 4)]]


def among_instances():
    sown(pebble(), 100_000, 8)
    stage()
    return [[head((0, 0, 0.7))]]


def motion_blur():
    """About 40 pixels of it."""
    groups = one_object()
    keyed(groups[0][0], "location", (0, 0, 1.2), (0.26, 0, 0.08))
    return groups


def depth_of_field():
    """A circle of confusion about 14 pixels across."""
    groups = one_object()
    lens = bpy.context.scene.camera.data.dof
    kit.assign(lens, use_dof=True, focus_distance=4, aperture_fstop=1.4)
    return groups


@cache
def texture_folder():
    folder, side = tempfile.TemporaryDirectory(), 4096 // THINNING
    write_png(Path(folder.name, "leaf.png"), np.full((side, side, 4), 0.8, np.float16), np.eye(3))
    return folder


def unrendered_cut_outs():
    for _ in range(10):
        card = kit.card()
        card.hide_render = True
        image = bpy.data.images.load(str(Path(texture_folder().name, "leaf.png")))
        subjects.cut_out(card, lambda t, i=image: node(t, "ShaderNodeTexImage", image=i).outputs[1])
    return one_object()


def many_groups():
    stage()
    kit.card(size=(40, 40), color=GREY)
    places = [(x - 2, y - 2, 0.35) for x, y in np.ndindex(5, 5)]
    return [[kit.sphere(place, 0.35, segments=48)] for place in places]


def above(tree, value, threshold):
    return node(tree, "ShaderNodeMath", {0: value, 1: threshold}, operation="GREATER_THAN").outputs[
        0
    ]


def cut_card(build):
    stage()
    card = kit.card((0, 0, 1), (1.6, 1.6))
    card.rotation_euler.x = np.pi / 2
    subjects.cut_out(card, build)
    return [[card]]


def procedural_holes():
    def holes(tree):
        cells = node(tree, "ShaderNodeTexVoronoi", {"Scale": 3}, voronoi_dimensions="2D")
        return above(tree, cells.outputs["Distance"], 0.25)

    return cut_card(holes)


def dissolve():
    def half_gone(tree):
        return above(tree, node(tree, "ShaderNodeTexNoise", {"Detail": 4}).outputs[0], 0.5)

    groups = one_object()
    subjects.cut_out(groups[0][0], half_gone)
    return groups


def rendered_mask():
    """A pattern with steps, which is left to a render."""
    return cut_card(lambda tree: node(tree, "ShaderNodeTexChecker", {"Scale": 3}).outputs[1])


def displacement():
    groups = one_object()
    material = groups[0][0].data.materials[0]
    tree, material.displacement_method = material.node_tree, "DISPLACEMENT"
    inputs = {"Height": node(tree, "ShaderNodeTexNoise").outputs[0], "Scale": 0.2}
    push = node(tree, "ShaderNodeDisplacement", inputs).outputs[0]
    tree.links.new(push, tree.nodes["Material Output"].inputs["Displacement"])
    return groups


def character_in_grass():
    """A figure that runs and bends, up to its ankles in 30,000 blades."""
    stage()
    kit.card(size=(40, 40), color=GREY)
    spine = [(-0.012, 0, 0), (0.012, 0, 0), (0.03, 0.02, 0.15), (0.01, 0.02, 0.15), (0.07, 0, 0.3)]
    sown(kit.mesh(spine, [(0, 1, 2, 3), (3, 2, 4)], color=(0, 0.3, 0)), 30_000, 5)
    body = subjects.added(bpy.ops.mesh.primitive_cube_add)
    joints = [(0, 0, 1.1), (0, 0, 1.7), (0, 0, 2.1), (-0.5, 0, 0), (0.4, 0, 0)]
    joints += [(-0.8, 0, 1.2), (0.8, 0, 1.9)]
    body.data.clear_geometry()
    body.data.from_pydata(joints, [(0, 1), (1, 2), (0, 3), (0, 4), (1, 5), (1, 6)], [])
    body.modifiers.new("Skin", "SKIN")
    for vertex in body.data.skin_vertices[0].data:
        vertex.radius = 0.17, 0.17
    kit.assign(body.modifiers.new("Smooth", "SUBSURF"), levels=4, render_levels=4)
    bend = body.modifiers.new("Bend", "SIMPLE_DEFORM")
    kit.assign(bend, deform_method="BEND", deform_axis="Y")
    keyed(bend, "angle", 0.3, 0.15)
    keyed(body, "location", (0, 0, 0), (0.12, 0, 0))
    return [[body]]


def from_file(path, names, with_blur):
    """A .blend or glTF file. With no names, its middle-sized mesh in view is outlined."""
    if path.suffix == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    else:
        bpy.ops.import_scene.gltf(filepath=str(path))
    scene = bpy.context.scene
    bpy.context.view_layer.update()
    meshes = [o for o in scene.objects if o.type == "MESH" and o.visible_get() and o.data.polygons]
    corners = np.array([[o.matrix_world @ Vector(c) for c in o.bound_box] for o in meshes])
    if scene.camera is None:
        low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
        centre, size = (low + high) / 2, np.linalg.norm(high - low)
        clipping = {"clip_start": size / 100, "clip_end": size * 10}
        kit.camera(centre + size * np.array((0.9, -1.2, 0.6)), centre, **clipping)
        bpy.context.view_layer.update()
    to_camera = scene.camera.matrix_world.inverted()
    centres = np.array([to_camera @ Vector(centre) for centre in corners.mean(axis=1)])
    in_view = np.flatnonzero(np.hypot(*centres.T[:2]) < -0.3 * centres[:, 2])
    by_size = sorted(in_view if len(in_view) else [0], key=lambda i: meshes[i].dimensions.length)
    chosen = [scene.objects[name] for name in names or ()] or [meshes[by_size[len(by_size) // 2]]]
    if with_blur:
        distance, lens = abs(centres[by_size[len(by_size) // 2], 2]), scene.camera.data.dof
        kit.assign(lens, use_dof=True, focus_distance=distance * 0.8, aperture_fstop=3 / distance)
        scene.frame_set(1)
        keyed(scene.camera, "delta_location", (0, 0, 0), np.array((0.012, 0.006, 0)) * distance)
    return [chosen]
