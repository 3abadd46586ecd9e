"""A rendered mask sees the scene's properties as the render does, on each frame."""

import bpy
import pytest

from . import kit, stage, subjects, truth
from .subjects import node
from .test_rendered_masks import from_above, from_centre  # noqa: F401


def by_attribute(tree, _owner, path):
    name = "cut" if path == '["cut"]' else path
    settings = {"attribute_type": "VIEW_LAYER", "attribute_name": name}
    return node(tree, "ShaderNodeAttribute", **settings).outputs[2]


def driven(tree, kind):
    output = node(tree, "ShaderNodeValue").outputs[0]
    driver = output.driver_add("default_value").driver
    driver.type, variable = "SUM", driver.variables.new()
    variable.type = kind
    return output, variable.targets[0]


def by_driver(tree, owner, path):
    output, target = driven(tree, "SINGLE_PROP")
    kit.assign(target, id_type=owner.id_type, id=owner, data_path=path)
    return output


def by_context(tree, owner, path):
    output, target = driven(tree, "CONTEXT_PROP")
    target.data_path = path if owner.id_type == "SCENE" else f"world{path}"
    return output


@pytest.fixture
def registered():
    bpy.types.Scene.dissolve = bpy.props.FloatProperty()
    yield
    del bpy.types.Scene.dissolve


@pytest.mark.usefixtures("registered")
@pytest.mark.parametrize("kept_in", ["scene", "world", "add-on"])
@pytest.mark.parametrize("read", [by_attribute, by_driver, by_context])
def test_a_dissolve_by_a_keyed_property(scene, tmp_path, read, kept_in):
    owner = scene.world if kept_in == "world" else scene
    path = "dissolve" if kept_in == "add-on" else '["cut"]'
    for frame, value in ((1, 0.25), (2, 0.45)):
        owner["cut"] = scene.dissolve = value
        owner.keyframe_insert(path, frame=frame)

    def spot(tree):
        inputs = {0: from_centre(tree), 1: read(tree, owner, path)}
        return node(tree, "ShaderNodeMath", inputs, operation="LESS_THAN").outputs[0]

    card = kit.card(size=(4, 4))
    subjects.cut_out(card, spot)
    truth.group(card, mask="AUTO" if (read, kept_in) == (by_driver, "scene") else "RENDERED")
    shapes = []
    for frame in (2, 1):
        scene.frame_set(frame)
        shapes.insert(0, truth.shape())
    assert shapes[1].sum() > 2 * shapes[0].sum()
    scene.frame_current = 2  # With no update, the scene itself still holds the first frame's value.
    truth.assert_line(truth.line(), truth.ring(shapes[1]))
    for picture, shape in zip(stage.render_frames(tmp_path, 1, 2), shapes, strict=True):
        truth.assert_line(picture[..., 0], truth.ring(shape))
