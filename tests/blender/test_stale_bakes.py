"""A bake is out of date after any change to its outlines, and after no other."""

import os
from types import SimpleNamespace

import bpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from outline_glow.bake import record
from outline_glow.bake.record import Status
from outline_glow.host import compat

from . import kit, stage
from .outlines import user_collection
from .stage import save
from .test_bake import bake, drive


def build(has_disabled=False):
    """An outlined disc that moves, and things of every kind that edits treat apart."""
    scene = kit.new_file()
    disc, group = stage.ringed_disc()
    stage.move(disc, 22, 30)
    for frame in (1, 3):
        group.style.gap = scene["keyed"] = disc["keyed"] = float(frame)
        group.style.keyframe_insert("gap", frame=frame)
        for owner in (scene, disc):
            owner.keyframe_insert('["keyed"]', frame=frame)
    for name in ("Wall", "Disabled", "Excluded"):
        user_collection(name, kit.box((50, 10, 0), name=name))
    kit.assign(scene.objects["Disabled"], hide_viewport=True, hide_render=not has_disabled)
    scene.view_layers[0].layer_collection.children["Excluded"].exclude = True
    kit.link("Lamp", bpy.data.lights.new("Lamp", "POINT"))
    bpy.ops.object.armature_add()
    scene.frame_end = 1
    it = SimpleNamespace(**{obj.name.lower(): obj for obj in bpy.data.objects})
    it.scene, it.layer, it.group = scene, scene.view_layers[0], group
    return it


def status():
    return record.status(bpy.context.scene)


def in_mode(obj, mode, *operators):
    kit.select(obj)
    bpy.ops.object.mode_set(mode=mode)
    for operator in operators:
        operator()
    bpy.ops.object.mode_set(mode="OBJECT")


def rename(*things):
    for thing in things:
        thing.name += " renamed"


def move_and_put_back(it):
    home = it.wall.location.x
    for x in (1, 2, home):
        it.wall.location.x = x
        it.layer.update()


def toggle(struct, name):
    for _ in range(2):
        setattr(struct, name, not getattr(struct, name))
        bpy.context.view_layer.update()


def grade(it):
    tree, layers, output = stage.new_compositor()
    tree.links.new(stage.darken(tree, layers.outputs[0]), output)


def purge(it):
    bpy.data.meshes.new("Unused").materials.append(kit.emission((1, 1, 1)))
    it.layer.update()
    bpy.data.orphans_purge(do_recursive=True)


def wall_in_a_background_set(it):
    scenery = bpy.data.scenes.new("Set")
    scenery.collection.objects.link(bpy.data.objects.new("Set", it.wall.data))
    scenery.view_layers[0].update()
    it.scene.background_set = scenery


def emission(obj):
    return kit.nodes_of(obj.data.materials[0])["Emission"].inputs["Strength"]


def move_vertex(obj):
    obj.data.vertices[5].co.x += 1


def rename_and_move(it):
    rename(it.wall)
    it.wall.location.x += 1


def hide_everywhere(it):
    it.wall.hide_viewport = it.wall.hide_render = True


def hide_after_a_removal(it):
    image = bpy.data.images.new("Unused", 1, 1)
    it.layer.update()
    bpy.data.images.remove(image)
    it.wall.hide_render = True


def select_all(kind):
    return lambda: kind.select_all(action="SELECT")


