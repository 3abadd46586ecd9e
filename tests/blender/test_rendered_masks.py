"""Shapes that only the engine knows, as subjects and as occluders."""

import bpy
import numpy as np
import pytest
from scipy import ndimage

from . import kit, stage, subjects, truth
from .subjects import node

GREEN = (0, 1, 0)


@pytest.fixture(autouse=True)
def from_above(scene):
    kit.assign(scene.render, resolution_x=120, resolution_y=90)
    scene.cycles.samples = 1
    scene.outline_glow.device = "CPU"
    return kit.camera((0.3, -1, 9), (0, 0, 0))


def from_centre(tree):
    """0 in the middle of a card, 0.5 in the middle of its edges."""
    inputs = {0: node(tree, "ShaderNodeTexCoord").outputs["UV"], 1: (0.5, 0.5, 0)}
    return node(tree, "ShaderNodeVectorMath", inputs, operation="DISTANCE").outputs["Value"]


def hoop(location=(0, 0, 0), size=3, color=(0, 0, 1)):
    """A card that a procedural alpha cuts to a ring."""

    def band(tree):
        inputs = {0: from_centre(tree), 1: 0.35, 2: 0.11}
        return node(tree, "ShaderNodeMath", inputs, operation="COMPARE").outputs[0]

    card = kit.card(location, (size, size), color)
    subjects.cut_out(card, band)
    return card


def pushed(obj, height, scale):
    """`height(tree)` returns a value or an output."""
    material = obj.data.materials[0]
    tree, material.displacement_method = material.node_tree, "DISPLACEMENT"
    inputs = {"Height": height(tree), "Midlevel": 0, "Scale": scale}
    push = node(tree, "ShaderNodeDisplacement", inputs)
    tree.links.new(push.outputs[0], tree.nodes["Material Output"].inputs["Displacement"])
    return obj


def displaced(distance):
    def noise(tree):
        return node(tree, "ShaderNodeTexNoise", {"Scale": 1.5, "Detail": 0}).outputs[0]

    return pushed(kit.sphere(radius=0.5, segments=32), noise, distance)


def fog(obj, density):
    """`density(tree)` returns the output that fills the object."""
    if bpy.app.version >= (5, 0):
        bpy.context.scene.cycles.volume_biased = True  # The default takes seconds to prepare.
    tree = obj.data.materials[0].node_tree
    tree.links.clear()
    volume = node(tree, "ShaderNodeVolumePrincipled", {"Density": density(tree)})
    tree.links.new(volume.outputs[0], tree.nodes["Material Output"].inputs["Volume"])
    return obj


def pieces(drawn):
    return ndimage.label(drawn > 0.05, np.ones((3, 3)))[1]


@pytest.mark.main_path
def test_a_procedural_cut_out_and_its_hole(device):
    card = hoop()
    truth.group(card)
    before = stage.snapshot(), card.users, card.users_scene, list(card.keys())
    truth.assert_fits()
    assert (stage.snapshot(), card.users, card.users_scene, list(card.keys())) == before


def test_a_cut_out_by_window_coordinates():
    def left_half(tree):
        place = node(
            tree, "ShaderNodeSeparateXYZ", {0: node(tree, "ShaderNodeTexCoord").outputs["Window"]}
        )
        return node(
            tree, "ShaderNodeMath", {0: place.outputs[0], 1: 0.4}, operation="LESS_THAN"
        ).outputs[0]

    card = kit.card((-0.8, 0, 0))
    subjects.cut_out(card, left_half)
    truth.group(card)
    truth.assert_fits()


def test_the_geometry_mask_takes_the_whole_card():
    card = hoop()
    truth.group(card, mask="GEOMETRY")
    drawn = truth.line()
    card.data.materials.clear()
    truth.assert_line(drawn, truth.ring(truth.shape()))


def test_workbench_renders_its_own_masks(scene):
    scene.render.engine = "BLENDER_WORKBENCH"
    scene.display.shading.light = "FLAT"
    front, back = hoop((-0.6, 0, 1), 2), hoop((0.8, 0.2, 0))
    front.color, back.color = (1, 0, 0, 1), (0, 1, 0, 1)
    for card in (front, back):
        card.data.materials[0].diffuse_color = (0, 0, 0, 1)
    truth.group(front, back, mask="RENDERED", use_object_color=True)
    picture = kit.render()
    truth.assert_line(picture[..., 0] + picture[..., 1], truth.ring(truth.shape()), within=0.25)
    assert picture[:, :33, 1].max() < 0.01
    assert picture[:, 80:, 0].max() < 0.01


