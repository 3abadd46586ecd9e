"""A lit floor, and short ways to put things on it and outline them."""

import bpy
from mathutils import Vector

CLAY = (0.32, 0.33, 0.36)


def assign(struct, **values):
    for name, value in values.items():
        setattr(struct, name, value)


def outline(*objects, **style):
    """Put the objects in a new group, and return its style."""
    bpy.ops.outline_glow.group_add()
    group = bpy.context.view_layer.outline_glow.groups[-1]
    for obj in objects:
        group.collection.objects.link(obj)
    assign(group.style, **style)
    return group.style


def nodes_of(owner):
    """The nodes of a material or world. Before Blender 5.0 a new one has none."""
    if owner.node_tree is None:
        owner.use_nodes = True
    return owner.node_tree.nodes


def add(operator, color=CLAY, roughness=0.4, metallic=0.0, **arguments):
    """The object that an Add operator makes, with a plain material."""
    operator(**arguments)
    obj = bpy.context.view_layer.objects.active
    material = bpy.data.materials.new(obj.name)
    inputs = nodes_of(material)["Principled BSDF"].inputs
    inputs["Base Color"].default_value = material.diffuse_color = (*color, 1)
    inputs["Roughness"].default_value = roughness
    inputs["Metallic"].default_value = metallic
    obj.data.materials.append(material)
    return obj


def block(location, size, color=CLAY):
    obj = add(bpy.ops.mesh.primitive_cube_add, color, size=1, location=location, scale=size)
    assign(obj.modifiers.new("Bevel", "BEVEL"), width=0.04, segments=3)
    return obj


def monkey(location, turn=0.0, **material):
    rotation = (-0.2, 0, turn)
    obj = add(bpy.ops.mesh.primitive_monkey_add, location=location, rotation=rotation, **material)
    obj.modifiers.new("Subdivision", "SUBSURF").levels = 2
    obj.data.shade_smooth()
    return obj


def aim(obj, target):
    obj.rotation_euler = (Vector(target) - obj.location).to_track_quat("-Z", "Y").to_euler()


def new_scene(size, eye, target, lens=50, floor=(0.012, 0.014, 0.02)):
    """Replace the open file with an empty studio."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    assign(scene.render, engine="CYCLES", resolution_x=size[0], resolution_y=size[1])
    assign(scene.cycles, samples=16, max_bounces=4)
    scene.world = bpy.data.worlds.new("World")
    nodes_of(scene.world)["Background"].inputs["Color"].default_value = (0.02, 0.025, 0.04, 1)

    add(bpy.ops.mesh.primitive_plane_add, floor, roughness=0.6, size=400).name = "Floor"
    for location, energy in (((-6, -7, 8), 1300), ((7, 3, 7), 500)):
        bpy.ops.object.light_add(type="AREA", location=location)
        light = bpy.context.view_layer.objects.active
        assign(light.data, energy=energy, size=5)
        aim(light, (0, 0, 0))

    bpy.ops.object.camera_add(location=eye)
    scene.camera = bpy.context.view_layer.objects.active
    scene.camera.data.lens = lens
    aim(scene.camera, target)
    return scene
