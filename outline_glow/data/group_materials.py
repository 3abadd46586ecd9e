"""Which materials are worth offering for a group, judged without evaluating the scene."""

from typing import TYPE_CHECKING

from bpy.types import Material, Object

from .groups import member_uids

if TYPE_CHECKING:
    from .properties import GroupSettings

# The search field asks once for each material in the file, and the panel on each redraw.
MOST_SEARCHED = 200
BRING_MATERIALS = {"NODES", "PARTICLE_SYSTEM", "BOOLEAN"}


def may_have_material(group: "GroupSettings", material: Material) -> bool:
    """False only if the group has objects and none of them can show it."""
    members = member_uids(group)
    if not 0 < len(members) <= MOST_SEARCHED:
        return True
    collections = filter(None, (group.collection, group.included))
    objects = (obj for each in collections for obj in each.all_objects)
    return any(_may_have(obj, material) for obj in objects if obj.session_uid in members)


def _may_have(obj: Object, material: Material) -> bool:
    shows_others = (
        obj.instance_type != "NONE"
        or obj.type == "META"
        or any(modifier.type in BRING_MATERIALS for modifier in obj.modifiers)
    )
    return shows_others or any(slot.material == material for slot in obj.material_slots)
