"""Colour management settings and swatches for the render and window tests of colour."""

import numpy as np

from .blender.kit import assign

SWATCHES = np.array(
    [(1, 1, 1), (1, 0, 0), (0, 1, 0), (0, 0.1, 1), (1, 0.35, 0.02), (0.2, 0.3, 0.25), (0, 0, 0)],
    np.float32,
)


def srgb(linear):
    return 255 * np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def linear(shown):
    return np.where(shown < 10.31, shown / 255 / 12.92, ((shown / 255 + 0.055) / 1.055) ** 2.4)


def grade(view_transform, **settings):
    return lambda view: assign(view, view_transform=view_transform, **settings)


def curves(view):
    assign(view, view_transform="AgX", exposure=0.5, use_curve_mapping=True)
    mapping = view.curve_mapping
    mapping.curves[0].points.new(0.4, 0.55)
    mapping.curves[3].points.new(0.3, 0.2)
    mapping.white_level = (1, 0.9, 1.2)
    mapping.update()


GRADES = {
    "Standard": grade("Standard", exposure=-1, gamma=1.3),
    "AgX": grade("AgX"),
    "look": grade("AgX", look="AgX - Punchy", exposure=2),
    "Filmic": grade("Filmic", exposure=-3, gamma=0.8),
    "Khronos": grade("Khronos PBR Neutral"),
    "white balance": grade("AgX", use_white_balance=True, white_balance_temperature=4000),
    "curves": curves,
}
