"""Where the mask samples each pixel."""

import numpy as np

# No two share a row or a column, so an edge moves in steps of 1/16 pixel. They were chosen for the
# least error in coverage over straight edges at all angles, for the first 4 and 8 as for all 16.
# fmt: off
_CELLS = [
    (10, 12), (3, 13), (12, 2), (5, 3), (9, 8), (14, 9), (2, 1), (4, 10),
    (6, 7), (1, 6), (0, 11), (8, 0), (11, 5), (13, 14), (7, 15), (15, 4),
]
# fmt: on
SAMPLE_OFFSETS = (np.array(_CELLS) + 0.5) / 16

# The GPU draws this many samples at a time, and the occluders keep this many.
SAMPLES_PER_ROUND = 4
# Asked for only this many, the GPU takes a plain grid instead, which is coarser but far quicker.
DRAFT_SAMPLES = 4
