"""What the user's nodes may do to a picture. A node that is not named here may do anything."""

from collections.abc import Mapping
from typing import Any

from bpy.types import NodeSocket


def _kinds(names: str) -> frozenset[str]:
    """Blender 5 has replaced some of the compositor's nodes with the shader editor's."""
    owners = ("Compositor", "Shader", "Function", "Geometry", "")
    return frozenset(f"{owner}Node{name}" for name in names.split() for owner in owners)


CONSTANTS = _kinds("RGB Value Blackbody InputBool InputInt InputMenu InputVector")
# They pass on what they are given.
NEUTRAL = _kinds("Reroute SwitchView")
# They leave each thing where it is, and in sight.
GRADES = (
    CONSTANTS
    | NEUTRAL
    | _kinds(
        """
    Mix MixRGB AlphaOver SetAlpha PremulKey
    Switch MenuSwitch IndexSwitch EnableOutput ImplicitConversion
    BrightContrast ColorBalance ColorCorrection Exposure Gamma HueCorrect HueSat Invert Posterize
    CurveRGB RGBCurve CurveVec VectorCurve FloatCurve Tonemap ColorSpill ValToRGB RGBToBW
    ConvertColorSpace ConvertToDisplay Math VectorMath Clamp MapRange MapValue Normalize Levels
    SeparateColor CombineColor SeparateXYZ CombineXYZ SeparateRGB CombineRGB Normal IDMask
    SepRGBA CombRGBA SepHSVA CombHSVA SepYCCA CombYCCA SepYUVA CombYUVA
    Denoise Despeckle Bilateralblur AntiAliasing Filter Glare
    """
    )
)
# They move things and change no colour, so they can run before or after the view transform.
MOVES = _kinds(
    """
    Transform Translate Scale Rotate Flip Crop Lensdist MovieDistortion Stabilize CornerPin
    PlaneTrackDeform Displace MapUV Pixelate
    """
)
# What they give comes from the render, though no link shows it.
MATTES = _kinds("CryptomatteV2")


def is_backdrop(node: Any, socket: NodeSocket) -> bool:
    """Whether what enters here goes behind the rest."""
    colors = [each for each in node.inputs if each.type == "RGBA"]
    return node.type == "ALPHAOVER" and socket == colors[0]


def fades(node: Any, is_rendered: Mapping[NodeSocket, bool]) -> bool:
    """Whether a node of GRADES hides the picture behind a constant.

    `is_rendered` says for each linked input whether it comes from the render. Fog does, by its
    factor, and tints are not grey.
    """
    inputs = [socket for socket in node.inputs if socket.enabled]
    colors = [socket for socket in inputs if socket.type == "RGBA" and not is_rendered.get(socket)]
    factors = [socket for socket in inputs if socket.type == "VALUE"]
    is_blend = node.type in ("SETALPHA", "ALPHAOVER", "MIX", "MIX_RGB")
    if not (is_blend and factors) or is_rendered.get(factors[0]):
        return False
    is_full = factors[0] not in is_rendered and factors[0].default_value >= 1
    if node.type == "SETALPHA":
        return not is_full
    if not colors:
        return False
    if node.type == "ALPHAOVER":
        return not (is_full and is_backdrop(node, colors[-1]))
    is_tint = colors[0] not in is_rendered and len(set(colors[0].default_value[:3])) > 1
    return node.blend_type == "MIX" or (node.blend_type in ("MULTIPLY", "DARKEN") and not is_tint)
