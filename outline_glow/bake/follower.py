"""Keeps a scene on the frame that its copy is rendering, for the drivers that read it.

Blender moves only the rendered scene through time, and a copy shares its objects, whose drivers
still point at the original.
"""

from collections.abc import Iterator

from bpy.types import Driver, Scene

from ..data.curves import drivers_of
from ..host import main_thread
from .edits import block_lists

_followers: dict[int, "Follower"] = {}  # by the copy's `session_uid`


def on_frame_change(scene: Scene, *_args: object) -> None:
    if follower := _followers.get(scene.session_uid):
        time = scene.frame_current, scene.frame_subframe
        main_thread.run(lambda: follower.go_to(*time))


class Follower:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.home = scene, (scene.frame_current, scene.frame_subframe)

    def follow(self, copy: Scene) -> None:
        # Each step evaluates the viewport's scene too, which other files need not pay for.
        if any(map(self._may_read_scene, _all_drivers())):
            _followers[copy.session_uid] = self

    def stop(self) -> None:
        if self in _followers.values():
            _followers.clear()
            self.go_to(*self.home)

    def go_to(self, frame: int, subframe: float) -> None:
        self.scene.frame_set(frame, subframe=subframe)
        self.scene.update_tag()  # Within a shutter, the render already holds a copy of it.

    def _may_read_scene(self, driver: Driver) -> bool:
        targets = [target.id for variable in driver.variables for target in variable.targets]
        runs_python = driver.type == "SCRIPTED" and not driver.is_simple_expression
        return runs_python or self.scene in targets


def _all_drivers() -> Iterator[Driver]:
    for block in (block for blocks in block_lists() for block in blocks):
        for owner in (block, getattr(block, "node_tree", None)):
            if hasattr(owner, "animation_data"):
                yield from (curve.driver for curve in drivers_of(owner))
