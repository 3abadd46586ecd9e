"""Procedural alpha that is cut from triangles, against the alpha that Cycles renders."""

from contextlib import suppress

import bpy
import numpy as np
import pytest

from outline_glow.effect.looks import objects
from outline_glow.render.procedural import NeedsRender, evaluator
from outline_glow.render.procedural.pattern import Pattern
from outline_glow.render.procedural.tracing import TOLERANCE, Budget, Tracer
from outline_glow.scene.materials.links import Origin, Scope

from . import kit, stage, subjects, truth
from .subjects import node


@pytest.fixture(autouse=True)
def from_above(scene):
    kit.assign(scene.render, resolution_x=120, resolution_y=90)
    scene.cycles.samples = 1
    scene.outline_glow.device = "CPU"
    kit.camera((0.3, -1, 9), (0, 0, 0))


def math(tree, operation, *values):
    return node(tree, "ShaderNodeMath", dict(enumerate(values)), operation=operation).outputs[0]


def coordinates(tree, name, **settings):
    return node(tree, "ShaderNodeTexCoord", **settings).outputs[name]


def noise(tree, vector=None, scale=1.5):
    inputs = {"Scale": scale, "Detail": 0} | ({"Vector": vector} if vector else {})
    return node(tree, "ShaderNodeTexNoise", inputs).outputs


def dissolved(obj, pattern=lambda tree: noise(tree, scale=2.5)[0], threshold=0.5, slot=0):
    subjects.cut_out(obj, lambda tree: math(tree, "GREATER_THAN", pattern(tree), threshold), slot)
    return obj


def assert_cut(*only, is_rendered=False):
    drawn, has_rendered = truth.line_and_renders()
    truth.assert_line(drawn, truth.ring(truth.shape(*only)), crossings=True)
    assert has_rendered == is_rendered


@pytest.mark.main_path
@pytest.mark.parametrize(
    ("kind", "name", "alphas", "is_rendered"),
    [
        ("BYTE_COLOR", "Tint", (1, 1, 1, 1), False),
        ("FLOAT_COLOR", "", (1, 1, 1, 1), False),
        ("BYTE_COLOR", "Tint", (1, 1, 1, 0), True),
    ],
)
def test_an_image_times_opaque_colours_needs_no_render(kind, name, alphas, is_rendered):
    """As the glTF importer builds it for a mesh that has colours."""

    def build(tree):
        image = node(tree, "ShaderNodeTexImage", image=subjects.ring_image()).outputs["Alpha"]
        tint = node(tree, "ShaderNodeVertexColor", layer_name=name).outputs["Alpha"]
        return math(tree, "GREATER_THAN", math(tree, "MULTIPLY", image, tint), 0.5)

    card = kit.card(size=(3.4, 3.4))
    colors = card.data.color_attributes.new("Tint", kind, "CORNER")
    colors.data.foreach_set("color", [v for alpha in alphas for v in (0.2, 0.5, 0.1, alpha)])
    card.data.color_attributes.default_color_name = "Tint"
    subjects.cut_out(card, build)
    truth.group(card)
    assert_cut(is_rendered=is_rendered)


def random_pattern(tree, rng):
    """A texture on mapped coordinates, through one more node."""
    empty = kit.link("Empty", None, rng.uniform(-1, 1, 3))
    empty.rotation_euler, empty.scale = rng.uniform(-1, 1, 3), rng.uniform(2, 3, 3)
    vector = [
        lambda: coordinates(tree, "Generated"),
        lambda: coordinates(tree, "UV"),
        lambda: coordinates(tree, "Object", object=empty),
        lambda: node(tree, "ShaderNodeUVMap", uv_map="UVMap").outputs[0],
    ][rng.integers(4)]()
    kind = rng.choice(["POINT", "TEXTURE", "VECTOR"])
    inputs = {0: vector, 2: rng.uniform(-1, 1, 3), 3: rng.uniform(0.8, 1.3, 3)}
    inputs |= {} if kind == "VECTOR" else {1: rng.uniform(-1, 1, 3)}
    vector = node(tree, "ShaderNodeMapping", inputs, vector_type=kind).outputs[0]
    waves = {0: vector, "Scale": 0.5, "Distortion": 2, "Detail": 0}
    texture = [
        lambda: noise(tree, vector, 3)[0],
        lambda: noise(tree, vector, 3)[1],
        lambda: node(tree, "ShaderNodeTexVoronoi", {0: vector, "Scale": 2}).outputs[0],
        lambda: node(tree, "ShaderNodeTexWave", waves, wave_type="RINGS").outputs[1],
        lambda: node(
            tree, "ShaderNodeTexMagic", {0: vector, "Scale": 1}, turbulence_depth=0
        ).outputs[0],
    ][rng.integers(5)]()
    ramp = node(tree, "ShaderNodeValToRGB", {0: texture})
    ramp.color_ramp.elements.new(0.4).color = (0.2, 0.5, 0.9, 1)
    changed = [
        lambda: ramp.outputs[0],
        lambda: node(tree, "ShaderNodeInvert", {0: 0.9, 1: texture}).outputs[0],
        lambda: node(tree, "ShaderNodeRGBToBW", {0: texture}).outputs[0],
        lambda: node(tree, "ShaderNodeSeparateColor", {0: texture}).outputs[2],
    ][rng.integers(4)]()
    return changed, noise(tree, scale=1)[0]