@pytest.mark.main_path
def test_true_displacement_far_beyond_the_mesh():
    truth.group(displaced(2))
    truth.assert_fits()


@pytest.mark.parametrize("seed", range(6))
def test_displacement_stays_within_the_mask(seed):
    """Heights at either end of a texture's range, on an object that is stretched and turned."""
    rng, card = np.random.default_rng(seed), kit.card(size=(1.5, 1.5))
    card.rotation_euler, card.scale = (1, *rng.uniform(-0.5, 0.5, 2)), rng.uniform(0.7, 1.5, 3)
    material = card.data.materials[0]
    tree, material.displacement_method = material.node_tree, "DISPLACEMENT"
    height = node(tree, "ShaderNodeTexGradient").outputs[1]
    if seed % 3 == 1:
        height = node(tree, "ShaderNodeValToRGB", {0: height}).outputs[0]
        height.node.color_ramp.elements[1].color = (1.5, 1.5, 1.5, 1)
    elif seed % 3 == 2:
        height = from_centre(tree)  # which has no bounds
    inputs = {"Height": height, "Midlevel": seed % 2, "Scale": rng.choice([-0.7, 0.7])}
    push = node(tree, "ShaderNodeDisplacement", inputs)
    tree.links.new(push.outputs[0], tree.nodes["Material Output"].inputs["Displacement"])
    truth.group(card)
    truth.assert_line(truth.line(), truth.ring(truth.shape()), crossings=True)


@pytest.mark.parametrize("is_half_clear", [False, True])
def test_adaptive_subdivision_with_no_levels(scene, is_half_clear):
    box = kit.box(size=(3, 3, 3))
    if is_half_clear:
        box.data.materials.append(kit.emission(subjects.BLUE))
        subjects.cut_out(box, lambda tree: 0, slot=1)
        for face in box.data.polygons:
            face.material_index = face.center.x < 0.1
    modifier = box.modifiers.new("Smooth", "SUBSURF")
    modifier.levels = modifier.render_levels = 0
    if bpy.app.version >= (5, 0):
        modifier.use_adaptive_subdivision = True
    else:
        scene.cycles.feature_set, box.cycles.use_adaptive_subdivision = "EXPERIMENTAL", True
    truth.group(box)
    before = len(bpy.data.materials)
    truth.assert_fits()
    assert len(bpy.data.materials) == before


@pytest.mark.parametrize("occlusion", ["DEPTH", "VISIBLE", "XRAY", "HIDDEN"])
@pytest.mark.parametrize(
    ("cut_out", "kind"), [("subject", "CPU"), ("occluder", "CPU"), ("both", "GPU")]
)
def test_occlusion(scene, cut_out, kind, occlusion):
    scene.outline_glow.device = kind
    subject = kit.disc((0.5, 0, 0), 1.4) if cut_out == "occluder" else hoop((0.5, 0, 0), 3.4)
    hider = kit.card((-0.7, -0.3, 2), (1, 5)) if cut_out == "subject" else hoop((-0.9, -0.3, 2))
    truth.group(subject, occlusion=occlusion, hidden_color=(1, 0, 0, 1))
    shapes = truth.shape(subject), truth.shape(hider)
    truth.assert_line(truth.line(), truth.occluded_line(occlusion, *shapes), crossings=True)


def test_a_displaced_occluder_whose_mesh_is_elsewhere():
    subject, hider = kit.disc((1.6, 0.5, -7), 1.8), displaced(2)
    hider.location.x = -1.2
    truth.group(subject)
    shapes = truth.shape(subject), truth.shape(hider)
    assert (truth.ring(shapes[0]) & shapes[1]).any()
    truth.assert_line(truth.line(), truth.occluded_line("DEPTH", *shapes), crossings=True)


