"""Parts that touch, enter or lie in others. Each scene is an eye, a target and its shapes."""

import numpy as np

from .scenes import box, look_at, part, sphere

OTHER = {"groups": (), "id": 50}


def cylinder(centre, radius, height, sides=24, axis=2, **settings):
    angles = np.arange(sides) * 2 * np.pi / sides
    ring = radius * np.stack([np.cos(angles), np.sin(angles), np.zeros(sides)], axis=1)
    points = np.concatenate([ring - (0, 0, height / 2), ring + np.array((0, 0, height / 2))])
    pairs = [(i, (i + 1) % sides) for i in range(sides)]
    triangles = [t for a, b in pairs for t in ((a, b, b + sides), (a, b + sides, a + sides))]
    triangles += [t for a, b in pairs[1:-1] for t in ((0, b, a), (sides, a + sides, b + sides))]
    return part(np.roll(points, axis + 1, axis=1) + centre, triangles, **settings)


def terrain(height, cells=80, side=8.0, **settings):
    x, y = np.meshgrid(*[np.linspace(-side / 2, side / 2, cells + 1)] * 2)
    index = np.arange(x.size).reshape(x.shape)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return part(np.stack([x, y, height(x, y)], axis=-1).reshape(-1, 3), triangles, **settings)


def bumps(x, y):
    return 0.04 * np.sin(9 * x + 2 * np.sin(5 * y)) * np.cos(11 * y + np.sin(7 * x))


BLOCK = box((-1, -1, -1), (1, 1, 1), **OTHER)
CORNER = (5, -5.5, 3.4), (0, 0, 0)


def bolts():
    upright = [cylinder((x, y, 0.7), 0.15, 0.9, 6) for x, y in ((0, 0), (0.8, -0.8), (-0.8, -0.8))]
    return *CORNER, [BLOCK, *upright, cylinder((0.7, 0.4, 0.1), 0.15, 0.9, 6, axis=0)]


def inserts():
    places = np.diag((0.85, -0.85, 0.85))
    return *CORNER, [BLOCK, *(cylinder(at, 0.35, 0.3, axis=i) for i, at in enumerate(places))]


def tiles():
    cells = [(x - 1.5, y - 1.5, {} if x == y == 1 else OTHER) for x, y in np.ndindex(3, 3)]
    return (2, -3, 2.2), (0, 0, 0), [box((x, y, -1), (x + 1, y + 1, 0), **s) for x, y, s in cells]


def posts():
    standing = [cylinder((x, 0, 0.2), 0.08, 0.6) for x in (-0.4, 0, 0.4)]
    return (0, -3, 0.8), (0, 0, 0.1), [terrain(bumps, **OTHER), *standing]


def river():
    def bed(x, y):
        return bumps(x, y) + 0.15 - 0.4 * np.exp(-((y - 0.5 * np.sin(x)) ** 2) / 0.4)

    return (2, -6, 4), (0, 0, 0), [terrain(bed, **OTHER), box((-3, -2, -1), (3, 2, 0))]


def drum():
    boards = [box((-7, y, -0.1), (7, y + 0.3, 0), **OTHER) for y in np.arange(-2.4, 2.5, 0.4)]
    return (2, -5.5, 2.2), (0, 0, 0.5), [*boards, cylinder((0, 0, 0.6), 0.6, 1.2)]


def knife():
    cloth = terrain(lambda x, y: 0.08 * np.sin(7 * y + 3 * x + np.sin(3 * x)), **OTHER)
    return (1, -4, 2.5), (0, 0, 0), [cloth, box((-1, -0.1, 0.05), (1, 0.1, 0.09))]


def ball_on_a_slope():
    slope = terrain(lambda x, y: 0.2 * x, **OTHER)
    return (0, -7, 0.4), (0, 0, 0.3), [slope, sphere((0, 0, 0.3), 0.7)]


SCENES = [bolts, inserts, tiles, posts, river, drum, knife, ball_on_a_slope]


def staged(scene, size=(240, 180), shift=0.0):
    """The view and the shapes. `shift` moves the camera sideways and up, in scene units."""
    eye, target, shapes = scene()
    return look_at(np.add(eye, (shift, 0, shift / 2)), np.add(target, (shift, 0, 0)), size), shapes
