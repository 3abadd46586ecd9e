"""Where a line belongs, from the engine's own alpha and SciPy's distance transform.

Lines are red and nothing else is, so a picture's red channel is the line's coverage.
"""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np

from ..fit import FINE, RIM, WIDTH, assert_line, coarse, distance, filled, ring  # noqa: F401
from . import kit

RED_LINE = {"width": WIDTH, "glow_radius": 0, "color": (1, 0, 0, 1)}


def group(*objects, **style):
    return kit.group(*objects, **RED_LINE | style)


def line(**options):
    return kit.render(**options)[..., 0]


def line_and_renders():
    """The line, and whether a mask was rendered for it."""
    scenes, handlers = set(), bpy.app.handlers.frame_change_post
    handlers.append(note := lambda scene, _: scenes.add(scene.session_uid))
    drawn = line()
    handlers.remove(note)
    return drawn, len(scenes) > 1


def filled_group(*objects, **style):
    """With a red fill too, for objects of any colour. Its shape comes from geometry."""
    return group(*objects, **{"fill_color": (1, 0, 0, 1), "mask": "GEOMETRY"} | style)


def redness():
    """The coverage of a `filled_group`."""
    red, green, blue, _ = np.moveaxis(kit.render(), 2, 0)
    return (red - np.maximum(green, blue)).clip(0, 1)


def painted():
    return redness() > 0.5


def each_eye():
    """One picture for each view, in the order of their file names."""
    render = bpy.context.scene.render
    # Before 5.0 Python gets no pixels from an EXR file of one named view.
    kit.assign(render.image_settings, file_format="PNG", color_mode="RGBA")
    with tempfile.TemporaryDirectory() as folder:
        render.filepath = str(Path(folder, "frame"))
        bpy.ops.render.render(write_still=True)
        pictures = np.array([kit.read_image(path) for path in sorted(Path(folder).iterdir())])
    pictures[..., :3] **= 2.2
    return pictures


@contextmanager
def changed(*changes):
    """Each change is a struct, a property's name and its value for the while."""
    before = [(struct, name, getattr(struct, name)) for struct, name, _ in changes]
    for change in changes:
        setattr(*change)
    yield
    for change in before:
        setattr(*change)


def unoutlined():
    layers = bpy.context.scene.view_layers
    groups = [group for layer in layers for group in layer.outline_glow.groups]
    return changed(*((group.style, "enabled", False) for group in groups))


def alpha(*only, render=kit.render):
    """The whole frame's alpha at `FINE` times the resolution, of some objects or of all."""
    scene = bpy.context.scene
    hidden = [obj for obj in scene.objects if only and obj not in only and obj != scene.camera]
    with (
        unoutlined(),
        changed(
            (scene.render, "resolution_percentage", scene.render.resolution_percentage * FINE),
            (scene.render, "film_transparent", True),
            (scene.render, "use_border", False),
            (scene.cycles, "samples", 1),  # The first goes through the pixel's centre.
            (scene.cycles, "pixel_filter_type", "BOX"),
            *((obj, "hide_render", True) for obj in hidden),
        ),
    ):
        return render()[..., 3]


def shape(*only, **options):
    return alpha(*only, **options) > 0.5


def blue_shape():
    """Around a fisheye's picture the alpha is 1, so there the objects go by their colour."""
    return shape(render=lambda: kit.render()[..., [2] * 4])


def occluded_line(occlusion, subject, occluder):
    """What each occlusion mode promises, for an occluder that is well in front."""
    if occlusion == "VISIBLE":
        return ring(subject & ~occluder)
    if occlusion == "HIDDEN":
        return ring(subject & occluder)
    if occlusion == "DEPTH":
        return ring(subject) & ring(subject & ~occluder) & ~occluder
    return ring(subject)


def assert_fits(*only, width=WIDTH, within=0.2):
    """The line goes all around what the engine draws of these objects, and nowhere else."""
    assert_line(line(), ring(shape(*only), width), within)


def assert_fills(inside, within=0.4):
    """A `filled_group` covers this shape and a line around it, and nothing else."""
    assert_line(redness(), filled(inside), within, crossings=True)
