"""The scenes that outline tools get wrong, side by side.

Blue things are ticked, grey ones are not. Motion blur and depth of field are on.
"""

import tempfile
from functools import partial
from pathlib import Path

import bpy

from . import kit, subjects
from .kit import assign, nodes_of

CLAY = (0.32, 0.33, 0.36)
COLUMNS, SPACING, FLOOR = 7, 5.0, -1.0
ORANGE = (1, 0.35, 0.02, 1)
BLUE, GREEN, PINK = (0.05, 0.15, 0.5), (0.1, 1, 0.2, 1), (1, 0.1, 0.5, 1)


def tick(*objects, **style):
    return kit.group(*objects, **{"width": 2.5, "glow_radius": 7, "color": ORANGE} | style)


def ticked(make):
    return lambda: tick(make())


def behind_pillar(mode):
    tick(kit.box(size=(2.8, 1.8, 0.5)), occlusion=mode, hidden_color=GREEN)
    return kit.box((0, -0.5, 1), (0.8, 3.2, 0.4), CLAY)


def on_floor():
    cube = kit.box()
    cube.rotation_euler.z = 0.5
    tick(cube)
    kit.box((0, 1.6, 0), (4, 0.2, 2), CLAY)


def pair():
    return kit.disc((0.8, -1.2, 0.8), 0.7), kit.box(size=(2.6, 2, 0.5))


def two_groups():
    front, rear = pair()
    tick(front, color=GREEN, glow_color=GREEN)
    tick(rear)


def stacked():
    disc = kit.disc()
    tick(disc, glow_radius=0)
    tick(disc, gap=6, color=PINK, glow_radius=0)


def behind_glass():
    tick(kit.disc(radius=1.3))
    pane = kit.box((0.8, -0.4, 0.8), (1.6, 3, 0.05))
    subjects.principled(pane, Transmission_Weight=1, Roughness=0, Base_Color=(0.7, 0.9, 0.8, 1))


def behind(**settings):
    assign(behind_pillar("DEPTH"), **settings)


def instances():
    source = subjects.hidden(kit.box(size=(0.7, 1.6, 0.5)))
    tick([subjects.instance(source, (x, 0, 0)) for x in (-1.3, 0, 1.3)][1])


def volume():
    def fog(tree, geometry):
        return subjects.node(tree, "GeometryNodeVolumeCube", {"Density": 4}).outputs[0]

    return subjects.geometry_nodes(kit.card(), fog)


