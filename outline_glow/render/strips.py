"""The sequencer's scene strips. A strip's own camera is hidden from Python during its render."""

from collections.abc import Iterator
from typing import Any

from bpy.types import Scene

from ..data import overrides
from ..host import compat
from ..scene.camera import is_panoramic


def scene_strips(scene: Scene, seen: tuple[Scene, ...] = ()) -> Iterator[Any]:
    """The strips that a render of the scene's sequencer renders through a camera."""
    if scene in seen or not (seen or scene.render.use_sequencer):
        return
    for strip in filter(_is_scene_strip, compat.all_strips(scene)):
        if strip.scene_input == "CAMERA":
            yield strip
        else:
            yield from scene_strips(strip.scene, (*seen, scene))


def in_render_order(scene: Scene) -> list[Any]:
    """The scene strips of the current frame. Blender names no strip as it renders one."""
    editor = scene.sequence_editor
    return _stack(compat.top_strips(editor), editor.channels, scene.frame_current) if editor else []


def borrow_camera(strips_to_come: list[Any], scene: Scene) -> None:
    """Make the camera of the scene's next strip the scene's own."""
    strip = next((each for each in strips_to_come if each.scene == scene), None)
    if strip:
        strips_to_come.remove(strip)
        strips_to_come.append(strip)  # Stereo renders each again.
        overrides.borrow(scene, "camera", strip.scene_camera or scene.camera)


def give_camera_back(scene: Scene) -> None:
    """Before the next strip, which may take the scene's."""
    overrides.give_back(scene, "camera")


def borrow_hardest_camera(edit: Scene, scene: Scene) -> None:
    """A panoramic camera needs rendered masks, which are planned from the scene's camera."""
    for strip in scene_strips(edit):
        if strip.scene == scene and strip.scene_camera and is_panoramic(scene, strip.scene_camera):
            overrides.borrow(scene, "camera", strip.scene_camera)


def _is_scene_strip(strip: Any) -> bool:
    return strip.type == "SCENE" and strip.scene and not strip.mute


def _stack(strips: Any, channels: Any, frame: int) -> list[Any]:
    """Blender goes down as far as strips may be opaque, and then blends upward."""
    playing = [
        strip
        for strip in sorted(strips, key=lambda strip: -strip.channel)
        if frame in compat.strip_frames(strip) and not (strip.mute or channels[strip.channel].mute)
    ]
    used_up = [each for strip in playing for each in _inputs(strip)]
    shown = [strip for strip in playing if strip not in used_up and strip.blend_alpha > 0]
    first = [
        strip
        for strip in shown
        if strip.blend_type == "REPLACE"
        or (strip.blend_type == "ALPHA_OVER" and strip.blend_alpha == 1)
    ]
    ordered = first + [strip for strip in reversed(shown) if strip not in first]
    return [each for strip in ordered for each in _rendered_for(strip, frame)]


def _inputs(strip: Any) -> list[Any]:
    return [*filter(None, (getattr(strip, name, None) for name in ("input_1", "input_2")))]


def _rendered_for(strip: Any, frame: int) -> list[Any]:
    if strip.type == "META":
        return _stack(compat.top_strips(strip), strip.channels, frame)
    if _is_scene_strip(strip):
        return (
            [strip] if strip.scene_input == "CAMERA" else list(scene_strips(strip.scene, (None,)))
        )
    return [each for source in _inputs(strip) for each in _rendered_for(source, frame)]
