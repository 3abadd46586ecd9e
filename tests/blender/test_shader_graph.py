"""Shader nodes are either understood exactly or left to the engine."""

import random
import sys

import bpy
import numpy as np
import pytest
from scipy import ndimage

from outline_glow.render.masks.sets import find_mask_sets
from outline_glow.scene.geometry.extract import extract
from outline_glow.scene.groups import read_groups
from outline_glow.scene.materials import shader_graph
from outline_glow.scene.materials.visibility import VisibilityRules

from . import kit, stage, subjects, truth
from .subjects import node
from .test_rendered_masks import from_centre, hoop


@pytest.fixture(autouse=True)
def camera(scene):
    scene.outline_glow.device = "CPU"
    kit.camera((0, 0, 10), lens=65).rotation_euler = (0, 0, 0)


def masked():
    found = find_mask_sets(bpy.context.scene, bpy.context.view_layer)
    return {obj for each in found for obj in each.objects}


def visibility(obj):
    return VisibilityRules(bpy.context.scene).of_material(obj.data.materials[0])


def output(tree, kind, inputs=None, name=0, **settings):
    return node(tree, f"ShaderNode{kind}", inputs, **settings).outputs[name]


def random_number(tree, rng, depth):
    if depth == 0:
        return rng.choice([0, 1, rng.random(), rng.uniform(-1, 2)])
    a, b, c = (random_number(tree, rng, rng.randrange(depth)) for _ in range(3))
    operation = rng.choice([*shader_graph.MATH, *shader_graph.NON_MONOTONIC_MATH])
    maths = {"operation": operation, "use_clamp": rng.random() < 0.3, "mute": rng.random() < 0.1}
    makers = [
        *[lambda: output(tree, "Math", {0: a, 1: b, 2: c}, **maths)] * 4,
        lambda: output(tree, "MapRange", {0: a, 1: b, 3: c}),
        lambda: output(tree, "Mix", {0: a, 2: b, 3: c}),
        lambda: output(tree, "Clamp", {0: a, 1: b, 2: c}),
        lambda: output(tree, "ValToRGB", {0: a}, rng.randrange(2)),
        lambda: output(tree, "Invert", {0: a}),
        lambda: output(tree, "LightPath", name=rng.choice(["Is Camera Ray", "Is Shadow Ray"])),
        lambda: output(tree, rng.choice(["TexChecker", "LayerWeight"]), name=1),
    ]
    return rng.choice(makers)()


def random_shader(tree, rng, depth):
    if depth == 0:
        kind = rng.choice(["BsdfTransparent", "BsdfDiffuse", "BsdfPrincipled"])
        is_principled = kind == "BsdfPrincipled"
        return output(tree, kind, {"Alpha": random_number(tree, rng, 2)} if is_principled else {})
    a, b = (random_shader(tree, rng, rng.randrange(depth)) for _ in range(2))
    return output(tree, "MixShader", {0: random_number(tree, rng, 2), 1: a, 2: b})


@pytest.mark.main_path
def test_random_graphs_agree_with_cycles(scene):
    side, rng = 12, random.Random(1)
    kit.pixel_camera((2 * side, 2 * side))
    kit.assign(scene.cycles, samples=1024, max_bounces=0, pixel_filter_type="BOX")
    scene.render.film_transparent = True
    cards = [kit.card((2 * x + 1, 2 * y + 1, 0)) for y, x in np.ndindex(side, side)]
    for card in cards:
        subjects.shade(card, lambda tree: random_shader(tree, rng, 2))
    alphas = kit.render()[..., 3].reshape(side, 2, side, 2).mean(axis=(1, 3)).ravel()
    seen = list(map(visibility, cards))
    ours, is_exact = np.array([each.alpha for each in seen]), [each.is_exact for each in seen]
    assert 20 < sum(is_exact) < len(cards) - 20
    np.testing.assert_allclose(ours[is_exact], alphas[is_exact], atol=0.02)
    assert (ours > alphas - 0.02).all()


def facing(tree):
    return output(tree, "LayerWeight", name="Facing")


def facing_by_vectors(tree):
    geometry = node(tree, "ShaderNodeNewGeometry").outputs
    vectors = {0: geometry["Incoming"], 1: geometry["Normal"]}
    cosine = output(tree, "VectorMath", vectors, "Value", operation="DOT_PRODUCT")
    return output(tree, "Math", {0: 1, 1: cosine}, operation="SUBTRACT")


def ball_shown_where(angle, operation):
    ball = kit.sphere(radius=1.5, segments=32)
    ball.data.shade_smooth()
    subjects.cut_out(ball, lambda t: output(t, "Math", {0: angle(t), 1: 0.3}, operation=operation))
    return ball


@pytest.mark.parametrize(
    ("angle", "operation", "mask"),
    [
        (facing, "GREATER_THAN", "RENDERED"),
        (facing, "LESS_THAN", "AUTO"),
        (facing_by_vectors, "GREATER_THAN", "AUTO"),
    ],
)
def test_the_engine_says_what_shows_from_this_angle(angle, operation, mask):
    truth.group(ball_shown_where(angle, operation), mask=mask)
    truth.assert_fits(within=0.3)


