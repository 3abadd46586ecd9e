"""Where a line belongs, from the engine's own alpha and SciPy's distance transform.

Lines are red and nothing else is, so a picture's red channel is the line's coverage.
"""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np
from scipy import ndimage

from . import kit

WIDTH = 4
RIM = 1.0  # The line covers the object's anti-aliased edge.
FINE = 3  # truth samples along a pixel's side
RED_LINE = {"width": WIDTH, "glow_radius": 0, "color": (1, 0, 0, 1)}


def group(*objects, **style):
    return kit.group(*objects, **RED_LINE | style)


def line(**options):
    return kit.render(**options)[..., 0]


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


def coarse(fine):
    height, width = fine.shape
    return fine.reshape(height // FINE, FINE, width // FINE, FINE).mean(axis=(1, 3))


def distance(inside, aspect=(1, 1)):
    """In pixels, from each fine sample outside the shape to its edge."""
    return (ndimage.distance_transform_edt(~inside, aspect[::-1]) - 0.35 * np.mean(aspect)) / FINE


def ring(inside, width=WIDTH, aspect=(1, 1)):
    """The fine samples that a line around the shape covers."""
    return (distance(~inside) <= RIM) & (distance(inside, aspect) <= width)


def occluded_line(occlusion, subject, occluder):
    """What each occlusion mode promises, for an occluder that is wholly in front."""
    if occlusion == "VISIBLE":
        return ring(subject & ~occluder)
    if occlusion == "HIDDEN":
        return ring(subject & occluder)
    return ring(subject) & ~occluder if occlusion == "DEPTH" else ring(subject)


def assert_line(drawn, expected, within=0.2, crossings=False):
    """`expected` is fine samples. Edges may be off by `within` pixels on average, none by one.

    `crossings` allows two pixels, for sharp notches and for where silhouettes meet.
    """
    assert expected.any()
    wanted = coarse(expected)
    assert drawn.shape == wanted.shape
    error = np.abs(drawn - wanted)
    edge_length = np.hypot(*np.gradient(wanted)).sum()
    assert error.sum() / edge_length < within
    error = ndimage.minimum_filter(error, 2) if crossings else error
    assert error.max() < 0.85, f"at row, column {np.unravel_index(error.argmax(), error.shape)}"


def assert_fits(*only, width=WIDTH, within=0.2):
    """The line goes all around what the engine draws of these objects, and nowhere else."""
    assert_line(line(), ring(shape(*only), width), within)