@pytest.mark.parametrize("seed", range(14))
def test_random_nodes(seed):
    card, rng = kit.card(size=(3.6, 3.2)), np.random.default_rng(seed)
    subjects.cut_out(card, lambda tree: math(tree, "LESS_THAN", *random_pattern(tree, rng)))
    truth.group(card)
    assert_cut()


def random_node(tree, kind, rng):
    """An output of a node with any settings, and any mix of values and links for its inputs."""
    uv, made = coordinates(tree, "UV"), tree.nodes.new(kind)
    sources = [uv, *noise(tree, uv)]
    for name in evaluator.own_settings(made):
        items = getattr(made.bl_rna.properties[name], "enum_items", None)
        with suppress(TypeError):  # Shaders cannot mix rotations.
            setattr(made, name, rng.choice(items.keys()) if items else int(rng.integers(2)))
    for index, socket in enumerate(each for each in made.inputs if each.enabled):
        if index == 0 or rng.random() < 0.25:
            tree.links.new(sources[rng.integers(3)], socket)
        else:
            socket.default_value = rng.uniform(0.1, 2, np.shape(socket.default_value)).tolist()
    outputs = [each for each in made.outputs if each.enabled]
    return outputs[rng.integers(len(outputs))]


@pytest.mark.main_path
def test_geometry_nodes_compute_what_cycles_does():
    kit.pixel_camera((16, 16))
    tree = kit.card((8, 8, 0), (16, 16)).data.materials[0].node_tree
    y, x = (np.indices((16, 16), np.float32) + 0.5) / 16
    kinds = {*evaluator.TEXTURES, *evaluator.ARITHMETIC, *evaluator.RENAMED}
    kinds |= {"ShaderNodeMapping", "ShaderNodeInvert", "ShaderNodeRGBToBW"}
    kinds = sorted(kind for kind in kinds if hasattr(bpy.types, kind))
    computer, compared = evaluator.Evaluator(), set()
    for seed, kind in enumerate(kinds * 4):
        output = math(tree, "ADD", random_node(tree, kind, np.random.default_rng(seed)), 8)
        tree.links.new(output, tree.nodes["Emission"].inputs[0])
        with suppress(NeedsRender):
            pattern = Pattern(Origin(output, output.node, Scope()), is_difference=False)
            values = computer.evaluate(pattern, np.dstack([x, y, 0 * x]).reshape(-1, 1, 3))
            shown = kit.render()[..., 0].ravel()
            # A point may lie on a step.
            assert np.isclose(values.clip(0), shown, 5e-4).mean() > 0.95, (kind, seed)
            compared.add(kind)
        tree.nodes.remove(output.node)
    assert compared == set(kinds)


@pytest.mark.main_path
def test_a_keyed_dissolve_on_a_closed_mesh(scene, device, tmp_path):
    ball = dissolved(kit.sphere(radius=1.7, segments=24))
    threshold = ball.data.materials[0].node_tree.nodes["Math"].inputs[1]
    for frame, threshold.default_value in ((1, 0), (2, 0.55), (3, 1)):
        threshold.keyframe_insert("default_value", frame=frame)
    truth.group(ball)
    before = stage.snapshot()
    *shown, gone = stage.render_frames(tmp_path, 1, 3)
    assert stage.snapshot() == before
    assert not gone[..., 0].any()
    for frame, picture in enumerate(shown, 1):
        scene.frame_set(frame)
        truth.assert_line(picture[..., 0], truth.ring(truth.shape()), crossings=True)
    assert_cut()


def bent():
    ball = kit.sphere(radius=1.2, segments=16)
    ball.modifiers.new("Twist", "SIMPLE_DEFORM").angle = 2
    ball.modifiers.new("Smooth", "SUBSURF").render_levels = 1
    return ball