@pytest.mark.parametrize("has_cut_out", [False, True])
def test_a_hologram_has_one_line_around_its_rim(has_cut_out):
    ball = ball_shown_where(facing, "GREATER_THAN")
    shape = ndimage.binary_fill_holes(truth.shape())
    if has_cut_out:
        card = hoop((1.7, 0, 0), 1.8)
        shape |= truth.shape(card)
        kit.select(ball, card)
        bpy.ops.object.join()
    truth.group(ball)
    truth.assert_line(truth.line(), truth.ring(shape), within=0.3, crossings=True)


def test_a_ticked_pane_with_a_faint_reflection_has_a_clean_line():
    pane = kit.card()
    pane.rotation_euler.z = 0.3
    expected = truth.ring(truth.shape())
    subjects.cut_out(pane, lambda tree: output(tree, "Fresnel"))
    truth.group(pane)
    truth.assert_line(truth.line(), expected)


@pytest.mark.parametrize("mask", ["AUTO", "RENDERED"])
def test_a_hologram_that_only_adds_light(mask):
    def added(tree):
        light = output(tree, "Emission", {"Color": (0, 0, 1, 1), "Strength": facing(tree)})
        return output(tree, "AddShader", {0: output(tree, "BsdfTransparent"), 1: light})

    ball = kit.sphere(radius=1.5, segments=32)
    expected = truth.ring(truth.shape())
    subjects.shade(ball, added)
    truth.group(ball, mask=mask)
    truth.assert_line(truth.line(), expected)


@pytest.mark.parametrize("clear", ["BsdfTransparent", "BsdfRefraction"])
def test_a_window_with_a_fresnel_reflection_hides_no_line(clear):
    def glass(tree):
        shaders = {1: output(tree, clear), 2: output(tree, "BsdfAnisotropic")}
        return output(tree, "MixShader", {0: output(tree, "Fresnel")} | shaders)

    disc = kit.disc()
    expected = truth.ring(truth.shape())
    subjects.shade(kit.card((0, 0, 2), (6, 6)), glass)
    truth.group(disc)
    truth.assert_line(truth.line(), expected, within=0.4)


def layered(tree):
    """Opaque, with colours and a mix that no analysis could follow."""
    noise = output(tree, "TexNoise")
    paint = output(tree, "BsdfPrincipled", {"Base Color": noise, "Transmission Weight": noise})
    rust = output(tree, "AddShader", {0: output(tree, "BsdfPrincipled"), 1: paint})
    return output(tree, "MixShader", {0: facing(tree), 1: paint, 2: rust})


def test_an_object_that_is_never_rendered_needs_no_rendered_mask():
    truth.group(kit.disc())
    card = hoop((0, 0, 1))
    card.hide_render = True
    assert not masked()
    card.keyframe_insert("hide_render")
    assert masked() == {card}


def test_an_opaque_material_needs_no_rendered_mask():
    card = kit.card()
    subjects.shade(card, layered)
    truth.group(card)
    assert not masked()


@pytest.mark.parametrize("is_driven", [False, True])
def test_a_fade_gives_its_alpha_on_each_frame_with_no_rendered_mask(scene, is_driven):
    def fading(tree):
        shaders = {1: output(tree, "BsdfTransparent"), 2: layered(tree)}
        mix = node(tree, "ShaderNodeMixShader", shaders)
        if is_driven:
            mix.inputs[0].driver_add("default_value").driver.expression = "frame / 4"
        for frame in () if is_driven else (1, 3, 4):
            mix.inputs[0].default_value = frame / 4
            mix.inputs[0].keyframe_insert("default_value", frame=frame)
        return mix.outputs[0]

    card = kit.card()
    subjects.shade(card, fading)
    truth.group(card)
    for frame in (1, 3, 4):
        scene.frame_set(frame)
        assert only_part().alpha == pytest.approx(frame / 4)
        assert not masked()


def test_one_layer_of_a_procedural_mix_that_fades_later(scene):
    card = kit.card()
    tree = subjects.shade(card, layered).node_tree
    for each in tree.nodes:
        if each.type == "BSDF_PRINCIPLED":
            each.inputs["Alpha"].keyframe_insert("default_value")
    truth.group(card)
    assert masked() == {card}


@pytest.mark.parametrize("kind", ["NodeReroute", "ShaderNodeClamp", "groups"])
def test_a_chain_deeper_than_pythons_stack(kind):
    def nested(tree):
        inner = None
        for _ in range(60):
            outer = bpy.data.node_groups.new("Level", "ShaderNodeTree")
            outer.interface.new_socket("Value", in_out="OUTPUT", socket_type="NodeSocketFloat")
            value = output(outer, "Group", node_tree=inner) if inner else 0.7
            node(inner := outer, "NodeGroupOutput", {0: value})
        return output(tree, "Group", node_tree=inner)

    def chain(tree):
        end = output(tree, "Clamp", {0: 0.7})
        for _ in range(60):
            end = node(tree, kind, {0: end}).outputs[0]
        return end

    card = kit.card()
    subjects.cut_out(card, nested if kind == "groups" else chain)
    truth.group(card)
    limit, depth, frame = sys.getrecursionlimit(), 0, sys._getframe()
    while frame := frame.f_back:
        depth += 1
    sys.setrecursionlimit(depth + 50)  # Blender itself takes seconds to link a longer chain.
    try:
        seen, objects = visibility(card), masked()
    finally:
        sys.setrecursionlimit(limit)
    assert (seen.alpha, objects) == (pytest.approx(0.7), set())


