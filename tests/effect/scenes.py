"""Scenes built from plain values, and ways to measure their pictures."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from outline_glow.effect.frame import draw_frame
from outline_glow.effect.geometry import Mesh, Part
from outline_glow.effect.gl import Screen
from outline_glow.effect.layout import place_groups
from outline_glow.effect.shot import Shot
from outline_glow.effect.style import Style
from outline_glow.effect.view import View

RED, GREEN, BLUE, WHITE = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1), (1, 1, 1, 1)


def line(width=6, **settings):
    return Style(**{"width": width, "glow_radius": 0, "color": RED, **settings})


def orthographic(width, height, near=0.1, far=2000.0):
    return np.array(
        [
            [2 / width, 0, 0, 0],
            [0, 2 / height, 0, 0],
            [0, 0, -2 / (far - near), -(far + near) / (far - near)],
            [0, 0, 0, 1],
        ]
    )


def pixel_view(width=160, height=120, aspect=(1.0, 1.0), **settings):
    """Looks down from z = 1000; world x and y are pixels (times the pixel aspect)."""
    across, up = width * aspect[0], height * aspect[1]
    to_camera = np.eye(4)
    to_camera[:3, 3] = -across / 2, -up / 2, -1000
    return View((width, height), to_camera, orthographic(across, up), aspect, **settings)


def look_at(eye, target=(0, 0, 0), size=(200, 160), focal=1.4, ortho_width=None, near=0.1):
    eye = np.array(eye, float)
    back = eye - target
    back /= np.linalg.norm(back)
    right = np.cross((0, 0, 1), back)
    right /= np.linalg.norm(right)
    to_camera = np.eye(4)
    to_camera[:3, :3] = right, np.cross(back, right), back
    to_camera[:3, 3] = -to_camera[:3, :3] @ eye
    far, ratio = 1000.0, size[0] / size[1]
    if ortho_width:
        return View(size, to_camera, orthographic(ortho_width, ortho_width / ratio, near, far))
    projection = np.diag([2 * focal, 2 * focal * ratio, (far + near) / (near - far), 0])
    projection[2, 3], projection[3, 2] = 2 * far * near / (near - far), -1
    return View(size, to_camera, projection)


def to_pixels(view, point):
    x, y, _, w = view.world_to_raster @ (*point, 1)
    return x / w, y / w


def part(positions, triangles, groups=(0,), id=1, matrices=None, occludes=True, **mesh):
    matrices = np.eye(4)[None] if matrices is None else matrices
    data = Mesh(np.array(positions, np.float32), np.array(triangles, np.int32), **mesh)
    ids = np.arange(len(matrices)) + id
    return Part(data, np.array(matrices, np.float32), ids, frozenset(groups), occludes)


def polygon(points, z=0.0, **settings):
    fan = [(0, i, i + 1) for i in range(1, len(points) - 1)]
    return part([(x, y, z) for x, y in points], fan, **settings)


def card(left, bottom, right, top, z=0.0, **settings):
    return polygon([(left, bottom), (right, bottom), (right, top), (left, top)], z, **settings)


def disc(x, y, radius, z=0.0, **settings):
    angles = np.linspace(0, 2 * np.pi, 512, endpoint=False)
    points = np.stack([x + radius * np.cos(angles), y + radius * np.sin(angles)], axis=1)
    return polygon(points, z, **settings)


def box(low, high, **settings):
    corners = [
        (x, y, z) for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (low[2], high[2])
    ]
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return part(corners, [t for a, b, c, d in faces for t in ((a, b, c), (a, c, d))], **settings)


def sphere(centre, radius, rings=24, bumps=0.0, **settings):
    polar, around = np.meshgrid(
        np.linspace(0, np.pi, rings + 1), np.linspace(0, 2 * np.pi, 2 * rings + 1)
    )
    length = radius * (1 + bumps * np.sin(5 * polar) * np.sin(polar) * np.cos(4 * around))
    unit = [np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around), np.cos(polar)]
    index = np.arange(polar.size).reshape(polar.shape)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return part(
        (np.stack(unit, -1) * length[..., None] + centre).reshape(-1, 3), triangles, **settings
    )


def lined(shape, marks=0):
    marks = np.broadcast_to(marks, len(shape.mesh.triangles)).astype(np.int32)
    return replace(shape, mesh=replace(shape.mesh, marks=marks))


def shot(view, styles, shapes, **settings):
    styles = dict(enumerate(styles if isinstance(styles, list) else [styles]))
    parts = [shape for shape in shapes if isinstance(shape, Part)]
    rendered_masks = [shape for shape in shapes if not isinstance(shape, Part)]
    return Shot(view, styles, parts, rendered_masks, **settings)


def picture(device, shots, window=None, plane="overlay"):
    """One plane of the whole frame's tiles, bottom row first."""
    shots = shots if isinstance(shots, list) else [shots]
    frame = shots[0].view.rect
    image = np.zeros((frame.height, frame.width, *[4][: plane == "overlay"]), np.float32)
    for tile in draw_frame(shots, device, window or frame, extras=plane != "overlay"):
        image[tile.rect.within(frame)] = getattr(tile, plane)
    return image


def on_screen(glsl, scene, samples=16):
    """The same as the viewport draws it."""
    screen, frame = Screen(), scene.view.rect
    glsl.draw(place_groups(scene), frame, screen, samples)
    image = np.zeros((frame.height, frame.width, 4), np.float32)
    if rect := screen.rect:
        image[rect.within(frame)] = glsl.resources.read(screen.texture, rect.size)
    return image


def draw(device, view, styles, shapes, **settings):
    return picture(device, shot(view, styles, shapes, **settings))


def assert_alike(first, second, within=0.15, mean=0.0005):
    """Two rasterisers may disagree on a sample, which can move a seed. So five pixels may differ
    by more than `within`, but none by a half."""
    error = np.abs(first - second)
    worst = error.max(axis=-1)
    assert (worst > within).sum() <= 5, np.argwhere(worst > within).tolist()[:20]
    assert worst.max() < 0.5, np.argwhere(worst >= 0.5).tolist()
    assert error.mean() < mean


def sample(image, x, y):
    """Bilinear values at positions in pixels."""
    places = np.array(np.broadcast_arrays(y, x), float).reshape(2, -1) - 0.5
    values = ndimage.map_coordinates(image, places, order=1, mode="nearest")
    return values.reshape(np.broadcast(x, y).shape)


def outer_radii(alpha, x, y, start, stop, rays=720):
    """Along each ray, where alpha falls through one half."""
    angles = np.linspace(0, 2 * np.pi, rays, endpoint=False)[:, None]
    radii = np.arange(start, stop, 0.01)
    profiles = sample(alpha, x + radii * np.cos(angles), y + radii * np.sin(angles))
    return start + ((profiles >= 0.5).sum(axis=1) - 0.5) * 0.01


def three_discs(width, height):
    places = [(0.2, 0.3, 0.2), (0.5, 0.68, 0.22), (0.82, 0.35, 0.15)]
    return [disc(x * width, y * height, radius * height) for x, y, radius in places]