def linked():
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "library.blend"))
        original = kit.disc(sides=5, radius=1.3, name="Linked")
        bpy.data.libraries.write(path, {original})
        bpy.data.objects.remove(original)
        with bpy.data.libraries.load(path, link=True) as (_, wanted):
            wanted.objects = ["Linked"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    return wanted.objects[0].override_create(remap_local_usages=True)


def wire():
    obj = kit.card(size=(3.4, 0.007))
    obj.rotation_euler.z = 0.6
    return obj


def image_card(**settings):
    def alpha(tree):
        return subjects.node(tree, "ShaderNodeTexImage", image=subjects.ring_image()).outputs[1]

    card = kit.card(size=(3.2, 3.2), **settings)
    subjects.cut_out(card, alpha)
    return card


def procedural_card(**settings):
    def alpha(tree):
        cells = subjects.node(tree, "ShaderNodeTexVoronoi", {"Scale": 2.5}, voronoi_dimensions="2D")
        inputs = {0: cells.outputs["Distance"], 1: 0.3}
        return subjects.node(tree, "ShaderNodeMath", inputs, operation="GREATER_THAN").outputs[0]

    card = kit.card(size=(3.2, 3.2), **settings)
    subjects.cut_out(card, alpha)
    return card


def behind_card(make):
    tick(kit.disc(radius=1.1))
    make(location=(0, -0.5, 1), color=CLAY)


def displaced():
    ball = kit.sphere(radius=0.8)
    material = ball.data.materials[0]
    material.displacement_method = "DISPLACEMENT"
    tree = material.node_tree
    noise = subjects.node(tree, "ShaderNodeTexNoise", {"Scale": 4}).outputs[0]
    inputs = {"Height": noise, "Midlevel": 0.3, "Scale": 2}
    push = subjects.node(tree, "ShaderNodeDisplacement", inputs).outputs[0]
    tree.links.new(push, tree.nodes["Material Output"].inputs["Displacement"])
    return ball


def hidden_in_render():
    disc = kit.disc()
    disc.hide_render = True
    return disc


def moving():
    box = kit.box(size=(1.2, 2, 0.3))
    for frame, x in ((0, -2.5), (2, 2.5)):
        box.delta_location.x = x
        box.keyframe_insert("delta_location", frame=frame)
    return box


CASES = {
    **{mode: partial(behind_pillar, mode) for mode in ("DEPTH", "VISIBLE", "XRAY", "HIDDEN")},
    "floor and wall": on_floor,
    "two groups": two_groups,
    "one group": lambda: tick(*pair()),
    "separate": lambda: tick(*pair(), separate=True),
    "in two groups": stacked,
    "behind glass": behind_glass,
    "behind a holdout": partial(behind, is_holdout=True),
    "invisible pillar": partial(behind, visible_camera=False),
    "one instance": instances,
    "scatter": ticked(subjects.scatter),
    "nested scatter": ticked(subjects.nested_scatter),
    "particles": ticked(subjects.particles),
    "curve": ticked(subjects.bevelled_curve),
    "text": ticked(subjects.text),
    "surface": ticked(subjects.surface),
    "metaballs": ticked(subjects.metaballs),
    "hair": ticked(subjects.hair_curves),
    "point cloud": ticked(subjects.point_cloud),
    "Grease Pencil": ticked(subjects.grease_pencil),
    "volume": ticked(volume),
    "override": ticked(linked),
    "0.3 px wire": ticked(wire),
    "image alpha": ticked(image_card),
    "procedural alpha": ticked(procedural_card),
    "behind image": partial(behind_card, image_card),
    "behind procedural": partial(behind_card, procedural_card),
    "displacement": ticked(displaced),
    "hidden in render": ticked(hidden_in_render),
    "motion blur": ticked(moving),
}


def add_case(index, label, make):
    """Build a case around the origin, then move it to its cell."""
    scene = bpy.context.scene
    before = set(scene.objects)
    make()
    text = kit.link(label, bpy.data.curves.new(label, "FONT"), (0, -2, FLOOR + 0.01))
    assign(text.data, body=label, size=0.55, align_x="CENTER")
    text.data.materials.append(kit.emission((0.6, 0.6, 0.6)))
    row, column = divmod(index, COLUMNS)
    for obj in set(scene.objects) - before:
        obj.location.x += (column - (COLUMNS - 1) / 2) * SPACING
        obj.location.y += (2 - row) * SPACING


def add_camera_cases(camera):
    """Things placed against the frame: cut by it, just outside it, and out of focus."""
    half_width = camera.data.sensor_width / 2 / camera.data.lens
    for x, y, distance, radius in (
        (1, -0.55, 72, 1),
        (-1.045, 0, 72, 0.75),
        (0.55, -0.59, 26, 0.35),
    ):
        disc = kit.disc((x * half_width * distance, y * half_width * distance, -distance), radius)
        disc.parent = camera
        tick(disc, glow_radius=14)


def build():
    scene = kit.new_file((1600, 1120))
    kit.world((0.3, 0.3, 0.3))
    scene.render.use_motion_blur = True
    scene.cycles.samples = 16
    camera = kit.camera((0, -34, 70), (0, -0.9, 0), lens=72, clip_end=200)
    assign(camera.data.dof, use_dof=True, focus_distance=77, aperture_fstop=0.35)
    kit.card((0, 0, FLOOR), (80, 80), (0.015, 0.017, 0.022), "Floor")
    for index, case in enumerate(CASES.items()):
        add_case(index, *case)
    add_camera_cases(camera)
    for material in bpy.data.materials:
        shader = material.library is None and nodes_of(material).get("Emission")
        if shader and shader.inputs["Color"].default_value[:3] == subjects.BLUE:
            shader.inputs["Color"].default_value = material.diffuse_color = (*BLUE, 1)
    return scene
