"""Viewport Render Image and Animation with the outlines, which Blender's own entries leave out."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context, Event, Menu, Operator

from ..data.groups import saved_groups
from ..effect.limits import OutlineError
from ..host import main_thread
from ..viewport.playblast import write_output

IMAGE_NAME = "Viewport Render with Outlines"
VIEW_MENU: Any = bpy.types.VIEW3D_MT_view


def can_playblast(context: Context) -> bool:
    is_idle = not main_thread.is_render_job_running()
    return bool(context.region_data and saved_groups(context.view_layer)) and is_idle


def take_image(context: Context, name: str) -> Any:
    from ..viewport import snapshot

    picture = snapshot.take(context)
    image: Any = bpy.data.images.new(name, picture.shape[1], picture.shape[0], alpha=True)
    image.pixels.foreach_set(picture.ravel())
    return image


class OUTLINE_GLOW_OT_playblast_image(Operator):
    bl_idname = "outline_glow.playblast_image"
    bl_label = "Viewport Render Image with Outlines"
    bl_description = "Take a snapshot of this viewport, outlines included"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return can_playblast(context)

    def execute(self, context: Context) -> set[Any]:
        try:
            image = take_image(context, IMAGE_NAME)
        except OutlineError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        earlier: Any = bpy.data.images.get((IMAGE_NAME, None))
        # One that the user has saved or packed is theirs.
        if earlier != image and not (earlier.filepath or earlier.packed_file):
            earlier.user_remap(image)
            bpy.data.images.remove(earlier)
            image.name = IMAGE_NAME
        if self.options.is_invoke:
            show(context, image)
        return {"FINISHED"}


def show(context: Context, image: bpy.types.Image) -> None:
    """Put the image wherever the user's preferences put a render."""

    def editors() -> Iterator[Any]:
        areas = (area for window in context.window_manager.windows for area in window.screen.areas)
        return (area.spaces.active for area in areas if area.type == "IMAGE_EDITOR")

    if not any(editor.image == image for editor in editors()):
        bpy.ops.render.view_show("INVOKE_DEFAULT")
        for editor in editors():
            if editor.image is None or editor.image.type == "RENDER_RESULT":
                editor.image = image


class OUTLINE_GLOW_OT_playblast_animation(Operator):
    bl_idname = "outline_glow.playblast_animation"
    bl_label = "Viewport Render Animation with Outlines"
    bl_description = "Render this viewport to the scene's output, outlines included. Esc stops"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return can_playblast(context)

    def execute(self, context: Context) -> set[Any]:
        self.begin(context)
        while (result := self.step(context)) == {"RUNNING_MODAL"}:
            pass
        return result

    def invoke(self, context: Context, event: Event) -> set[Any]:
        self.begin(context)
        self.timer = context.window_manager.event_timer_add(0.001, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        if event.type == "ESC":
            del self.frames[len(self.files) :]
        return self.step(context) if event.type in {"TIMER", "ESC"} else {"RUNNING_MODAL"}

    def begin(self, context: Context) -> None:
        scene = context.scene
        first, last = scene.frame_start, scene.frame_end
        if scene.use_preview_range:
            first, last = scene.frame_preview_start, scene.frame_preview_end
        self.frames = list(range(first, last + 1, scene.frame_step))
        self.files: list[Path] = []
        self.folder = tempfile.TemporaryDirectory(prefix="outline-glow-")
        self.frame_before = scene.frame_current, scene.frame_subframe
        self.timer = None
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)

    def step(self, context: Context) -> set[Any]:
        try:
            if len(self.files) < len(self.frames):
                self.capture(context, self.frames[len(self.files)])
                return {"RUNNING_MODAL"}
            if self.files:
                write_output(context.scene, self.frames, self.files, self.size)
                self.report({"INFO"}, context.scene.render.frame_path(frame=self.frames[-1]))
        except Exception as error:  # Whatever it is, the frame and the timer must be put back.
            self.cancel(context)
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.cancel(context)
        return {"FINISHED"}

    def capture(self, context: Context, frame: int) -> None:
        context.scene.frame_set(frame)
        context.workspace.status_text_set(f"{len(self.files) + 1} / {len(self.frames)}")
        path = Path(self.folder.name, f"{len(self.files)}.tga")
        image = take_image(context, path.name)
        try:
            self.size = image.size[0], image.size[1]
            image.file_format = "TARGA"
            image.save(filepath=str(path))
        finally:
            bpy.data.images.remove(image)
        self.files.append(path)

    def cancel(self, context: Context) -> None:
        if self.timer:
            context.window_manager.event_timer_remove(self.timer)
        self.folder.cleanup()
        if context.workspace:  # There is none when Blender is closing the window.
            context.workspace.status_text_set(None)
            context.scene.frame_set(self.frame_before[0], subframe=self.frame_before[1])


def draw_entries(menu: Menu, context: Context) -> None:
    if saved_groups(context.view_layer):
        menu.layout.separator()
        menu.layout.operator_context = "INVOKE_REGION_WIN"
        menu.layout.operator(OUTLINE_GLOW_OT_playblast_image.bl_idname, icon="RENDER_STILL")
        menu.layout.operator(OUTLINE_GLOW_OT_playblast_animation.bl_idname, icon="RENDER_ANIMATION")


_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (OUTLINE_GLOW_OT_playblast_image, OUTLINE_GLOW_OT_playblast_animation)
)


def register() -> None:
    _register_classes()
    VIEW_MENU.append(draw_entries)


def unregister() -> None:
    VIEW_MENU.remove(draw_entries)
    _unregister_classes()