@pytest.mark.parametrize(
    ("place", "is_rendered"),
    [((0.6, 0, -3), False), ((0, 0, 14), False), ((12, 0, 2), False), ((0.9, 0, -0.7), True)],
    ids=["behind", "behind the camera", "aside", "rising through it"],
)
def test_a_displaced_occluder_is_rendered_only_if_it_can_reach(place, is_rendered):
    truth.group(kit.disc((0, 0, 0), 1.4), occlusion="VISIBLE")
    alone = truth.line()
    displaced(1.5).location = place
    drawn, has_rendered = truth.line_and_renders()
    assert has_rendered == is_rendered
    assert np.allclose(drawn, alone, atol=0.1) != is_rendered


def test_a_displaced_subject_sinks_behind_a_displaced_occluder():
    subject = pushed(kit.card(size=(3, 3)), lambda tree: 1, -2)
    hider = pushed(kit.card((1, 0, -1)), lambda tree: 1, 0.1)
    truth.group(subject, occlusion="VISIBLE")
    expected = truth.occluded_line("VISIBLE", truth.shape(subject), truth.shape(hider))
    truth.assert_line(truth.line(), expected, crossings=True)


def test_displacement_that_could_reach_past_a_wide_camera(from_above):
    def low(tree):
        place = node(tree, "ShaderNodeCombineXYZ", {0: 0.02}).outputs[0]
        return node(tree, "ShaderNodeTexGradient", {0: place}).outputs[1]

    from_above.data.lens = 8
    truth.group(pushed(kit.card((2.3, -1, 7.6), (0.8, 0.8)), low, 3))
    truth.assert_fits()


def test_a_cut_out_holdout_hides_the_line():
    subject, hider = kit.disc((0.5, 0, 0), 1.4), hoop((-0.9, -0.3, 2))
    truth.group(subject)
    expected = truth.occluded_line("DEPTH", truth.shape(subject), truth.shape(hider))
    hider.is_holdout = True
    truth.assert_line(truth.line(), expected, crossings=True)


def test_a_cut_out_in_a_background_set_hides_the_line(scene):
    subject, hider = kit.disc((0.5, 0, 0), 1.4), hoop((-0.9, -0.3, 2))
    truth.group(subject)
    expected = truth.occluded_line("DEPTH", truth.shape(subject), truth.shape(hider))
    scene.background_set = bpy.data.scenes.new("Set")
    scene.background_set.collection.children.link(subjects.hidden(hider))
    scene.background_set.view_layers[0].update()
    truth.assert_line(truth.line(), expected, crossings=True)


def test_a_frame_of_four_pixels_lies_on_the_line():
    kit.pixel_camera((4, 4))
    truth.group(kit.disc((-22, 2, 0), 20), width=10, mask="RENDERED")
    assert truth.line().min() > 0.99


def test_a_volume_object_has_a_line():
    ball = kit.sphere(radius=1.2, segments=16)
    cloud = kit.link("Cloud", bpy.data.volumes.new("Cloud"))
    cloud.data.materials.append(kit.emission(GREEN))
    fog(cloud, lambda tree: 1)
    kit.assign(cloud.modifiers.new("Fill", "MESH_TO_VOLUME"), object=ball, density=20)
    cloud.modifiers["Fill"].interior_band_width = 0.05
    expected, ball.hide_render = truth.ring(truth.shape(ball)), True
    truth.group(cloud)
    truth.assert_line(truth.line(), expected, within=0.8, crossings=True)


def test_a_cut_out_standing_on_a_floor_keeps_its_whole_line(from_above):
    kit.card((0, 0, 0), (30, 30), GREEN)
    card = hoop((0, 0, 1.38))
    card.rotation_euler.x = np.pi / 2
    kit.camera((3, -8, 5), (0, 0, 1))
    truth.group(card)
    truth.assert_fits(card)


@pytest.mark.main_path
def test_of_three_instances_of_a_cut_out_only_the_ticked_one():
    collection = subjects.hidden(hoop(size=2))
    empties = [subjects.instance(collection, (x, 0, 0)) for x in (-2.2, 0, 2.2)]
    truth.group(empties[2])
    truth.assert_fits(empties[2])


