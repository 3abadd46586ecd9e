"""Silhouettes that only the render engine knows, such as procedural cut-outs and panoramas.

`casting` sorts such objects into casts, and each cast is rendered alone on a `stage`: a private
scene that lasts for one render. On each frame `framing` zooms the stage's camera onto the pixels
that matter, and `reading` turns the picture into plates for the effect.
"""

from .frame import FrameMasks
from .mask import MaskPicture
from .stages import remove_all, sync

__all__ = ["FrameMasks", "MaskPicture", "remove_all", "sync"]