def arrayed():
    card = kit.card((-1.1, 0, 0), (2, 3))
    card.modifiers.new("Array", "ARRAY").relative_offset_displace[0] = 1.1
    return card


def moved_by_nodes():
    def move(tree, mesh):
        inputs = {0: mesh, "Translation": (0.5, 0, 0), "Scale": (1.5, 1.6, 1)}
        return node(tree, "GeometryNodeTransform", inputs).outputs[0]

    return subjects.geometry_nodes(kit.card(), move)


@pytest.mark.parametrize("make", [bent, arrayed, moved_by_nodes, subjects.text])
def test_generated_coordinates(make):
    truth.group(dissolved(make(), lambda tree: noise(tree)[0]))
    assert_cut()


@pytest.mark.parametrize("in_world", [False, True])
def test_copies_share_a_cut_unless_it_hangs_on_their_place(in_world):
    def pattern(tree):
        position = node(tree, "ShaderNodeNewGeometry").outputs["Position"]
        return noise(tree, position if in_world else coordinates(tree, "Object"), 1)[0]

    leaf = dissolved(kit.card(size=(1.7, 1.7)), pattern, 0.45)
    subjects.hidden(leaf)
    truth.group(subjects.scatter(leaf))
    assert_cut(is_rendered=in_world)


def test_a_wipe_by_world_position():
    def height(tree):
        position = node(tree, "ShaderNodeNewGeometry").outputs["Position"]
        return node(tree, "ShaderNodeSeparateXYZ", {0: position}).outputs[1]

    box = dissolved(kit.box((0.4, 0.3, 0), (3, 2, 1)), height, 0.1)
    box.rotation_euler = 0.3, 0.2, 0.7
    truth.group(box)
    assert_cut()


@pytest.mark.parametrize(
    ("kind", "domain", "reader", "output"),
    [
        ("FLOAT_COLOR", "POINT", "VertexColor", 0),
        ("BYTE_COLOR", "CORNER", "VertexColor", 1),
        ("FLOAT_COLOR", "CORNER", "Attribute", 0),
        ("FLOAT_COLOR", "CORNER", "Attribute", 2),
        ("FLOAT", "POINT", "Attribute", 0),
    ],
)
def test_attributes(kind, domain, reader, output):
    card = kit.card(size=(3.5, 3))
    values = card.data.attributes.new("Paint", kind, domain).data
    levels = np.array([0.1, 0.9, 0.7, 0.2], np.float32)
    if kind == "FLOAT":
        values.foreach_set("value", levels)
    else:
        values.foreach_set("color", np.outer(levels, (0.3, 1, 0.5, 0.9)).ravel())
    name = {"attribute_name" if reader == "Attribute" else "layer_name": "Paint"}
    dissolved(card, lambda tree: node(tree, f"ShaderNode{reader}", **name).outputs[output], 0.4)
    truth.group(card)
    assert_cut(is_rendered=(kind, reader, output) == ("FLOAT_COLOR", "Attribute", 0))


@pytest.mark.parametrize("is_image", [False, True])
@pytest.mark.parametrize(
    ("kind", "domain"), [("FLOAT_VECTOR", "CORNER"), ("FLOAT_VECTOR", "POINT"), ("FLOAT2", "POINT")]
)
def test_a_uv_map_node_that_names_other_vectors(kind, domain, is_image):
    def pattern(tree):
        stored = node(tree, "ShaderNodeUVMap", uv_map="Stored").outputs[0]
        if is_image:
            settings = {"image": subjects.ring_image(12), "interpolation": "Closest"}
            return node(tree, "ShaderNodeTexImage", {0: stored}, **settings).outputs["Alpha"]
        return math(tree, "MULTIPLY_ADD", noise(tree, stored, 2.5)[0], 2, noise(tree)[0])

    card = dissolved(kit.card(size=(3.5, 3)), pattern, 0.5 if is_image else 1.5)
    vectors = np.array([(0, 1, 0), (0, 0, 0.2), (1, 0, 0.4), (1, 1, 0.2)], np.float32)
    values = card.data.attributes.new("Stored", kind, domain).data
    values.foreach_set("vector", vectors[:, : len(values[0].vector)].ravel())
    truth.group(card)
    assert_cut()


