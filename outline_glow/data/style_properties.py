"""The saved form of a style. Defaults come from `effect.style.Style`."""

import math
from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty
from bpy.types import Context, PropertyGroup

from ..effect.limits import MAX_REACH
from ..effect.style import Style
from ..host import events
from . import color_link
from .groups import is_timing

# Blender's own translation of a word wins in the usual context, and may be of another meaning.
CONTEXT = "Outline Glow"

UNITS = (
    ("PIXELS", "Pixels", "Pixels at 100% resolution"),
    ("RELATIVE", "Frame Height", "Percent of the frame's height"),
    ("WORLD", "World", "Scene units, so that the outline shrinks with distance"),
)
DIRECTIONS = (
    ("AROUND", "Around", "Clockwise from the top, about each object"),
    ("ALONG", "Along", "Across each object, upward at angle 0"),
)


def changed(_owner: PropertyGroup, _context: Context) -> None:
    events.groups_changed()


def plain(value: Any) -> Any:
    """Blender's arrays are views, which change with the property."""
    return value if isinstance(value, int | float | str) else value[:]


def _size(name: str, description: str, default: float, soft_max: float) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        default=default,
        min=0,
        max=MAX_REACH,
        soft_max=soft_max,
        step=10,
        update=changed,
    )


def _factor(name: str, description: str, default: float, minimum: float = 0) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        default=default,
        min=minimum,
        max=1,
        subtype="FACTOR",
        update=changed,
    )


def _number(name: str, description: str, default: float, soft_max: float) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        default=default,
        min=-1000,
        max=1000,
        soft_min=-soft_max,
        soft_max=soft_max,
        update=changed,
    )


def _angle(name: str, description: str) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        min=-math.tau,
        max=math.tau,
        step=100,
        subtype="ANGLE",
        update=changed,
    )


def _color(name: str, description: str, default: tuple[float, ...], update: Any = changed) -> Any:
    return FloatVectorProperty(
        name=name,
        description=description,
        default=default,
        size=4,
        min=0,
        soft_max=1,
        subtype="COLOR",
        update=update,
    )


def _switch(name: str, description: str, default: bool, update: Any = changed) -> Any:
    return BoolProperty(name=name, description=description, default=default, update=update)


def _choice(name: str, description: str, default: str, *items: tuple[str, str, str]) -> Any:
    """Files store an item's position, so new items go last."""
    return EnumProperty(
        name=name,
        description=description,
        default=default,
        items=items,
        translation_context=CONTEXT,
        update=changed,
    )


