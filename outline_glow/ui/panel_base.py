"""What the panels of the sidebar have in common."""

import textwrap
from collections.abc import Iterator
from typing import Any, ClassVar

from bpy.props import BoolProperty
from bpy.types import Context, UILayout

from ..data import units
from ..data.curves import action_users, drivers_of, path_prefix
from ..data.groups import find_own_style, find_style, is_editable, saved_groups, scene_of
from ..data.properties import GroupSettings
from ..data.style_properties import CONTEXT, StyleSettings
from ..host import compat

# The sub-panels from the top down, by the end of their class's name.
ORDER = (
    "objects", "source", "line", "glow", "fill", "inner_lines", "dashes", "gradient", "noise",
    "reveal", "pulse", "occlusion", "render",
)  # fmt: skip


class SidebarPanel:
    bl_space_type: Any = "VIEW_3D"
    bl_region_type: Any = "UI"
    bl_category = "Outline"


class GroupPanel(SidebarPanel):
    """A sub-panel about the active group."""

    bl_parent_id = "OUTLINE_GLOW_PT_main"

    def __init_subclass__(cls) -> None:
        cls.key = cls.__name__.partition("_PT_")[2]
        if cls.key:
            cls.bl_order = ORDER.index(cls.key)

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(saved_groups(context.view_layer))


class StylePanel(GroupPanel):
    """Write `draw_style`. It gets the style with the look, or with the timing if `is_timing`."""

    bl_options: Any = {"DEFAULT_CLOSED"}
    bl_translation_context = CONTEXT
    methods: tuple[str, ...] = ("DISTANCE", "BLUR", "BOX")
    is_timing = False

    @classmethod
    def style_of(cls, group: GroupSettings) -> StyleSettings:
        return (find_own_style if cls.is_timing else find_style)(scene_of(group), group)

    @classmethod
    def poll(cls, context: Context) -> bool:
        group = active_group(context) if super().poll(context) else None
        style = find_style(context.scene, group) if group else None
        return style is not None and style.method in cls.methods

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.draw_style(self.layout.column(), self.style_of(active_group(context)))

    def draw_style(self, layout: UILayout, style: StyleSettings) -> None:
        raise NotImplementedError


class SwitchedPanel(StylePanel):
    """A look with a tick box in its header, which reads and sets the look's own settings.

    `switches` has the values when off and when first switched on, by setting, or by setting and
    index. Sizes are in pixels. `bl_description` is the box's tooltip.
    """

    methods: tuple[str, ...] = ("DISTANCE",)
    switches: ClassVar[dict[str | tuple[str, int], tuple[Any, Any]]]

    @classmethod
    def register(cls) -> None:
        def get(group: Any) -> bool:
            return cls.is_on(cls.style_of(group))

        def put(group: Any, state: bool) -> None:
            cls.switch(cls.style_of(group), state)

        box = BoolProperty(
            name=cls.bl_label,
            description=cls.bl_description,
            get=get,
            set=put,
            options=set(),
        )
        setattr(GroupSettings, f"has_{cls.key}", box)

    @classmethod
    def unregister(cls) -> None:
        delattr(GroupSettings, f"has_{cls.key}")

    @classmethod
    def _settings(cls) -> Iterator[tuple[str, int | None, Any, Any]]:
        for key, (off, on) in cls.switches.items():
            yield (key, None, off, on) if isinstance(key, str) else (*key, off, on)

    @classmethod
    def is_keyed(cls, style: StyleSettings) -> bool:
        """Whether an animation switches the look on, which the box could not undo."""
        scene, prefix = style.id_data, path_prefix(style)
        curve_sets: Iterator[Any] = filter(
            None, [*map(compat.action_curves, action_users(scene)), drivers_of(scene)]
        )
        return any(
            _leaves(curve, off)
            for curves in curve_sets
            for name, index, off, _ in cls._settings()
            if (curve := curves.find(prefix + name, index=index or 0))
        )

    @classmethod
    def is_on(cls, style: StyleSettings) -> bool:
        is_set = any(_read(style, name, index) != off for name, index, off, _ in cls._settings())
        return is_set or cls.is_keyed(style)

    @classmethod
    def switch(cls, style: StyleSettings, state: bool) -> None:
        if state == cls.is_on(style):
            return
        for name, index, off, on in cls._settings():
            last, value = f"last_{name}", _read(style, name, index)
            pixels = units.pixels_per_unit(style) if name in units.SIZES else None
            if state:
                value = style.pop(last, on)
                value = value / pixels if pixels else value
            else:
                style[last], value = value * pixels if pixels else value, off
            if index is None:
                setattr(style, name, value)
            else:
                getattr(style, name)[index] = value

    def draw_header(self, context: Context) -> None:
        group = active_group(context)
        self.layout.enabled = is_editable(context.scene) and not self.is_keyed(self.style_of(group))
        self.layout.prop(group, f"has_{self.key}", text="")

    def draw(self, context: Context) -> None:
        self.layout.active = self.is_on(self.style_of(active_group(context)))
        super().draw(context)


def _read(style: StyleSettings, name: str, index: int | None) -> Any:
    return getattr(style, name) if index is None else getattr(style, name)[index]


def _leaves(curve: Any, value: object) -> bool:
    return bool(curve.driver) or any(key.co.y != value for key in curve.keyframe_points)


def active_group(context: Context) -> GroupSettings:
    return context.view_layer.outline_glow.active


def draw_message(layout: UILayout, context: Context, text: str, icon: Any = "ERROR") -> None:
    """Labels do not wrap, so a sentence is cut to the region's width."""
    letters = int(context.region.width / context.preferences.system.ui_scale - 80) // 6
    column = layout.column(align=True)
    for number, line in enumerate(textwrap.wrap(text, max(letters // (2 - text.isascii()), 8))):
        column.label(text=line, translate=False, icon="BLANK1" if number else icon)
