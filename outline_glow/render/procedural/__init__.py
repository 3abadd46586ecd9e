"""Cuts meshes along a procedural alpha, which spares the frame a rendered mask.

Such an alpha is mostly a threshold on one smooth number, its *pattern*. `pattern` finds that in a
material, `evaluator` has Geometry Nodes compute it at any points, and `tracing` splits the
triangles until the cut runs straight through each. `cuts` puts these together for a frame.
"""


class NeedsRender(Exception):
    """The cut would be in doubt or slow, so the mask is rendered after all."""