@pytest.mark.parametrize("kind", ["Vector", "Float"])
def test_a_group_with_a_socket_that_may_convert(kind):
    group = bpy.data.node_groups.new("Cells", "ShaderNodeTree")
    group.interface.new_socket("Place", socket_type=f"NodeSocket{kind}")
    for name, side in (("Scale", "INPUT"), ("Level", "OUTPUT")):
        group.interface.new_socket(name, in_out=side, socket_type="NodeSocketFloat")
    place, scale, *_ = node(group, "NodeGroupInput").outputs
    node(group, "NodeGroupOutput", {0: noise(group, place, scale)[0]})

    def pattern(tree):
        used = node(tree, "ShaderNodeGroup", node_tree=group)
        tree.links.new(coordinates(tree, "UV"), used.inputs[0])
        used.inputs[1].default_value = 2.3
        return used.outputs[0]

    truth.group(dissolved(kit.card(size=(3.5, 3)), pattern))
    assert_cut(is_rendered=kind == "Float")


def test_each_material_has_its_own_cut():
    corners = [(x, y, 0) for x in (-2, 0, 2) for y in (-1.5, 1.5)]
    sheet = kit.mesh(corners, [(0, 2, 3, 1), (2, 4, 5, 3)])
    sheet.data.materials.append(kit.emission(subjects.BLUE))
    sheet.data.polygons[1].material_index = 1
    truth.group(dissolved(dissolved(sheet), lambda tree: noise(tree)[0], 0.55, slot=1))
    assert_cut()


def test_a_ramp_steps_where_the_engines_table_does():
    def stepped(tree):
        level = node(tree, "ShaderNodeSeparateXYZ", {0: coordinates(tree, "UV")}).outputs[0]
        ramp = node(tree, "ShaderNodeValToRGB", {0: math(tree, "MULTIPLY", level, 0.03)})
        ramp.color_ramp.interpolation = "CONSTANT"
        ramp.color_ramp.elements[1].position = 0.0125  # 7 pixels before a step of the table
        return ramp.outputs[0]

    subjects.cut_out(card := kit.card(size=(3.5, 3)), stepped)
    truth.group(card)
    assert_cut()


@pytest.mark.parametrize("is_inverted", [False, True])
def test_a_pattern_that_is_clamped_at_its_threshold(is_inverted):
    def disc(tree):
        inputs = {0: coordinates(tree, "Object")}
        level = node(tree, "ShaderNodeTexGradient", inputs, gradient_type="SPHERICAL").outputs[1]
        return math(tree, "GREATER_THAN", *((1e-9, level) if is_inverted else (level, 0)))

    subjects.cut_out(card := kit.card(size=(3.5, 3)), disc)
    truth.group(card)
    assert_cut()


def test_a_cut_occluder():
    subject, hider = kit.disc((0.5, 0, 0), 1.4), dissolved(kit.card((-0.5, -0.3, 2), (2.5, 2.5)))
    truth.group(subject)
    drawn, has_rendered = truth.line_and_renders()
    expected = truth.occluded_line("DEPTH", truth.shape(subject), truth.shape(hider))
    truth.assert_line(drawn, expected, crossings=True)
    assert not has_rendered


def test_a_cut_blurs_like_the_same_shape_as_a_mesh(scene):
    def radius(tree):
        inputs = {0: coordinates(tree, "Object")}
        length = node(tree, "ShaderNodeVectorMath", inputs, operation="LENGTH").outputs["Value"]
        return math(tree, "SUBTRACT", 1.5, length)

    scene.render.use_motion_blur, lines = True, []
    for obj in (dissolved(kit.card(size=(3, 3)), radius), kit.disc()):
        obj.shape_key_add()
        key = obj.shape_key_add()
        for point in key.data:
            point.co.x += 2
        for frame, key.value in ((1, 0), (2, 1)):
            key.keyframe_insert("value", frame=frame)
        key.value = 0
        truth.group(obj)
        lines.append(truth.line())
        obj.hide_render = True
    assert ((lines[1] > 0.1) & (lines[1] < 0.9)).sum() > 300
    assert np.abs(lines[0] - lines[1]).max() < 0.15


@pytest.mark.parametrize("reason", ["steps", "sidebar", "asked", "edit mode"])
def test_what_is_in_doubt_is_rendered(reason):
    card = dissolved(kit.card(size=(3.5, 3)))
    tree = card.data.materials[0].node_tree
    texture = tree.nodes["Noise Texture"]
    if reason == "steps":
        inputs = {0: coordinates(tree, "UV"), 1: (0.34, 0.34, 1)}
        snap = node(tree, "ShaderNodeVectorMath", inputs, operation="SNAP")
        tree.links.new(snap.outputs[0], texture.inputs[0])
    elif reason == "sidebar":
        texture.texture_mapping.translation.x = 0.3
    elif reason == "edit mode":
        kit.select(card)
        bpy.ops.object.mode_set(mode="EDIT")
    truth.group(card, mask="RENDERED" if reason == "asked" else "AUTO")
    assert_cut(is_rendered=True)


