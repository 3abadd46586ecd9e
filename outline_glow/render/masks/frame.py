"""The rendered masks of one view layer on one frame."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from bpy.types import Depsgraph

from ...effect.geometry import Part
from ...effect.layout import screen_boxes
from ...effect.rect import Rect
from ...effect.view import View
from ...host import main_thread
from ...scene.camera import Camera
from ...scene.geometry.extract import Geometry
from ...scene.groups import Group
from .. import hidden_scenes
from . import framing
from .framing import Framing
from .mask import MaskPicture
from .mask_scene import MaskScene
from .reading import read_mask

# Pixels around a cast's boxes, for the engine's filter and for the cleaning of soft alpha.
PADDING = 3
NOTHING = Rect(1 << 30, 1 << 30, -1 << 30, -1 << 30)


class FrameMasks:
    def __init__(self, depsgraph: Depsgraph, mask_scenes: list[MaskScene], window: Rect) -> None:
        self._window = window
        self._stages = [
            stage
            for stage in mask_scenes
            if stage.cast.condition is None or stage.cast.condition.is_given(depsgraph.scene_eval)
        ]
        self._aimed: dict[MaskScene, tuple[Camera, Framing, list[Part]]] = {}
        self._groups: Sequence[Group] = ()
        self._geometry: Geometry | None = None
        self.exist = bool(self._stages)
        self.displace = any(stage.cast.displaces for stage in self._stages)

    def aim(
        self,
        depsgraph: Depsgraph,
        groups: Sequence[Group],
        cameras: Mapping[str, Camera],
        geometry: Geometry,
        margin: int,
    ) -> None:
        """Have the masks rendered that matter, as far as `margin` pixels around the subjects."""
        scene, window = depsgraph.scene_eval, self._window
        self._groups, self._geometry = groups, geometry
        for stage in self._stages:
            stage.follow(depsgraph)
        unzoomed = framing.unzoomed(margin, window)
        hidden_keys = {group.key for group in groups if group.style.needs_occluders}
        hideable = [part for part in geometry.parts if part.groups & hidden_keys]
        for stage in self._stages:
            camera, parts = cameras[stage.eye], own_parts(stage, geometry)
            if camera.is_panoramic:
                if any(part.groups for part in parts) or (hideable and stage.occludes):
                    self._aimed[stage] = (camera, unzoomed, parts)
                continue
            near = self._bounds(camera.view, hideable).grown(margin)
            wanted = self._bounds(camera.view, [part for part in parts if part.groups])
            if stage.cast.displaces and stage.occludes:
                wanted = wanted.union(near)
            hiding = self._bounds(camera.view, [part for part in parts if part.occludes])
            if not hiding.overlap(near).is_empty:
                wanted = wanted.union(hiding.overlap(near))
            if not (wanted := wanted.overlap(window.grown(margin))).is_empty:
                fitted = unzoomed if stage.cast.uses_window else framing.fit(wanted, window)
                self._aimed[stage] = (camera, fitted, parts)
        if not self._aimed:
            return

        def prepare() -> None:
            for stage, (camera, fitted, _) in self._aimed.items():
                stage.aim(scene, camera, fitted)
                stage.frame, stage.places = scene.frame_current + scene.frame_subframe, {}
                hidden_scenes.switch(stage.scene, True)

        main_thread.run(prepare)
        self.note_places(depsgraph, 0.0, cameras)

    def note_places(self, depsgraph: Depsgraph, time: float, cameras: Mapping[str, Camera]) -> None:
        """Remember what the stages cannot work out about one instant of the shutter."""
        for stage in self._aimed:
            simulated = stage.cast.objects if depsgraph.scene.rigidbody_world else ()
            places = stage.places[time] = {
                obj.session_uid: np.array(obj.evaluated_get(depsgraph).matrix_world)
                for obj in simulated
            }
            # Any other camera's movement is added later, exactly.
            if time == 0 or cameras[stage.eye].is_panoramic:
                placement = np.linalg.inv(cameras[stage.eye].view.world_to_camera)
                places[stage.camera.session_uid] = placement

    def read(self, eye: str) -> list[MaskPicture]:
        """Those that Blender has rendered so far."""
        return [
            read_mask(stage, *aimed, self._geometry, self._groups)
            for stage, aimed in self._aimed.items()
            if stage.eye == eye and stage.is_rendered
        ]

    def _bounds(self, view: View, parts: Sequence[Part]) -> Rect:
        displaced = [stage.owners for stage in self._stages if stage.cast.displaces]
        for part in parts if displaced else ():
            if np.isin(self._geometry.owners[part.ids], np.concatenate(displaced)).any():
                return Rect(*NOTHING[2:], *NOTHING[:2])
        return reduce(Rect.union, (part_bounds(view, part) for part in parts), NOTHING)


def part_bounds(view: View, part: Part) -> Rect:
    bounds = screen_boxes(view, part.boxes)
    low, high = bounds[:, :2].min(axis=0), bounds[:, 2:4].max(axis=0)
    return Rect(*map(math.floor, low), *map(math.ceil, high)).grown(PADDING)


def own_parts(stage: MaskScene, geometry: Geometry) -> list[Part]:
    """The extracted copies of a stage's cast. They say who is in its picture, and where."""
    is_own = np.isin(geometry.owners, stage.owners)
    chosen: Iterable = ((part, is_own[part.ids]) for part in geometry.parts)
    return [
        replace(part, matrices=part.matrices[rows], ids=part.ids[rows])
        for part, rows in chosen
        if rows.any()
    ]