def test_no_image_is_loaded_unless_it_can_matter(tmp_path):
    ring = subjects.ring_image()
    ring.save(filepath=str(tmp_path / "ring.png"))
    hidden, far, near = kit.card(), kit.card((30, 0, 1)), kit.card((0, 0, 1))
    hidden.hide_render = True
    images = [bpy.data.images.load(str(tmp_path / "ring.png")) for _ in range(3)]
    for card, image in zip((hidden, far, near), images, strict=True):
        subjects.cut_out(
            card, lambda tree, image=image: output(tree, "TexImage", {}, 1, image=image)
        )
    truth.group(kit.disc())
    assert not masked()
    assert not any(image.has_data for image in images)
    loaded = []
    bpy.app.handlers.render_post.append(lambda *_: loaded.extend(i.has_data for i in images))
    kit.render()
    assert loaded[:2] == [False, False]


def only_part():
    groups = read_groups(bpy.context.scene, bpy.context.view_layer)
    (part,) = extract(bpy.context.evaluated_depsgraph_get(), groups, []).parts
    return part


def test_a_fade_by_the_objects_colour_needs_no_rendered_mask():
    card = kit.card()
    subjects.cut_out(card, lambda tree: output(tree, "ObjectInfo", name="Alpha"))
    card.color[3] = 0.3
    truth.group(card)
    assert (only_part().alpha, masked()) == (pytest.approx(0.3), set())


@pytest.mark.parametrize("other_half", [0.3, 1])
def test_a_pane_that_its_image_makes_faint_all_over(other_half):
    image = bpy.data.images.new("Atlas", 8, 8, alpha=True)
    image.pixels = [value for i in range(64) for value in (0, 0, 0, 0.3 if i < 32 else other_half)]
    image.pack()
    card = kit.card()
    card.rotation_euler.z = 0.3
    card.data.uv_layers[0].data.foreach_set("uv", (0.1, 0.1, 0.9, 0.1, 0.9, 0.4, 0.1, 0.4))
    expected = truth.ring(truth.shape())
    subjects.cut_out(card, lambda tree: output(tree, "TexImage", name="Alpha", image=image))
    truth.group(card)
    truth.assert_line(truth.line(), expected, crossings=True)
    assert only_part().alpha == pytest.approx(0.3, abs=0.01)


def test_a_one_sided_cut_out_needs_no_rendered_mask():
    def alpha(tree):
        ring = output(tree, "TexImage", name="Alpha", image=subjects.ring_image())
        back = output(tree, "NewGeometry", name="Backfacing")
        return output(tree, "Math", {0: ring, 1: back}, operation="SUBTRACT")

    cards = [kit.card((x, 0, 0), (2.4, 2.4)) for x in (-1.25, 1.25)]
    cards[0].rotation_euler.x = np.pi
    for card in cards:
        subjects.cut_out(card, alpha)
    truth.group(*cards)
    assert not masked()
    truth.assert_fits(within=0.3)


def test_a_dissolve_that_a_frame_handler_begins(tmp_path):
    def dissolving(tree):
        inputs = {0: from_centre(tree), 1: 0.4}
        spot = output(tree, "Math", inputs, operation="LESS_THAN")
        return output(tree, "Mix", {0: 0, 2: 1, 3: spot})

    card = kit.card(size=(3, 3))
    share = subjects.cut_out(card, dissolving).node_tree.nodes["Mix"].inputs[0]
    share.default_value = 1
    expected, share.default_value = truth.ring(truth.shape()), 0
    truth.group(card)
    bpy.app.handlers.frame_change_pre.append(
        lambda scene, *_: setattr(share, "default_value", scene.frame_current - 1)
    )
    truth.assert_line(stage.render_frames(tmp_path, 1, 2)[1][..., 0], expected)


def test_the_line_of_a_procedural_cut_out_fades_with_it():
    card, plain = hoop((-1.2, 0, 0), 2), kit.disc((1.4, 0, 0), 0.8)
    subjects.cut_out(plain, lambda tree: 0.03)
    truth.group(card)
    truth.group(plain)
    tree = card.data.materials[0].node_tree
    shaders = {1: output(tree, "BsdfTransparent"), 2: tree.nodes["Mix Shader"].outputs[0]}
    subjects.shade(card, lambda tree: output(tree, "MixShader", {0: 0.03} | shaders))
    masked_line, plain_line = (half.max() for half in np.hsplit(truth.line(), 2))
    assert 0.1 < plain_line < 0.4
    assert masked_line == pytest.approx(plain_line, abs=0.02)
