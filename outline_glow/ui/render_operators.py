"""Bake, export, and adding the compositor node. Each imports its work late, for a quick start."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, Menu, Operator

from ..bake import files
from ..data.groups import has_groups, is_editable
from ..data.tags import has_bake
from ..effect.limits import OutlineError
from ..host import compat, events, main_thread
from ..host.windows import viewports
from ..render.compositor.trees import compositor_trees

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

    from ..bake.job import FileRender

    Result = set[OperatorReturnItems]

DEFAULT_FOLDER = "//outlines/"
POLL_SECONDS = 0.1

# The bake or export that the window is running, for the panel's progress bar.
running: "FileRender | None" = None


class _RendersFiles:
    directory: StringProperty(
        name="Folder",
        description="Where the images go",
        subtype="DIR_PATH",
        options={"SKIP_SAVE"} | compat.RELATIVE_PATH_OPTIONS,
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        if not has_groups(context.scene):
            cls.poll_message_set("There is no outline group")
        elif main_thread.is_render_job_running():
            cls.poll_message_set("A render is running")
        else:
            return True
        return False

    def invoke(self: Any, context: Context, event: Event) -> "Result":
        if self.directory:
            return self.execute(context)
        self.directory = DEFAULT_FOLDER if bpy.data.filepath else ""
        with suppress(OSError, OutlineError):  # The browser leaves a folder that does not exist.
            self._folder().mkdir(exist_ok=True)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self: Any, context: Context) -> "Result":
        global running
        as_job = self.options.is_invoke and not bpy.app.background
        try:
            self._render = self.prepare(context, self._folder())
            self._render.start(as_job)
        except (OutlineError, OSError) as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if not as_job:
            return self._finish()
        running = self._render
        events.start_timer(_show_progress)
        self._timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> "Result":
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        if main_thread.is_render_job_running():
            return {"PASS_THROUGH"}
        self.cancel(context)
        return self._finish()

    def cancel(self, context: Context) -> None:
        global running
        if running:
            running = None
            context.window_manager.event_timer_remove(self._timer)

    def _folder(self) -> Path:
        directory = self.directory or DEFAULT_FOLDER
        if directory.startswith("//") and not bpy.data.filepath:
            raise OutlineError("Save the file first, or choose a folder by its full path")
        return files.absolute(directory)

    def _finish(self) -> "Result":
        try:
            is_whole = self._render.finish()
        except (OutlineError, OSError) as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if not is_whole:
            self.report({"WARNING"}, "Cancelled")
            return {"CANCELLED"}
        self.report({"INFO"}, f"Wrote {len(self._render.frames)} frames to {self._folder()}")
        return {"FINISHED"}


class OUTLINE_GLOW_OT_bake(_RendersFiles, Operator):
    """Save the frame range's outlines as images, which render without the add-on"""

    bl_idname = "outline_glow.bake"
    bl_label = "Bake Outlines"
    bl_options = {"UNDO"}

    def prepare(self, context: Context, folder: Path) -> "FileRender":
        from ..bake import job

        if not is_editable(context.scene):
            raise OutlineError("A linked scene is baked in its own file")
        return job.Bake(context.scene, folder)


class OUTLINE_GLOW_OT_export(_RendersFiles, Operator):
    """Save this view layer's outlines alone, in the exact picked colors, for a video editor"""

    bl_idname = "outline_glow.export"
    bl_label = "Export Outlines"

    file_format: EnumProperty(
        name="Format",
        description="The kind of image sequence",
        items=(
            ("PNG", "PNG", "sRGB with straight alpha"),
            ("OPEN_EXR", "OpenEXR", "Linear with premultiplied alpha; keeps values above white"),
        ),
    )
    separate_groups: BoolProperty(
        name="Separate Groups",
        description="Write each group to a sequence of its own",
        options={"SKIP_SAVE"},
    )

    def prepare(self, context: Context, folder: Path) -> "FileRender":
        from ..bake import export

        extension = "png" if self.file_format == "PNG" else "exr"
        return export.Export(context.view_layer, folder, extension, self.separate_groups)


class OUTLINE_GLOW_OT_bake_free(Operator):
    """Forget the bake and delete its images"""

    bl_idname = "outline_glow.bake_free"
    bl_label = "Free Bake"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return has_bake(context.scene) and is_editable(context.scene)

    def execute(self, context: Context) -> "Result":
        from ..bake import record

        try:
            if not record.free(context.scene):
                self.report({"INFO"}, "The images are kept, since another file may use them")
        except OSError as error:
            self.report({"WARNING"}, str(error))
        return {"FINISHED"}


class OUTLINE_GLOW_OT_node_add(Operator):
    """Add a node that gives a picture's outlines, overlay and mask, to wire by hand"""

    bl_idname = "outline_glow.node_add"
    bl_label = "Outline Glow"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Open the scene's own compositor, outside any node group")
        return _edited_tree(context) is not None

    def execute(self, context: Context) -> "Result":
        from ..render.compositor import outline_node

        tree = _edited_tree(context)
        for other in tree.nodes:
            other.select = False
        tree.nodes.active = outline_node.add(tree)
        tree.nodes.active.select = True
        return {"FINISHED"}

    def invoke(self, context: Context, event: Event) -> "Result":
        result, space = self.execute(context), context.space_data
        if space and space.type == "NODE_EDITOR":
            space.edit_tree.nodes.active.location = space.cursor_location
            bpy.ops.node.translate_attach_remove_on_cancel("INVOKE_DEFAULT")
        return result


def _edited_tree(context: Context) -> Any:
    trees = compositor_trees(context.scene, even_if_off=True)
    tree = getattr(context.space_data, "edit_tree", trees[0] if trees else None)
    return tree if tree in trees and not tree.library else None


def _show_progress() -> float | None:
    """An operator gets no events while the interface is locked."""
    redraw_sidebars()
    return POLL_SECONDS if running else None


def redraw_sidebars() -> None:
    for _, area in viewports():
        for region in area.regions:
            if region.type == "UI":
                region.tag_redraw()


def _draw_add_entry(menu: Menu, context: Context) -> None:
    if context.space_data.tree_type == "CompositorNodeTree":
        menu.layout.operator_context = "INVOKE_REGION_WIN"
        menu.layout.operator(OUTLINE_GLOW_OT_node_add.bl_idname)


_ADD_MENU: Any = bpy.types.NODE_MT_add

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        OUTLINE_GLOW_OT_bake,
        OUTLINE_GLOW_OT_export,
        OUTLINE_GLOW_OT_bake_free,
        OUTLINE_GLOW_OT_node_add,
    )
)


def register() -> None:
    _register_classes()
    _ADD_MENU.append(_draw_add_entry)


def unregister() -> None:
    _ADD_MENU.remove(_draw_add_entry)
    _unregister_classes()