HARMLESS = {
    "rename objects": lambda it: rename(it.disc, it.wall, it.camera),
    "rename data": lambda it: rename(it.disc.data, it.disc.data.materials[0], it.camera.data),
    "rename holders": lambda it: rename(it.scene, it.layer, it.group, *it.wall.users_collection),
    "rename action": lambda it: rename(it.disc.animation_data.action),
    "select": lambda it: kit.select(it.disc, it.wall),
    "select faces": lambda it: in_mode(it.disc, "EDIT", select_all(bpy.ops.mesh)),
    "select bones": lambda it: in_mode(it.armature, "POSE", select_all(bpy.ops.pose)),
    "frame_set": lambda it: it.scene.frame_set(it.scene.frame_current % 3 + 1),
    "frame_current": lambda it: setattr(it.scene, "frame_current", 2),
    "cancelled move": move_and_put_back,
    "hide and show": lambda it: toggle(it.wall, "hide_render"),
    "eye": lambda it: it.wall.hide_set(not it.wall.hide_get()),
    "wireframe": lambda it: toggle(it.wall, "show_wire"),
    "samples": lambda it: kit.assign(it.scene.cycles, samples=2, seed=3, diffuse_bounces=1),
    "output": lambda it: kit.assign(it.scene.render, filepath="//a", use_overwrite=False),
    "smaller": lambda it: setattr(it.scene.render, "resolution_percentage", 50),
    "world": lambda it: kit.world((1, 1, 1)),
    "lamp": lambda it: (setattr(it.lamp.data, "energy", 5), setattr(it.lamp.location, "x", 1)),
    "new lamp": lambda it: kit.link("Lamp", bpy.data.lights.new("Lamp", "SUN")),
    "grade": grade,
    "purge": purge,
    "render": lambda it: kit.render(),
}
CHANGES = {
    "style": lambda it: setattr(it.group.style, "width", 9),
    "members": lambda it: it.group.collection.objects.unlink(it.disc),
    "keyframe": lambda it: stage.move(it.disc, 23),
    "style's keyframe": lambda it: it.group.style.keyframe_insert("gap", frame=2),
    "no action": lambda it: setattr(it.disc.animation_data, "action", None),
    "vertex": lambda it: move_vertex(it.disc),
    "edit mode": lambda it: in_mode(it.disc, "EDIT", select_all(bpy.ops.mesh), bpy.ops.mesh.poke),
    "modifier": lambda it: it.disc.modifiers.new("Array", "ARRAY"),
    "constraint": lambda it: setattr(it.wall.constraints.new("COPY_LOCATION"), "target", it.disc),
    "parent": lambda it: setattr(it.wall, "parent", it.disc),
    "driver": lambda it: drive(it.wall, "scale", 0, it.scene, "frame_current"),
    "pose": lambda it: setattr(it.armature.pose.bones[0].location, "x", 1),
    "occluder": lambda it: kit.box((20, 20, 10)),
    "deleted": lambda it: bpy.data.objects.remove(it.wall),
    "hidden": lambda it: setattr(it.disc, "hide_render", True),
    "hidden everywhere": hide_everywhere,
    "hidden after a removal": hide_after_a_removal,
    "renamed and moved": rename_and_move,
    "holdout": lambda it: setattr(it.disc, "is_holdout", True),
    "collection hidden": lambda it: setattr(it.wall.users_collection[0], "hide_render", True),
    "included": lambda it: setattr(it.layer.layer_collection.children[2], "exclude", False),
    "material": lambda it: setattr(emission(it.disc), "default_value", 2),
    "other material": lambda it: it.disc.data.materials.__setitem__(0, it.wall.data.materials[0]),
    "disabled object": lambda it: setattr(it.disabled.location, "x", 1),
    "disabled mesh": lambda it: move_vertex(it.disabled),
    "disabled material": lambda it: setattr(emission(it.disabled), "default_value", 2),
    "scene property": lambda it: it.scene.__setitem__("cut", 0.5),
    "camera": lambda it: setattr(it.camera.data, "shift_x", 0.1),
    "cut": lambda it: setattr(it.scene.timeline_markers.new("Cut"), "camera", it.wall),
    "size": lambda it: setattr(it.scene.render, "resolution_x", 50),
    "larger": lambda it: setattr(it.scene.render, "resolution_percentage", 200),
    "exposure": lambda it: setattr(it.scene.view_settings, "exposure", 1),
    "shutter": lambda it: setattr(it.scene.cycles, "rolling_shutter_type", "TOP"),
    "background set": wall_in_a_background_set,
    "ray tracing": lambda it: setattr(it.scene.eevee, "use_raytracing", True),
    "workbench": lambda it: setattr(it.scene.display.shading, "show_xray", True),
    "include": lambda it: setattr(it.layer, "use_solid", False),
    "range": lambda it: setattr(it.scene, "frame_end", 2),
}


@pytest.fixture
def it(tmp_path):
    built = build()
    bake(tmp_path)
    return built


