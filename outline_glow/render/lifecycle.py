"""Starts a session when a render starts, feeds it frames, and clears up afterwards.

Between renders the file holds nothing of ours, so saving, undo and the user's compositor need no
care. The one exception: after a render from the window, a compositor that the user works in stays
wired, because each change to it composites the Render Result again.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import bpy
from bpy.types import Depsgraph, Scene

from ..data import overrides
from ..data.groups import has_groups
from ..effect.limits import OutlineError
from ..host import compat, devices, events, main_thread, messages
from ..host.main_thread import TICK_SECONDS, with_write_access
from ..host.windows import viewports
from . import engines, local_camera, masks, session, standby
from .compositor import splice
from .compositor.trees import compositor_trees
from .feed import LayerOutline
from .session import Session


@dataclass
class _State:
    session: Session | None = None
    outlives_render: bool = False  # Blender still uses its scenes when the last handler runs
    is_rendering: bool = False
    # The scenes that are in the middle of a frame. A sequencer renders its strips within its own.
    in_frame: list[int] = field(default_factory=list)
    feeds: list[LayerOutline] = field(default_factory=list)  # of the innermost of those
    links: object = None  # what the compositor looked like when it was left wired
    prepared: Callable[[], None] | None = None  # see `adopt`


state = _State()


def is_rendering() -> bool:
    return main_thread.is_render_job_running() or bool(state.in_frame)


def start_ticking(*_args: object) -> None:
    if not bpy.app.timers.is_registered(tick) and any(map(has_groups, bpy.data.scenes)):
        events.start_timer(tick)


def stop() -> None:
    """Back to a file with nothing of ours in it."""
    if state.session:
        with_write_access(engines.free_results)
    _forget()
    with_write_access(session.remove_everything)


def adopt(prepared: Session, on_first_frame: Callable[[], None]) -> None:
    """Have the next render use a session that is already wired."""
    state.session, state.prepared, state.outlives_render = prepared, on_first_frame, True


def _forget(*_args: object) -> None:
    global state
    if state.session:
        state.session.remove_folder()
    engines.forget_helpers()
    state = _State()


def _start(scene: Scene) -> None:
    stop()
    messages.clear()
    state.session = Session(scene)
    try:
        if camera := local_camera.take():
            overrides.borrow(scene, "camera", camera)
        if bpy.app.background and bpy.context.window is None:
            # The command line renders every layer all the same, but would skip our scenes.
            overrides.borrow(scene, "render.use_single_layer", False)
        state.session.wire(_single_layer(scene))
    except Exception as error:  # Whatever it is, the user keeps the render.
        messages.report_error("this render has no outline", error)
        stop()


def _single_layer(scene: Scene) -> str | None:
    if (layer := compat.scripted_render_layer()) in scene.view_layers:
        return layer
    windows = list(bpy.context.window_manager.windows)
    for window in windows:
        for operator in window.modal_operators:
            if operator.bl_idname == "RENDER_OT_render":
                if operator.properties.layer in scene.view_layers:
                    return operator.properties.layer
                windows = [window]
    if not scene.render.use_single_layer:
        return None
    active = [window.view_layer for window in windows if window.scene == scene]
    return (active or scene.view_layers)[0].name


def _is_sequencer_preview() -> bool:
    area, region = bpy.context.area, bpy.context.region
    return bool(area and region) and (area.type, region.type) == ("SEQUENCE_EDITOR", "PREVIEW")


def _on_main_thread(work: Callable[[], None]) -> None:
    try:
        main_thread.run(work)
    except OutlineError as error:
        messages.report_error("this render has no outline", error)


def on_render_init(scene: Scene, *_args: object) -> None:
    if state.in_frame:
        _use_strip_camera(scene)
        return
    is_job = main_thread.is_render_job_running()
    if not state.prepared:
        if not state.session and not any(map(has_groups, bpy.data.scenes)):
            return
        # The preview renders strips while it draws, when no data may change.
        if not is_job and _is_sequencer_preview():
            return
        _on_main_thread(lambda: _start(scene))
    if state.session:
        state.outlives_render |= is_job
        state.is_rendering = True


def _use_strip_camera(scene: Scene) -> None:
    """A strip's own camera is hidden from Python during the render, unless it is the scene's."""
    if scene.session_uid not in state.session.wired:
        return
    outer = state.session.scene
    strips = [strip for strip in session.scene_strips(outer) if strip.scene == scene]
    if not any(strip.scene_camera for strip in strips):
        return
    playing = [strip for strip in strips if outer.frame_current in compat.strip_frames(strip)]
    wanted = max(playing or strips, key=lambda strip: strip.channel).scene_camera

    def switch() -> None:
        overrides.give_back(scene, "camera")
        overrides.borrow(scene, "camera", wanted or scene.camera)
        masks.sync(scene)

    if wanted != scene.camera:
        _on_main_thread(switch)


def on_render_pre(scene: Scene, *_args: object) -> None:
    if not state.is_rendering:
        return
    if prepared := state.prepared:
        state.prepared = None
        _on_main_thread(prepared)
    if not state.in_frame:
        state.session.empty_folder()
    state.in_frame.append(scene.session_uid)
    wired = state.session.wired.get(scene.session_uid)
    state.feeds = wired.feeds if wired else []
    for feed in state.feeds:
        feed.frame = None
    if bpy.app.background and wired:
        # A long animation can come to repay the start of a GPU.
        for helper in engines.helpers():
            if helper.feed in state.feeds and helper.feed.device == "AUTO":
                helper.use_context(devices.wants_context("AUTO", scene))


def on_frame_change(_scene: Scene, depsgraph: Depsgraph) -> None:
    if state.feeds and depsgraph.mode == "RENDER":
        here = (depsgraph.scene.session_uid, depsgraph.view_layer.name)
        for feed in state.feeds:
            if (feed.scene_uid, feed.layer) == here:
                feed.record(depsgraph)


def on_render_stats(status: str, *_args: object) -> None:
    for feed in state.feeds:
        if feed.late_target and feed.frame and standby.announces_compositing(status):
            feed.draw(feed.late_target)
            feed.frame = None


def on_render_post(scene: Scene, *_args: object) -> None:
    # In a job we know of single layers, and an undrawn frame means Esc.
    may_be_skipped = not main_thread.is_render_job_running()
    for feed in state.feeds:
        if may_be_skipped and feed.frame and feed.frame.capture and not feed.early_target:
            feed.fail(OutlineError(SKIPPED))
        feed.frame = None
    state.feeds = []
    if state.in_frame:
        state.in_frame.pop()


SKIPPED = "Blender skipped it. To render one layer from a script, switch on Render Single Layer"


def on_render_end(scene: Scene, *_args: object) -> None:
    if not state.is_rendering or scene != state.session.scene:
        return
    state.in_frame, state.feeds, state.is_rendering = [], [], False
    if not state.outlives_render:
        stop()


def _links() -> object:
    """Changes when the wiring has to follow; None when it has to go."""
    shadings = [area.spaces.active.shading for _, area in viewports()]
    # The viewport compositor would warn of a node that reads another scene.
    if any(shading.use_compositor != "DISABLED" for shading in shadings):
        return None
    scene = state.session.scene
    if scene not in bpy.data.scenes.values() or list(state.session.wired) != [scene.session_uid]:
        return None
    if not state.session.wired[scene.session_uid].uses_their_nodes or not has_groups(scene):
        return None
    trees = compositor_trees(scene)
    return [(link.from_socket, link.to_socket) for tree in trees for link in tree.links] or None


def tick() -> float:
    """Runs on the main thread for as long as the add-on is enabled. Returns the time to wait."""
    try:
        main_thread.serve()
        if main_thread.is_render_job_running():
            return 0.0 if state.session else TICK_SECONDS
        messages.announce()
        if state.session:
            _follow_compositor()
        elif engines.CpuEngine.is_registered:
            with_write_access(engines.unregister)
    except Exception as error:  # Blender would stop the timer, and every later render would wait.
        messages.report_once(f"{error!r}")
    return TICK_SECONDS


def _follow_compositor() -> None:
    try:
        links = _links()
        if links and state.links not in (None, links):
            with_write_access(state.session.reconnect)
            links = _links()
    except ReferenceError:  # The user has deleted something that the session holds.
        links = None
    state.links = links
    if links is None:
        stop()


def on_save_pre(path: str, *_args: object) -> None:
    if is_rendering():
        return  # Our data-blocks are left out of the file, and our nodes do nothing without them.
    with_write_access(splice.disconnect_all)


def on_save_post(*_args: object) -> None:
    if is_rendering():
        return
    if state.links:
        with_write_access(state.session.reconnect)
    else:
        stop()


def on_file_replaced(*_args: object) -> None:
    _forget()
    stop()
    start_ticking()


def shut_down() -> None:
    main_thread.release_all()
    if _clear_up() is not None:
        bpy.app.timers.register(_clear_up, persistent=True)


def _clear_up() -> float | None:
    if main_thread.is_render_job_running():
        _forget()  # The render goes on with clear outlines, and still needs its scenes.
        return TICK_SECONDS
    stop()
    engines.unregister()
    devices.get.cache_clear()
    return None
