"""The list of groups, and its highlight, which follows the selection."""

from typing import Any, NamedTuple

import bpy
from bpy.types import Context, UILayout, UIList, ViewLayer

from ..data.curves import all_curves
from ..data.groups import find_own_style, find_style, is_editable, member_uids, saved_groups
from ..data.objects import tick_targets
from ..data.properties import GroupSettings
from ..host import events

STYLES_PATH = "outline_glow.styles["
# With more groups than this, the search field is always there.
FEW_GROUPS = 8


class OUTLINE_GLOW_UL_groups(UIList):
    # Found once a redraw, by `draw`, rather than once a row.
    animated: frozenset[str] = frozenset()
    has_solo = False

    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        settings: Any,
        group: GroupSettings,
        _icon: int,
        _active_data: Any,
        _active_name: str,
    ) -> None:
        self.use_filter_show |= len(settings.groups) > FEW_GROUPS
        style, own = find_style(context.scene, group), find_own_style(context.scene, group)
        if style is None or own is None:
            return
        row = layout.row(align=True)
        swatch = row.row()
        swatch.ui_units_x = 1
        if own == style:
            swatch.prop(style, "hidden_color" if style.occlusion == "HIDDEN" else "color", text="")
        else:
            swatch.label(icon="LINKED")
        name = row.row(align=True)
        name.active = own.enabled and own.opacity > 0 and (group.solo or not self.has_solo)
        name.prop(group, "name", text="", emboss=False)
        if str(group.style_index) in self.animated:
            name.label(icon="KEYFRAME_HLT" if own.opacity > 0 else "KEYFRAME")
        row.prop(group, "solo", text="", emboss=False, icon="SOLO_ON" if group.solo else "SOLO_OFF")
        eye: Any = "HIDE_OFF" if own.enabled else "HIDE_ON"
        row.prop(own, "enabled", text="", emboss=False, icon=eye)

    def draw_filter(self, _context: Context, layout: UILayout) -> None:
        layout.prop(self, "filter_name", text="", icon="VIEWZOOM")


def draw(layout: UILayout, context: Context, rows: int) -> None:
    settings = context.view_layer.outline_glow
    paths = (curve.data_path for curve in all_curves(context.scene))
    ours = (path.removeprefix(STYLES_PATH) for path in paths if path.startswith(STYLES_PATH))
    OUTLINE_GLOW_UL_groups.animated = frozenset(path.partition("]")[0] for path in ours)
    OUTLINE_GLOW_UL_groups.has_solo = any(group.solo for group in settings.groups)
    layout.template_list(
        "OUTLINE_GLOW_UL_groups", "", settings, "groups", settings, "active_index", rows=rows
    )
    if notice_selection(context.view_layer):
        events.start_timer(_show_clicked_group)  # A panel may not write.


class _Seen(NamedTuple):
    clicked: int | None  # the active object, if it is selected
    is_alone: bool
    group: int


_last_seen: dict[tuple[int, str], _Seen] = {}  # by scene and view layer


def notice_selection(view_layer: ViewLayer) -> bool:
    """Whether an object was clicked since the last call.

    Only the panel asks, so that a script's choice of the active group always stands.
    """
    obj, key = view_layer.objects.active, (view_layer.id_data.session_uid, view_layer.name)
    uid = obj.session_uid if obj and obj.select_get(view_layer=view_layer) else None
    seen = _Seen(uid, len(view_layer.objects.selected) == 1, view_layer.outline_glow.position)
    last, _last_seen[key] = _last_seen.get(key, seen), seen
    is_clicked = seen.clicked != last.clicked or seen.is_alone > last.is_alone
    return uid is not None and is_clicked and seen.group == last.group


def _show_clicked_group() -> None:
    for window in bpy.context.window_manager.windows:
        view_layer, obj = window.view_layer, window.view_layer.objects.active
        if obj and is_editable(window.scene) and (groups := saved_groups(view_layer)):
            clicked = {part.session_uid for part in tick_targets(window.scene, [obj])}
            holding = [i for i, group in enumerate(groups) if clicked & member_uids(group)]
            if holding and view_layer.outline_glow.position not in holding:
                view_layer.outline_glow.active_index = holding[0]


register, unregister = bpy.utils.register_classes_factory((OUTLINE_GLOW_UL_groups,))