@pytest.mark.parametrize("kind", ["nodes", "nested", "particles", "vertices", "set material"])
def test_scattered_cut_outs(kind):
    leaf = hoop(size=1.6)
    if kind == "vertices":
        ticked, leaf.parent = leaf, kit.card()
        kit.assign(leaf.parent, instance_type="VERTS", show_instancer_for_render=False)
    elif kind == "particles":
        ticked = subjects.particles()
        kit.assign(
            ticked.particle_systems[0].settings,
            instance_object=leaf,
            count=3,
            emit_from="VERT",
            use_emit_random=False,
        )
        leaf.rotation_euler.y, leaf.hide_render = np.pi / 2, True
        ticked.particle_systems[0].settings.use_rotation_instance = True
    elif kind == "set material":
        leaf.hide_render, inputs = True, {"Material": leaf.data.materials[0]}
        ticked = subjects.geometry_nodes(
            kit.card(size=(3, 3)),
            lambda tree, mesh: node(tree, "GeometryNodeSetMaterial", inputs | {0: mesh}).outputs[0],
        )
    else:
        subjects.hidden(leaf)
        ticked = subjects.scatter(leaf)
        ticked = subjects.instance(subjects.hidden(ticked)) if kind == "nested" else ticked
    truth.group(ticked)
    truth.assert_line(truth.line(), truth.ring(truth.shape()), crossings=True)


@pytest.mark.parametrize("instanced", [False, True])
@pytest.mark.parametrize("mask", ["AUTO", "RENDERED"])
def test_separate_lines_in_object_colours(device, mask, instanced):
    make = hoop if mask == "AUTO" else lambda: kit.card(size=(2.4, 2.4))
    if instanced:
        collection = subjects.hidden(make())
        front, back = subjects.instance(collection), subjects.instance(collection)
    else:
        front, back = make(), make()
    kit.assign(front, name='Front "é"', location=(-0.6, 0.3, 2), color=(1, 0, 0, 1))
    kit.assign(back, location=(0.7, -0.2, 0), color=(0, 1, 0, 1))
    truth.group(front, back, mask=mask, separate=True, use_object_color=True)
    picture, near, far = kit.render(), truth.shape(front), truth.shape(back)
    apart = truth.distance(near) > truth.WIDTH + 2
    truth.assert_line(picture[..., 1] * truth.coarse(apart), truth.ring(far) & apart)
    apart = ~truth.ring(far, truth.WIDTH + 2) & (truth.distance(~far) > 3) | (
        truth.distance(far) > truth.WIDTH + 2
    )
    truth.assert_line(picture[..., 0] * truth.coarse(apart), truth.ring(near) & apart)


def test_two_groups_each_get_their_whole_silhouette():
    front, back = hoop((-0.6, 0.3, 2)), hoop((0.7, -0.2, 0))
    truth.group(back, occlusion="XRAY")
    truth.group(front, width=0)
    truth.assert_fits(back)


def test_each_view_layer_has_its_own_masks(scene):
    subject, hider = hoop((0.5, 0, 0), 3.4), hoop((-0.9, -0.3, 2))
    scene.collection.children.link(subjects.hidden(hider))
    truth.group(subject)
    shapes = truth.shape(subject), truth.shape(hider)
    first, second = bpy.context.view_layer, scene.view_layers.new("Second")
    second.layer_collection.children[0].exclude = True
    with bpy.context.temp_override(view_layer=second):
        truth.group(subject, color=(0, 1, 0, 1))
    _, layers, _ = stage.new_compositor()
    for layer, channel, occlusion in ((first, 0, "DEPTH"), (second, 1, "XRAY")):
        layers.layer = layer.name
        expected = truth.occluded_line(occlusion, *shapes)
        truth.assert_line(kit.render()[..., channel], expected, crossings=True)


def test_a_group_that_is_switched_on_and_an_object_that_is_hidden_midway(scene, tmp_path):
    card = hoop()
    group = truth.group(card)
    expected = truth.ring(truth.shape())
    for frame in (1, 2, 3):
        group.style.enabled, card.hide_render = frame > 1, frame > 2
        group.style.keyframe_insert("enabled", frame=frame)
        card.keyframe_insert("hide_render", frame=frame)
    scene.frame_set(1)
    off, on, hidden = stage.render_frames(tmp_path, 1, 3)
    assert not off[..., 0].any()
    truth.assert_line(on[..., 0], expected)
    assert not hidden[..., :3].any()


