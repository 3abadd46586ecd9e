"""What the operators that edit groups have in common."""

from typing import Any

from bpy.types import Context

from ..data import upkeep, versioning
from ..data.groups import is_editable, saved_groups
from ..effect.limits import OutlineError
from ..host import events


class EditsGroups:
    """Mix in before `Operator`, and write `edit` in place of `execute`."""

    bl_options: Any = {"REGISTER", "UNDO"}
    needs_group = True

    @classmethod
    def poll(cls, context: Context) -> bool:
        if versioning.is_newer(context.scene):
            cls.poll_message_set(versioning.NEWER_MESSAGE)
        elif not is_editable(context.scene):
            cls.poll_message_set("The outlines of a linked scene are edited in its own file")
        elif cls.needs_group and not saved_groups(context.view_layer):
            cls.poll_message_set("There is no outline group")
        else:
            return True
        return False

    def execute(self, context: Context) -> set[Any]:
        upkeep.tidy(context.view_layer)
        try:
            self.edit(context)
        except OutlineError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        # Edits to lists and to collections outside the scene redraw nothing by themselves.
        context.scene.update_tag()
        for area in context.screen.areas if context.screen else ():
            area.tag_redraw()
        events.groups_changed()
        return {"FINISHED"}

    def edit(self, context: Context) -> None:
        raise NotImplementedError
