"""One of each kind of thing that can be outlined: blue, about 3 units across, facing +z."""

import bpy
import numpy as np

from . import kit

BLUE = (0, 0, 1)


def added(operator, **arguments):
    operator(**arguments)
    obj = bpy.context.view_layer.objects.active
    obj.data.materials.append(kit.emission(BLUE))
    return obj


def node(tree, kind, inputs=None, **settings):
    """A node whose inputs are values or the outputs that feed them."""
    made = tree.nodes.new(kind)
    kit.assign(made, **settings)
    for name, value in (inputs or {}).items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, made.inputs[name])
        else:
            made.inputs[name].default_value = value
    return made


def geometry_nodes(obj, build):
    """`build(tree, geometry)` returns the socket to put out."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    node(tree, "NodeGroupOutput", {0: build(tree, node(tree, "NodeGroupInput").outputs[0])})
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return obj


def shade(obj, build, slot=0):
    """Rewire a material: `build(tree)` returns its surface shader."""
    material = obj.data.materials[slot]
    tree = material.node_tree
    tree.links.new(build(tree), tree.nodes["Material Output"].inputs["Surface"])
    return material


def principled(obj, **inputs):
    inputs = {name.replace("_", " "): value for name, value in inputs.items()}
    return shade(obj, lambda tree: node(tree, "ShaderNodeBsdfPrincipled", inputs).outputs[0])


def cut_out(obj, build, slot=0):
    """Keep the surface where the output that `build(tree)` returns is 1."""

    def mixed(tree):
        clear = node(tree, "ShaderNodeBsdfTransparent").outputs[0]
        inputs = {0: build(tree), 1: clear, 2: tree.nodes["Emission"].outputs[0]}
        return node(tree, "ShaderNodeMixShader", inputs).outputs[0]

    return shade(obj, mixed, slot)


def ring_image(side=64):
    """An off-centre ring in the alpha, and its mirror image in the colour."""
    y, x = (np.indices((side, side)) + 0.5) / side
    ring = np.clip((0.12 - abs(np.hypot(x - 0.42, y - 0.55) - 0.27)) * side / 2 + 0.5, 0, 1)
    image = bpy.data.images.new("Ring", side, side, alpha=True)
    image.alpha_mode = "CHANNEL_PACKED"
    image.pixels.foreach_set(np.dstack([ring.T] * 3 + [ring]).astype(np.float32).ravel())
    image.pack()
    return image


def hidden(obj):
    """Move an object to a collection that is not in the scene, and return that."""
    collection = bpy.data.collections.new("Sources")
    collection.objects.link(obj)
    bpy.context.scene.collection.objects.unlink(obj)
    return collection


def instance(collection, location=(0, 0, 0)):
    empty = kit.link("Instance", None, location)
    kit.assign(empty, instance_type="COLLECTION", instance_collection=collection)
    return empty


def scatter(source=None, size=2):
    """Copies of a small box, or of `source`, on the corners of a card."""
    if source is None:
        source = kit.box((0, 0, 0), (0.6, 0.4, 0.4))
        hidden(source)

    def build(tree, geometry):
        copy = node(tree, "GeometryNodeObjectInfo", {"Object": source, "As Instance": True})
        inputs = {"Points": geometry, "Instance": copy.outputs["Geometry"]}
        return node(tree, "GeometryNodeInstanceOnPoints", inputs).outputs[0]

    return geometry_nodes(kit.card(size=(size, size)), build)


def nested_scatter():
    inner = scatter(size=0.8)
    hidden(inner)
    return instance(hidden(scatter(inner)))


def emitter(**settings):
    obj = kit.card(size=(2.5, 2.5))
    obj.modifiers.new("Particles", "PARTICLE_SYSTEM")
    kit.assign(obj.particle_systems[0].settings, **settings)
    obj.show_instancer_for_render = False
    return obj


def particles():
    source = kit.box((1.8, 1.5, 0), (0.4, 0.4, 0.4))
    source.hide_render = True
    timing = {"frame_start": 0, "frame_end": 0, "physics_type": "NO"}
    return emitter(count=6, render_type="OBJECT", instance_object=source, particle_size=1, **timing)


def vertex_instances():
    child = kit.box(size=(0.5, 0.5, 0.5))
    child.parent = kit.card()
    kit.assign(child.parent, instance_type="VERTS", show_instancer_for_render=False)
    return child


def particle_hair():
    radii = {"root_radius": 0.3, "tip_radius": 0.1, "radius_scale": 1}
    children = {"child_type": "SIMPLE", "rendered_child_count": 2, "child_radius": 0.6}
    obj = emitter(type="HAIR", count=3, hair_length=2, **radii, **children)
    obj.rotation_euler.x, obj.location.y = np.pi / 2, 1
    return obj


def hair_curves():
    data = bpy.data.hair_curves.new("Hair")
    data.add_curves([4, 3])
    points = [(-1.5, -1), (-1, 1), (0, -1), (0.3, 1), (1, -1.2), (1.6, 0), (1, 1.2)]
    data.attributes["position"].data.foreach_set("vector", np.pad(points, ((0, 0), (0, 1))).ravel())
    data.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", [0.12] * 7)
    data.materials.append(kit.emission(BLUE))
    return kit.link("Hair", data)


def point_cloud():
    def build(tree, geometry):
        return node(tree, "GeometryNodeMeshToPoints", {0: geometry, "Radius": 0.5}).outputs[0]

    return geometry_nodes(kit.card(), build)


def text():
    obj = added(bpy.ops.object.text_add)
    kit.assign(obj.data, body="Bo", size=3, align_x="CENTER", align_y="CENTER")
    return obj


def bevelled_curve():
    obj = added(bpy.ops.curve.primitive_bezier_circle_add)
    obj.data.bevel_depth = 0.2
    return obj


def surface():
    return added(bpy.ops.surface.primitive_nurbs_surface_torus_add)


def metaballs():
    """The second of two, which holds no surface of its own."""
    added(bpy.ops.object.metaball_add, radius=1.2, location=(-0.6, 0, 0))
    return added(bpy.ops.object.metaball_add, radius=1.2, location=(0.8, 0, 0))


def grease_pencil():
    is_legacy = bpy.app.version < (4, 3)
    (bpy.ops.object.gpencil_add if is_legacy else bpy.ops.object.grease_pencil_add)(type="MONKEY")
    obj = bpy.context.view_layer.objects.active
    obj.rotation_euler.x, obj.scale = -np.pi / 2, (1.5, 1.5, 1.5)
    return obj
