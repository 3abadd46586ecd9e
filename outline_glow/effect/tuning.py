"""The numbers that both devices draw with. The shaders get each float under its name."""

# Anti-aliasing ramp of the line's edges, in pixels: about as soft as the render engines' filter.
EDGE_SOFTNESS = 1.25
# The line reaches this far over the object, to cover the render's own anti-aliased edge.
RIM = 1.0
# How far beyond an edge a seed can still colour a pixel: softness, rim and a thin seed's radius.
EDGE_REACH = 2.0
# No seed lies further than this from its pixel's centre, along either axis.
SEED_OFFSET = 0.75
# A search looks from this far beside its point. Straight edges put many seeds equally far from it,
# and both devices must take the same one.
ASIDE_X, ASIDE_Y = 0.0031, 0.005
# Up to this reach, the GPU looks for seeds directly, without the coarse field.
CLOSE_REACH = 11.5

# The glow is read from squared distances on a coarse grid, blurred so that it has no creases.
CELLS_PER_GLOW = 8
MAX_CELLS_PER_REACH = 48
FIELD_SUPPORT = 3.5  # cells: a 5-tap binomial blur, then a quadratic B-spline
FIELD_VARIANCE = 1.25  # of those two, in cells squared

# Depth tolerances, in pixel widths at the depth in question.
COPLANAR = 0.25  # a surface this close in front does not hide the object
DEPTH_DOUBT = 0.4  # pixels from a texel's centre at which an engine may have taken its depth
ID_SCATTER = 0.618034  # ids times this, less whole numbers, are far apart; it orders coplanar faces
TOUCHING = 6.0  # objects this close have no clear order
APART = 18.0  # and from here on, they do
# See `GroupDraw.clearances`. With less, rough ground tears the outline.
CLEARANCE_PER_SIZE, CLEARANCE_PER_LINE, CLEARANCE_PER_GLOW = 1 / 6, 8.0, 4.0

# A seed draws in full where this many square pixels of its subject show in the window around it:
WINDOW = 9
SPECK_AREA = 5.0  # beside something that the subject touches
SLIVER_AREA = 16.0  # beside something well in front
LINELESS = 0.8  # A seed this faint draws no line, and one half as faint all of it.

# The glow is the linear ramp from the line to the radius, raised to this power. Displays lift
# dark values by about 2.2, so a tail looks soft only above that.
FALLOFF_POWERS = {"LINEAR": 1.0, "SMOOTH": 2.5, "SHARP": 5.0, "BLOOM": 5.0}
# This many radii out, a bloom is too faint to show even on black.
BLOOM_REACH = 3