@pytest.mark.main_path
def test_what_shapes_no_outline_leaves_a_bake_in_use(it, tmp_path):
    for name, action in HARMLESS.items():
        action(it)
        assert status() == Status.IN_USE, name
    save(tmp_path / "shot.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert status() == Status.IN_USE


@pytest.mark.main_path
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_puts_a_bake_out_of_date(change, tmp_path):
    it = build(has_disabled="disabled" in change)
    bake(tmp_path)
    CHANGES[change](it)
    it.scene.frame_set(2)  # It evaluates the edit together with all that is animated.
    assert status() in (Status.CHANGED, Status.INCOMPLETE)


_harmless = st.lists(st.sampled_from(sorted(HARMLESS.keys() - {"smaller"})), max_size=3)


@settings(max_examples=30)
@given(_harmless, st.sampled_from([None, *CHANGES]), _harmless)
def test_no_harmless_actions_hide_a_change(tmp_path_factory, before, change, after):
    """With no update between them, as in a script."""
    it = build(has_disabled="disabled" in str(change))
    bake(tmp_path_factory.mktemp("bake"))
    for name in before:
        HARMLESS[name](it)
    if change:
        CHANGES[change](it)
    for name in after if change not in ("deleted", "cut") else ():
        HARMLESS[name](it)
    assert (status() == Status.IN_USE) == (change is None)


def setting(struct, name, value):
    return lambda: setattr(struct, name, value)


def unkeyed_component(disc):
    disc.keyframe_insert("scale", index=0)
    return setting(disc.scale, "y", 2)


def unkeyed_custom_component(disc):
    disc["size"] = [1.0, 1.0]
    disc.keyframe_insert('["size"]', index=0)
    return lambda: disc["size"].__setitem__(1, 2.0)


def under_a_muted_curve(disc):
    compat.action_curves(disc.animation_data)[1].mute = True
    return setting(disc.location, "y", 2)


def under_a_muted_driver(disc):
    disc.driver_add("scale", 0).mute = True
    return setting(disc.scale, "x", 2)


def under_a_muted_track(disc):
    track = disc.animation_data.nla_tracks.new()
    track.strips.new("Strip", 1, disc.animation_data.action)
    track.mute, disc.animation_data.action = True, None
    return setting(disc.location, "y", 2)


def rest_pose_still_in_edit_mode(disc):
    bpy.ops.object.armature_add()
    rig = disc.modifiers.new("Rig", "ARMATURE").object = bpy.context.object

    def change():
        bpy.ops.object.mode_set(mode="EDIT")
        rig.data.edit_bones[0].roll = 1

    return change


def ocean_resolution(disc):
    ocean = disc.modifiers.new("Ocean", "OCEAN")
    ocean.resolution = ocean.viewport_resolution = 2
    return setting(ocean, "resolution", 3)


def curve_dimensions(disc):
    return setting(
        kit.link("Curve", bpy.data.curves.new("Curve", "CURVE")).data, "dimensions", "3D"
    )


def action_of_a_curve(disc):
    curve = kit.link("Curve", bpy.data.curves.new("Curve", "CURVE")).data
    curve.keyframe_insert("bevel_depth")
    return setting(curve.animation_data, "action", None)


def hidden_metaball(disc):
    ball = kit.link("Ball", bpy.data.metaballs.new("Ball")).data.elements.new()
    return setting(ball, "hide", True)


def texture_space(disc):
    disc.data.use_auto_texspace = False
    return setting(disc.data, "texspace_size", (3, 3, 3))


def rendered_uv_map(disc):
    disc.data.uv_layers.new()
    return setting(disc.data.uv_layers.new(), "active_render", True)


def material_output(disc):
    output = kit.nodes_of(disc.data.materials[0]).new("ShaderNodeOutputMaterial")
    return setting(output, "is_active_output", True)


def pinned_shape_key(disc):
    disc.shape_key_add()
    disc.shape_key_add()
    disc.show_only_shape_key = True
    return setting(disc, "active_shape_key_index", 1)


def object_blur(disc):
    return lambda: setattr(disc.cycles, "use_motion_blur", False)


def driver_input(disc):
    drive(disc, "scale", 0, bpy.context.scene.world, "color[0]", "1 + var")
    return setting(bpy.context.scene.world, "color", (1, 1, 1))


def geometry_nodes_input(disc):
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    key = tree.interface.new_socket("Size", socket_type="NodeSocketFloat").identifier
    modifier = disc.modifiers.new("Nodes", "NODES")
    modifier.node_group = tree
    if hasattr(modifier, "properties"):
        return setting(getattr(modifier.properties.inputs, key), "value", 2.0)
    return lambda: modifier.__setitem__(key, 2.0)


def combed_hair(disc):
    disc.modifiers.new("Hair", "PARTICLE_SYSTEM")
    kit.assign(disc.particle_systems[0].settings, type="HAIR", count=3)
    kit.select(disc)

    def rekey(keys):
        bpy.ops.particle.particle_edit_toggle()
        bpy.ops.particle.select_all(action="SELECT")
        bpy.ops.particle.rekey(keys_number=keys)
        bpy.ops.particle.particle_edit_toggle()

    rekey(3)
    return lambda: rekey(4)


@pytest.mark.main_path
@pytest.mark.parametrize(
    "prepare",
    [
        *(unkeyed_component, unkeyed_custom_component, driver_input, geometry_nodes_input),
        *(under_a_muted_curve, under_a_muted_driver, under_a_muted_track),
        *(rest_pose_still_in_edit_mode, ocean_resolution, curve_dimensions, hidden_metaball),
        *(texture_space, rendered_uv_map, material_output, pinned_shape_key, object_blur),
        *(combed_hair, action_of_a_curve),
    ],
)
def test_a_change_that_is_easy_to_miss_puts_a_bake_out_of_date(scene, prepare, tmp_path):
    disc, _ = stage.ringed_disc()
    stage.move(disc, 22, 30)
    change = prepare(disc)
    scene.frame_end = 1
    bake(tmp_path)
    scene.frame_set(2)
    assert status() == Status.IN_USE
    change()
    assert status() == Status.CHANGED


def test_the_fox_keeps_its_bake_until_its_skin_changes(scene, assets, tmp_path):
    bpy.ops.import_scene.gltf(filepath=str(assets / "Fox.glb"))
    kit.camera((230, -90, 70), (0, -10, 40))
    kit.group(scene.objects["fox"])
    scene.frame_end = 1
    bake(tmp_path)
    scene.frame_set(9)
    save(tmp_path / "fox.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "fox.blend"))
    assert record.status(bpy.context.scene) == Status.IN_USE
    bpy.data.objects["fox"].vertex_groups[3].add([0], 0.5, "REPLACE")
    assert record.status(bpy.context.scene) == Status.CHANGED


def step(action):
    action()
    bpy.ops.ed.undo_push()


@pytest.mark.main_path
@pytest.mark.parametrize(
    "action",
    [
        lambda it: setattr(it.wall.location, "x", 1),
        lambda it: setattr(it.group.style, "width", 9),
        hide_everywhere,
        lambda it: (kit.select(it.wall), bpy.ops.object.delete()),
    ],
)
def test_undo_brings_a_bake_back_and_redo_takes_it_away(it, action):
    bpy.ops.ed.undo_push()
    step(lambda: kit.select(it.disc))
    step(lambda: action(it))
    for operator, expected in (
        ("undo", "IN_USE"),
        ("undo", "IN_USE"),
        ("redo", "IN_USE"),
        ("redo", "CHANGED"),
    ):
        getattr(bpy.ops.ed, operator)()
        assert status().name == expected


def test_an_edit_counts_after_a_later_step_is_undone(it):
    bpy.ops.ed.undo_push()
    step(lambda: move_vertex(it.disc))
    step(lambda: kit.select(it.wall))
    bpy.ops.ed.undo()
    assert status() == Status.CHANGED


@pytest.mark.parametrize("is_shared", [False, True])
def test_an_edit_in_another_scene_counts_if_the_object_is_shared(it, is_shared, tmp_path):
    other = bpy.data.scenes.new("Other")
    obj = it.wall if is_shared else bpy.data.objects.new("Other", it.wall.data.copy())
    other.collection.objects.link(obj)
    other.view_layers[0].update()
    bake(tmp_path)
    move_vertex(obj)
    assert status() == (Status.CHANGED if is_shared else Status.IN_USE)


@pytest.mark.parametrize("event", ["frame_change_pre", "frame_change_post"])
def test_what_a_frame_handler_does_is_no_edit_and_hides_none(event, tmp_path):
    it = build()
    meshes = it.wall.data, it.wall.data.copy()
    getattr(bpy.app.handlers, event).append(
        lambda scene, *_: setattr(it.wall, "data", meshes[scene.frame_current % 2])
    )
    bake(tmp_path)
    for frame in (2, 3):
        it.scene.frame_set(frame)
    assert status() == Status.IN_USE
    move_vertex(it.disc)
    it.scene.frame_set(1)
    assert status() == Status.CHANGED


@pytest.mark.parametrize(
    "event", ["frame_change_pre", "depsgraph_update_pre", "depsgraph_update_post"]
)
def test_an_edit_counts_after_a_script_has_emptied_a_list_of_handlers(it, event):
    getattr(bpy.app.handlers, event).clear()
    move_vertex(it.disc)
    if event == "frame_change_pre":
        it.scene.frame_set(2)
    assert status() == Status.CHANGED


def test_saving_and_rendering_blame_no_object_that_the_viewport_leaves_out(tmp_path):
    it = build(has_disabled=True)
    it.group.style.mask = "RENDERED"
    grade(it)
    bake(tmp_path)
    for _ in range(2):
        save(tmp_path / "shot.blend")
        kit.select(it.wall)
        kit.render()
        assert status() == Status.IN_USE


@pytest.mark.main_path
@pytest.mark.parametrize("mode", ["EDIT", "SCULPT", *["VERTEX_PAINT"] * (compat.VERSION < (5, 3))])
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_file_that_opens_in_another_mode_keeps_its_bake(it, mode, is_edited, tmp_path):
    in_mode(it.disc, mode)  # It may add a colour attribute.
    bake(tmp_path)
    bpy.ops.object.mode_set(mode=mode)
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "shot.blend")))
    if is_edited:
        bpy.ops.object.modifier_add(type="ARRAY")
    assert status() == (Status.CHANGED if is_edited else Status.IN_USE)