def test_a_cut_out_far_from_any_line_is_not_rendered(scene):
    truth.group(kit.disc((-2, 0, 0), 0.5))
    hider = hoop((2, 0, 1), 1)
    rendered = set()
    # Handlers end with the file.
    bpy.app.handlers.frame_change_post.append(lambda scene, _: rendered.add(scene.session_uid))
    kit.render()
    assert rendered == {scene.session_uid}
    hider.location.x = -1.5
    rendered.clear()
    kit.render()
    assert len(rendered) == 3  # The mask's scene, and the one that draws the outline after it.


def test_a_falling_rigid_body(scene, tmp_path):
    card = hoop(size=2)
    scene.gravity = (300, 0, 0)
    kit.select(card)
    bpy.ops.rigidbody.object_add()
    truth.group(card)
    for frame in (1, 2, 3):
        scene.frame_set(frame)  # A render does not run the simulation.
    last = stage.render_frames(tmp_path, 1, 3)[-1]
    line_x, card_x = (ndimage.center_of_mass(last[..., i])[1] for i in (0, 2))
    assert card_x > 70
    assert line_x == pytest.approx(card_x, abs=0.5)


@pytest.mark.parametrize("opacity", [0.1, 0.3, 0.5, 0.8])
def test_a_half_transparent_card_has_one_clean_line(opacity):
    card = kit.card(size=(3, 2))
    card.rotation_euler.z = 0.3
    expected = truth.ring(truth.shape())
    subjects.cut_out(card, lambda tree: opacity)
    truth.group(card, mask="RENDERED")
    drawn = truth.line()
    assert pieces(drawn) == 1
    truth.assert_line(drawn, expected, within=0.35, crossings=True)


@pytest.mark.parametrize("mask", ["AUTO", "RENDERED"])
@pytest.mark.parametrize("softness", [0.03, 0.1, 0.3])
def test_a_soft_edge_has_one_line_where_it_is_half_opaque(softness, mask):
    def fading(tree):
        inputs = {0: from_centre(tree), 1: 0.33 + softness / 2, 2: 0.33 - softness / 2}
        return node(tree, "ShaderNodeMapRange", inputs).outputs[0]

    card = kit.card(size=(4, 4))
    subjects.cut_out(card, fading)
    truth.group(card, mask=mask)
    drawn = truth.line()
    assert pieces(drawn) == 1
    half_opaque = kit.disc(radius=4 * 0.33)
    truth.assert_line(drawn, truth.ring(truth.shape(half_opaque)), within=0.5, crossings=True)


def test_a_volume_has_one_line_around_what_shows():
    def core(tree):
        position = node(tree, "ShaderNodeNewGeometry").outputs["Position"]
        length = node(tree, "ShaderNodeVectorMath", {0: position}, operation="LENGTH")
        inputs = {0: length.outputs["Value"], 1: 1.3, 2: 0, 4: 3}
        return node(tree, "ShaderNodeMapRange", inputs).outputs[0]

    truth.group(fog(kit.box(size=(3.5, 3.5, 3.5)), core))
    drawn = truth.line()
    assert pieces(drawn) == 1
    # Beer's law along rays that pass the centre at each distance.
    passing, along = np.ogrid[0:1.3:200j, -1.3:1.3:200j]
    alpha = 1 - np.exp(-2.6 * (3 - 3 * np.hypot(passing, along) / 1.3).clip(0).mean(axis=1))
    half_opaque = kit.sphere(radius=passing[alpha > alpha[0] / 2].max())
    truth.assert_line(drawn, truth.ring(truth.shape(half_opaque)), within=0.8, crossings=True)


def test_a_wire_thinner_than_a_pixel_beside_a_solid_is_unbroken(scene):
    kit.pixel_camera()
    wire = kit.card((60, 45, 0), (100, 0.3))
    wire.rotation_euler.z = 0.6
    truth.group(wire, kit.disc((30, 65, 0), 10), mask="RENDERED")
    thickness = truth.line()[:, 55:95].sum(axis=0) * np.cos(0.6)
    np.testing.assert_allclose(thickness, 2 * truth.WIDTH + 0.3, atol=0.7)


def test_a_surface_that_few_samples_meet_has_one_line():
    card = kit.card(size=(4, 3))
    subjects.principled(card, Alpha=0.04)
    truth.group(card, mask="RENDERED")
    drawn = truth.line()
    assert pieces(drawn) == 1
    assert not drawn[30:60, 40:80].any()