def test_a_reveal_goes_by_all_that_is_left(monkeypatch):
    def wipe(tree):
        across = node(tree, "ShaderNodeSeparateXYZ", {0: coordinates(tree, "UV")}).outputs[0]
        return math(tree, "MULTIPLY_ADD", noise(tree, scale=4)[0], -0.3, across)

    monkeypatch.setattr(objects, "POINTS_PER_COPY", objects.FEWEST_POINTS)  # as on a large frame
    group = truth.group(dissolved(kit.card(size=(3.5, 3)), wipe, 0.1), reveal_end=0.5)
    drawn = truth.line()
    group.style.mask = "RENDERED"
    assert np.abs(drawn - truth.line()).sum() < 0.05 * drawn.sum()


@pytest.mark.parametrize("extension", ["REPEAT", "EXTEND", "CLIP", "MIRROR"])
def test_a_faint_pane_on_a_palette_keeps_its_line(extension):
    palette = bpy.data.images.new("Palette", 4, 1, alpha=True)
    palette.pixels = [value for alpha in (0.3, 1, 0, 1) for value in (1, 1, 1, alpha)]
    palette.pack()
    pane = kit.card(size=(3, 3))
    shape = truth.shape()
    pane.data.uv_layers[0].data.foreach_set("uv", [0.2, 0.5] * 4)
    settings = {"image": palette, "interpolation": "Closest", "extension": extension}
    subjects.cut_out(pane, lambda tree: node(tree, "ShaderNodeTexImage", **settings).outputs[1])
    truth.group(pane)
    truth.assert_line(truth.line(), truth.ring(shape))


def sprite(alpha):
    """A card with a square in its middle, from an image that is opaque all around that tile."""
    texels = np.ones((16, 16, 4), np.float32)
    texels[4:8, 4:8, 3] = np.pad(np.full((2, 2), alpha), 1)
    atlas = bpy.data.images.new("Atlas", 16, 16, alpha=True)
    atlas.pixels = texels.ravel()
    atlas.pack()
    card = kit.card(size=(3, 3))
    card.data.uv_layers[0].data.foreach_set("uv", np.array([1, 1, 2, 1, 2, 2, 1, 2]) / 4)
    settings = {"image": atlas, "interpolation": "Closest"}
    subjects.cut_out(card, lambda tree: node(tree, "ShaderNodeTexImage", **settings).outputs[1])
    return card


def test_a_sprite_takes_nothing_from_its_neighbours(device):
    card = sprite(1)
    truth.group(card)
    for angle in (0.4, 0.7, 1, 1.6):
        card.rotation_euler = 0.3, 0.2, angle
        assert_cut()


def test_a_faint_sprite_keeps_its_line():
    shape = truth.shape(square := kit.card(size=(1.5, 1.5)))
    square.hide_render = True
    truth.group(sprite(0.4))
    truth.assert_line(truth.line(), truth.ring(shape))


def test_faint_layers_that_add_up_are_rendered():
    ball = kit.sphere(radius=1.7, segments=16)
    subjects.cut_out(ball, lambda tree: noise(tree, scale=3)[0])
    truth.group(ball)
    assert truth.line_and_renders()[1]


def traced_area(corners, pattern, alpha_at):
    points = np.pad(np.array(corners, np.float32), ((0, 0), (0, 1)))
    triangles, budget = np.array([(0, 1, 2), (0, 2, 3)]), Budget(10**6)
    tracer = Tracer(triangles, points, points, lambda rows: pattern(*rows[:, :2].T), budget)
    tracer.survey(alpha_at)
    cut = tracer.cut()
    a, b, c = cut.carry(points)[cut.triangles.T].astype(float)
    areas = np.cross(b - a, c - a)[:, 2] / 2
    assert areas.min() > -1e-3  # No piece is turned over.
    return areas.sum()


@pytest.mark.parametrize("seed", range(8))
def test_a_ring_of_any_width_has_its_area(seed):
    rng = np.random.default_rng(seed)
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * rng.uniform(200, 500, (4, 2))
    (x, y), radius, width = rng.uniform(-40, 40, 2), rng.uniform(30, 120), 0.6 * 2.0**seed / 2.5
    is_ridge = seed % 2  # The ring is in the pattern, or else between two thresholds.

    def pattern(across, up):
        outward = np.hypot(across - x, up - y) - radius
        return (np.abs(outward) if is_ridge else outward).astype(np.float32)

    area = traced_area(corners, pattern, lambda levels: 1.0 * (np.abs(levels) < width / 2))
    assert area / (2 * np.pi * radius) == pytest.approx(width, abs=2 * TOLERANCE)