@pytest.mark.main_path
def test_a_texture_counts_by_its_contents_and_not_by_its_path(it, tmp_path):
    Image.new("RGB", (2, 2)).save(tmp_path / "texture.png")
    save(tmp_path / "shot.blend")
    texture = kit.nodes_of(it.disc.data.materials[0]).new("ShaderNodeTexImage")
    texture.image = bpy.data.images.load("//texture.png")
    bake(tmp_path)
    (tmp_path / "other").mkdir()
    save(tmp_path / "other/shot.blend")
    assert status() == Status.IN_USE
    Image.new("RGB", (2, 2), "red").save(tmp_path / "texture.png")
    assert status() == Status.CHANGED


@pytest.mark.main_path
def test_a_stale_bake_stays_so_when_the_file_is_opened_again(it, tmp_path):
    move_vertex(it.disc)
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "shot.blend")))
    assert status() == Status.CHANGED


@pytest.mark.main_path
def test_a_file_saved_without_the_addon_is_not_trusted(it, tmp_path, capfd):
    path = str(save(tmp_path / "shot.blend"))
    kit.addon.disable()
    bpy.ops.wm.open_mainfile(filepath=path)
    move_vertex(bpy.data.objects["Disc"])
    bpy.ops.wm.save_mainfile()
    kit.addon.enable()
    bpy.ops.wm.open_mainfile(filepath=path)
    bpy.ops.wm.save_mainfile()
    assert "without the add-on" in capfd.readouterr().err
    assert status() == Status.UNCHECKED and not bpy.data.palettes


@pytest.mark.main_path
def test_a_library_counts_by_its_contents_and_not_by_its_date(tmp_path):
    def write_library(x):
        kit.new_file()
        bpy.data.libraries.write(str(library), {kit.box((x, 10, 0), name="Linked")})

    def reopened():
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
        return status()

    library = tmp_path / "library.blend"
    write_library(10)
    it = build()
    with bpy.data.libraries.load(str(library), link=True) as (_, linked):
        linked.objects = ["Linked"]
    it.scene.collection.objects.link(linked.objects[0])
    bake(tmp_path)
    save(tmp_path / "shot.blend")
    os.utime(library, (0, 0))
    assert reopened() == Status.IN_USE
    write_library(20)
    assert reopened() == Status.CHANGED
