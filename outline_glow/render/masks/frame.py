"""The rendered masks of one view layer on one frame."""

from collections.abc import Mapping, Sequence

import numpy as np
from bpy.types import Depsgraph

from ...effect.geometry import Part
from ...effect.rect import Rect
from ...host import main_thread
from ...scene.camera import Camera
from ...scene.geometry.extract import Geometry
from ...scene.groups import Group
from .. import hidden_scenes
from ..procedural.cuts import FrameCuts
from . import framing
from .extent import Extents
from .framing import Framing
from .mask import MaskPicture
from .mask_scene import MaskScene
from .reading import read_mask
from .share import Share


class FrameMasks:
    def __init__(self, depsgraph: Depsgraph, mask_scenes: list[MaskScene], window: Rect) -> None:
        self._window = window
        self._mask_scenes = [
            mask_scene
            for mask_scene in mask_scenes
            if mask_scene.mask_set.condition is None
            or mask_scene.mask_set.condition.is_met(depsgraph.scene_eval)
        ]
        self._aimed: dict[MaskScene, tuple[Camera, Framing, list[Part], Share]] = {}
        self._groups: Sequence[Group] = ()
        self._geometry: Geometry | None = None
        self.cuts = FrameCuts()
        self.exist = bool(self._mask_scenes)
        self.displace = any(mask_scene.mask_set.displaces for mask_scene in self._mask_scenes)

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
        for mask_scene in self._mask_scenes:
            mask_scene.follow(depsgraph)
        unzoomed, extents = framing.unzoomed(margin, window), Extents(depsgraph, geometry)
        hidden_keys = {group.key for group in groups if group.style.needs_occluders}
        for mask_scene in self._mask_scenes:
            camera = cameras[mask_scene.eye]
            share = Share.of(mask_scene, groups, camera)
            parts = share.parts(geometry)
            may_hide = hidden_keys - share.ignored_by
            hideable = [part for part in geometry.parts if part.groups & may_hide]
            if camera.is_panoramic:
                if any(part.groups for part in parts) or (hideable and mask_scene.occludes):
                    self._aimed[mask_scene] = (camera, unzoomed, parts, share)
                continue
            near = extents.around(camera.view, hideable).grown(margin)
            wanted = extents.around(camera.view, [part for part in parts if part.groups])
            # Occluders were left out by their undisplaced boxes.
            is_whole = mask_scene.mask_set.groups & share.served
            is_unplaced = mask_scene.mask_set.displaces and mask_scene.occludes and not is_whole
            objects = mask_scene.mask_set.objects if is_unplaced else ()
            if any(extents.may_hide(camera.view, obj, hideable, near) for obj in objects):
                wanted = wanted.union(near)
            hiding = extents.around(camera.view, [part for part in parts if part.occludes])
            if not hiding.overlap(near).is_empty:
                wanted = wanted.union(hiding.overlap(near))
            if not (wanted := wanted.overlap(window.grown(margin))).is_empty:
                fitted = (
                    unzoomed if mask_scene.mask_set.uses_window else framing.fit(wanted, window)
                )
                self._aimed[mask_scene] = (camera, fitted, parts, share)
        if not self._aimed:
            return

        def prepare() -> None:
            for mask_scene, (camera, fitted, _, share) in list(self._aimed.items()):
                keys = mask_scene.mask_set.groups
                is_asked = any(group.mask == "RENDERED" and group.key in keys for group in groups)
                if not is_asked and self._cut(depsgraph, mask_scene, share, cameras):
                    del self._aimed[mask_scene]
                    continue
                mask_scene.skip_shading(depsgraph.view_layer_eval, is_allowed=not is_asked)
                mask_scene.aim(scene, camera, fitted)
                mask_scene.properties.copy(scene, depsgraph.view_layer_eval, mask_scene.scene)
                mask_scene.frame, mask_scene.places = scene.frame_current + scene.frame_subframe, {}
                hidden_scenes.switch(mask_scene.scene, True)

        main_thread.run(prepare)
        self.note_places(depsgraph, 0.0, cameras)

    def note_places(self, depsgraph: Depsgraph, time: float, cameras: Mapping[str, Camera]) -> None:
        """Remember what the mask scenes cannot work out about one instant of the shutter."""
        for mask_scene in self._aimed:
            simulated = mask_scene.mask_set.objects if depsgraph.scene.rigidbody_world else ()
            places = mask_scene.places[time] = {
                obj.session_uid: np.array(obj.evaluated_get(depsgraph).matrix_world)
                for obj in simulated
            }
            # Any other camera's movement is added later, exactly.
            if time == 0 or cameras[mask_scene.eye].is_panoramic:
                placement = np.linalg.inv(cameras[mask_scene.eye].view.world_to_camera)
                places[mask_scene.camera.session_uid] = placement

    def read(self, eye: str) -> list[MaskPicture]:
        """The eye's masks that Blender has rendered so far."""
        return [
            read_mask(mask_scene, *aimed, self._geometry, self._groups)
            for mask_scene, aimed in self._aimed.items()
            if mask_scene.eye == eye and mask_scene.is_rendered
        ]

    def _cut(
        self,
        depsgraph: Depsgraph,
        mask_scene: MaskScene,
        share: Share,
        cameras: Mapping[str, Camera],
    ) -> bool:
        """Whether the set's triangles could be cut to what the engine would show."""
        if not mask_scene.mask_set.may_be_cut or any(c.is_panoramic for c in cameras.values()):
            return False
        # These looks take an object's bounds from some of its vertices, and a cut has nearly all
        # of those along its edge.
        styles = (group.style for group in self._groups if group.key in mask_scene.mask_set.groups)
        if any(style.uses_objects or style.noise_amount or style.has_dashes for style in styles):
            return False
        views = [camera.view for camera in cameras.values()]
        rows = share.rows(self._geometry)
        return self.cuts.add(depsgraph, mask_scene.evaluator, self._geometry, rows, views)