class StyleSettings(PropertyGroup):
    # The index of the style whose look this one shares. Unlike a group's name, it never changes.
    leader: IntProperty(default=-1, options={"HIDDEN"})
    enabled: _switch("Enabled", "Draw this group in the viewport and in renders", True)
    opacity: _factor("Opacity", "Fade the whole group", Style.opacity)
    method: _choice(
        "Method",
        "How the outline is made from the silhouette",
        Style.method,
        ("DISTANCE", "Line & Glow", "A round, smooth line with a soft glow"),
        ("BLUR", "Classic Blur", "Light from a blurred silhouette, as in many games"),
        ("BOX", "Classic Box", "A hard line with square corners, as in many games"),
    )
    color: _color("Color", "Color and opacity of the line", Style.color)
    use_object_color: _switch(
        "Object Color",
        "Take the color from each object's Viewport Display color",
        Style.use_object_color,
    )
    match_swatch: _switch(
        "Match Swatch",
        "Make the colors come out as near to those picked as the view transform allows",
        Style.match_swatch,
    )
    units: _choice(
        "Units",
        "What the sizes are measured in",
        Style.units,
        *UNITS,
    )
    width: _size("Width", "Width of the line outside the silhouette; 0 is no line", Style.width, 64)
    gap: _size("Gap", "Clear space between the object and the line", Style.gap, 64)

    inner_width: _size(
        "Inner Width", "Width of the lines inside the silhouette; 0 is none", Style.inner_width, 16
    )
    use_contours: _switch(
        "Contours", "Draw lines where the object passes in front of itself", Style.use_contours
    )
    use_creases: _switch(
        "Creases",
        "Draw lines where faces meet at an angle, and on edges marked sharp or for Freestyle",
        Style.use_creases,
    )
    crease_angle: FloatProperty(
        name="Crease Angle",
        description="Faces that meet at more than this from flat make a crease",
        default=Style.crease_angle,
        min=0,
        max=math.pi,
        subtype="ANGLE",
        update=changed,
    )
    use_material_borders: _switch(
        "Material Borders", "Draw lines where the material changes", Style.use_material_borders
    )

    glow_radius: _size(
        "Glow Radius",
        "How far the glow reaches from the line; 0 is no glow",
        Style.glow_radius,
        256,
    )
    glow_color: _color(
        "Glow Color",
        "Color and opacity of both glows",
        Style.glow_color,
        color_link.on_color("glow_color"),
    )
    # A link comes after its colour, since copies and presets set the values in this order.
    link_glow_color: _switch(
        "Line's Color", "Give the glow the line's color", True, color_link.on_switch("glow_color")
    )
    noted_glow_color: FloatVectorProperty(default=Style.glow_color[:3], options={"HIDDEN"})
    glow_intensity: FloatProperty(
        name="Glow Intensity",
        description="Brightness of the glow; above 1 gives HDR values",
        default=Style.glow_intensity,
        min=0,
        max=1000,
        soft_max=10,
        update=changed,
    )
    glow_falloff: _choice(
        "Falloff",
        "How the glow fades with distance",
        Style.glow_falloff,
        ("SMOOTH", "Smooth", "Fade gently at both ends"),
        ("LINEAR", "Linear", "Fade evenly"),
        ("SHARP", "Sharp", "Fade quickly, with a long faint tail"),
        ("BLOOM", "Bloom", "The lines give off light, which is brighter where they come close"),
    )
    glow_offset: FloatVectorProperty(
        name="Glow Offset",
        description="Move the outer glow right and up, for a drop shadow",
        size=2,
        min=-MAX_REACH,
        max=MAX_REACH,
        soft_min=-64,
        soft_max=64,
        step=10,
        subtype="XYZ",
        update=changed,
    )
    blend: _choice(
        "Blend",
        "How the glow is put on the picture",
        Style.blend,
        ("OVER", "Paint Over", "As paint, which shows on white and can be dark"),
        ("ADD", "Add Light", "As light, which only brightens"),
    )
    inner_glow_radius: _size(
        "Inner Glow", "How far the glow reaches into the object", Style.inner_glow_radius, 256
    )
    fill_color: _color(
        "Fill",
        "Color and opacity of a tint over the object",
        Style.fill_color,
        color_link.on_color("fill_color"),
    )
    link_fill_color: _switch(
        "Line's Color", "Give the fill the line's color", True, color_link.on_switch("fill_color")
    )
    noted_fill_color: FloatVectorProperty(default=Style.fill_color[:3], options={"HIDDEN"})
    fill_pattern: _choice(
        "Pattern",
        "What the fill is made of",
        Style.fill_pattern,
        ("SOLID", "Solid", "An even tint"),
        ("STRIPES", "Stripes", "Hatching or scanlines"),
        ("DOTS", "Dots", "A grid of dots"),
    )
    pattern_size: _size(
        "Pattern Size", "From one stripe or dot to the next", Style.pattern_size, 64
    )
    pattern_angle: _angle("Pattern Angle", "Turn the pattern clockwise; stripes are level at 0")
    pattern_speed: _number(
        "Pattern Speed", "Stripes or rows of dots that pass in a second", Style.pattern_speed, 10
    )

    dash_length: _size("Dash Length", "Length of a dash; 0 is a solid line", Style.dash_length, 64)
    dash_gap: _size("Dash Gap", "Space between two dashes", Style.dash_gap, 64)
    dash_speed: _number(
        "Dash Speed", "Dashes that pass in a second, clockwise", Style.dash_speed, 10
    )
    dash_hidden_only: _switch(
        "Hidden Part Only",
        "Dash only the part that is behind something, in X-Ray",
        Style.dash_hidden_only,
    )

    gradient: _choice(
        "Gradient",
        "Blend line and glow into a second color",
        Style.gradient,
        ("NONE", "None", "One color"),
        ("ACROSS", "Across", "Outward, through the line and the glow"),
        *DIRECTIONS,
    )
    gradient_color: _color(
        "Gradient Color", "The color that the gradient ends in", Style.gradient_color
    )

    noise_amount: _size(
        "Noise Amount", "How far line and glow stray; 0 is no noise", Style.noise_amount, 32
    )
    noise_scale: _size("Noise Scale", "Size of the noise's bumps", Style.noise_scale, 256)
    noise_speed: FloatProperty(
        name="Noise Speed",
        description="How many times a second the bumps change sides",
        default=Style.noise_speed,
        min=0,
        max=1000,
        soft_max=20,
        update=changed,
    )

    reveal_start: _factor("Reveal Start", "Where the drawn share begins", Style.reveal_start)
    reveal_end: _factor("Reveal End", "Where the drawn share ends", Style.reveal_end)
    reveal_offset: _number(
        "Reveal Offset", "Move the drawn share on; 1 is once round", Style.reveal_offset, 2
    )
    reveal_softness: _factor(
        "Reveal Softness", "The share over which the ends fade", Style.reveal_softness
    )
    reveal_mode: _choice(
        "Reveal Mode", "The way that the outline is drawn on", Style.reveal_mode, *DIRECTIONS
    )
    reveal_angle: _angle("Reveal Angle", "Turn the reveal and the gradient clockwise")

    occlusion: _choice(
        "Occlusion",
        "What happens where something stands in front of the object",
        Style.occlusion,
        ("DEPTH", "Depth", "A line around what shows, which goes behind what is well in front"),
        ("VISIBLE", "Visible Part", "A closed line around the part that shows"),
        ("XRAY", "X-Ray", "The whole silhouette, through everything"),
        ("HIDDEN", "Hidden Part", "Only the part that is behind something"),
    )
    use_hidden_color: _switch(
        "Use Hidden Color", "Give the hidden part its own color", Style.use_hidden_color
    )
    hidden_color: _color(
        "Hidden Color", "Color of the part that is behind something", Style.hidden_color
    )
    separate: _switch(
        "Separate Objects",
        "Give each object its own line where objects of the group overlap",
        Style.separate,
    )
    use_blur: _switch(
        "Follow Blur",
        "Blur the outline in renders as motion blur and depth of field blur its objects",
        Style.use_blur,
    )
    show_invisible: _switch(
        "Show Invisible",
        "Outline the object also where the camera does not see it: "
        "with no ray visibility, as a holdout, or at alpha 0",
        Style.show_invisible,
    )
    mask: _choice(
        "Mask",
        "Where a render takes the silhouette from",
        "AUTO",
        ("AUTO", "Automatic", "Rendered only where the geometry would give the wrong shape"),
        ("GEOMETRY", "Geometry", "From the objects' triangles; fast"),
        ("RENDERED", "Rendered", "From the render engine's own alpha; exact for any material"),
    )

    pulse_depth: _factor("Pulse Depth", "How far each pulse fades the group; 0 is no pulse", 0)
    pulse_speed: FloatProperty(
        name="Pulse Speed",
        description="Pulses per second of the animation",
        default=1,
        min=0,
        max=1000,
        soft_max=10,
        update=changed,
    )

    blur_sample: _factor(
        "Sample", "Size of the blurred picture, as a share of the frame", Style.blur_sample, 0.1
    )
    blur_spread: _factor("Spread", "How much wider each round of blur is", Style.blur_spread)
    blur_iterations: IntProperty(
        name="Iterations",
        description="Rounds of blur",
        default=Style.blur_iterations,
        min=0,
        max=4,
        update=changed,
    )
    blur_intensity: FloatProperty(
        name="Intensity",
        description="Brightness of the added light",
        default=Style.blur_intensity,
        min=0,
        max=10,
        update=changed,
    )

    box_width: _size("Spacing", "Pixels between the samples", Style.box_width, 16)
    box_iterations: IntProperty(
        name="Iterations",
        description="Samples in each direction; the line is this many spacings wide",
        default=Style.box_iterations,
        min=0,
        max=MAX_REACH,
        soft_max=16,
        update=changed,
    )

    @property
    def look(self) -> dict[str, Any]:
        return {name: plain(getattr(self, name)) for name in LOOK_NAMES}

    @look.setter
    def look(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            setattr(self, name, value)


STYLE_NAMES = tuple(
    name
    for name, declared in StyleSettings.__annotations__.items()
    if "HIDDEN" not in declared.keywords.get("options", ())
)
# What a group shares with the one that it follows.
SHARED_NAMES = tuple(name for name in STYLE_NAMES if not is_timing(name))
# What a preset holds. The rest depends on the shot.
LOOK_NAMES = tuple(n for n in SHARED_NAMES if n not in {"mask", "use_blur", "show_invisible"})
