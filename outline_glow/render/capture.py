"""Copies one frame of a render out of Blender, and turns it into the effect's shots."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Depsgraph

from ..effect import layout
from ..effect.arrays import Array
from ..effect.geometry import Part
from ..effect.limits import MAX_REACH, OutlineError
from ..effect.shot import Paint, Shot
from ..effect.view import View
from ..scene.camera import Camera, FrameFormat, eye_camera, read_camera
from ..scene.geometry.extract import Geometry, extract
from ..scene.groups import Group, read_groups
from .blur.motion import Pose, Timeline, follow
from .blur.samples import expose
from .blur.shutter import Shutter
from .masks.frame import FrameMasks
from .masks.mask import MaskPicture
from .masks.mask_scene import MaskScene
from .procedural.cuts import FrameCuts

# Under blur, occluders are taken from this much further around, as a share of the frame's height.
BLUR_ALLOWANCE = 0.25


class Capture:
    """One frame of one scene."""

    def __init__(self, frame_format: FrameFormat, mask_scenes: list[MaskScene]) -> None:
        self._format, self._mask_scenes = frame_format, mask_scenes
        self._layers: dict[str, LayerCapture] = {}

    def record(self, depsgraph: Depsgraph) -> bool:
        """Call at each evaluation: the frame first, then those for blur. True if it was new."""
        name = depsgraph.view_layer.name
        if name in self._layers:
            return self._layers[name].add_instant(depsgraph)
        self._layers[name] = LayerCapture(depsgraph, self._format, self._mask_scenes)
        return True

    def shots(self, view_layer_name: str, eye: str, paint: Paint) -> list[Shot]:
        layer = self._layers.get(view_layer_name)
        return layer.shots(eye, paint) if layer and layer.groups else []


@dataclass(frozen=True, eq=False)
class Instant:
    cameras: dict[str, Camera]  # by eye
    geometry: Geometry


class LayerCapture:
    def __init__(
        self, depsgraph: Depsgraph, frame_format: FrameFormat, mask_scenes: list[MaskScene]
    ) -> None:
        scene, self.format = depsgraph.scene_eval, frame_format
        self.groups = read_groups(scene, depsgraph.view_layer)
        self.masks = FrameMasks(depsgraph, mask_scenes, frame_format.window)
        if not self.groups:
            return
        self.frame = scene.frame_current + scene.frame_subframe
        self.shutter = Shutter(scene, depsgraph.view_layer_eval)
        # Engines stay with this camera when a marker switches to another within the shutter.
        self.camera_objects = {eye: eye_camera(scene, eye).original for eye in frame_format.eyes}
        self.is_cycles = scene.render.engine == "CYCLES"
        self.frame_seconds = scene.render.fps_base / scene.render.fps
        self.unmoved: set[int] = set()
        self.undeformed: set[int] = set()
        if self.shutter.blurs and self.is_cycles:
            self._find_unblurred(depsgraph)
        now = self._read(depsgraph)
        self.instants = {0.0: now}
        if self.masks.exist:
            margin = max(self._margin(camera) for camera in now.cameras.values())
            self.masks.aim(depsgraph, self.groups, now.cameras, now.geometry, margin)
        elif any(camera.is_panoramic for camera in now.cameras.values()) and now.geometry.parts:
            raise OutlineError("A panoramic camera needs rendered masks, which this render skips")

    def add_instant(self, depsgraph: Depsgraph) -> bool:
        if not any(group.style.use_blur for group in self.groups) or not self.shutter.blurs:
            return False
        scene = depsgraph.scene_eval
        time = scene.frame_current + scene.frame_subframe - self.frame
        is_new = all(abs(time - known) > 1e-4 for known in self.instants)
        if is_new := is_new and self.shutter.is_open(time):
            self.instants[time] = self._read(depsgraph)
            self.masks.note_places(depsgraph, time, self.instants[time].cameras)
        return is_new

    def shots(self, eye: str, paint: Paint) -> list[Shot]:
        times, frame = sorted(self.instants), self.instants[0]
        eye = eye if eye in frame.cameras else next(iter(frame.cameras))
        camera, styles = frame.cameras[eye], {group.key: group.style for group in self.groups}
        middle = self.instants[self._middle()].geometry
        rendered = self.masks.read(eye)

        cuts = self.masks.cuts
        poses = [pose_of(self.instants[time].geometry, rendered, cuts, camera) for time in times]
        unmoved, undeformed = (ids_of(middle, uids) for uids in (self.unmoved, self.undeformed))
        seconds = np.array(times) * self.frame_seconds if self.is_cycles else None
        tracks = follow(poses, times.index(self._middle()), unmoved, undeformed, seconds)
        views = [self._view(eye, time) for time in times]
        sheets = {}
        if len(times) > 1 or camera.aperture:
            sheets = {
                sheet: mask
                for picture in rendered
                for sheet, mask in zip(picture.tracks(times), picture.masks, strict=True)
            }
        shot = Shot(
            camera.view,
            styles,
            rendered_masks=[mask for picture in rendered for mask in picture.masks],
            object_colors=middle.object_colors,
            paint=paint,
            image_circle=camera.image_circle,
        )
        return expose(shot, Timeline(times, views, tracks), sheets, self.shutter, camera.aperture)

    def _margin(self, camera: Camera) -> int:
        is_blurred = self.shutter.blurs or camera.aperture is not None
        allowance = is_blurred * BLUR_ALLOWANCE / 2 * camera.view.size[1]
        return outline_reach(self.groups, camera, self.instants[0].geometry) + math.ceil(allowance)

    def _middle(self) -> float:
        middle = (self.shutter.opens + self.shutter.closes) / 2
        return min(self.instants, key=lambda time: abs(time - middle))

    def _view(self, eye: str, time: float) -> View:
        if self.instants[0].cameras[eye].is_panoramic:
            time = 0.0  # Its movement is in the masks' own motion.
        elif self.camera_objects[eye].session_uid in self.unmoved:
            time = self._middle()
        return self.instants[time].cameras[eye].view

    def _find_unblurred(self, depsgraph: Depsgraph) -> None:
        cameras = [obj.evaluated_get(depsgraph) for obj in self.camera_objects.values()]
        for obj in (*depsgraph.objects, *cameras):
            settings, uid = obj.cycles, obj.original.session_uid
            if not settings.use_motion_blur:
                self.unmoved.add(uid)
            if not (settings.use_motion_blur and settings.use_deform_motion):
                self.undeformed.add(uid)

    def _read(self, depsgraph: Depsgraph) -> Instant:
        cameras = {
            eye: read_camera(depsgraph.scene_eval, obj.evaluated_get(depsgraph), eye, self.format)
            for eye, obj in self.camera_objects.items()
        }
        views, groups = [camera.view for camera in cameras.values()], self.groups
        if all(camera.is_panoramic for camera in cameras.values()):
            # The masks hold the occluders; of the subjects we need only who they are.
            groups = [restyled(group, occlusion="XRAY", use_hidden_color=False) for group in groups]
        elif self.shutter.blurs or self.masks.displace or any(c.aperture for c in cameras.values()):
            groups = [with_allowance(group, views[0]) for group in groups]
        return Instant(cameras, extract(depsgraph, groups, views))


def restyled(group: Group, **changes: object) -> Group:
    return replace(group, style=replace(group.style, **changes))  # type: ignore[arg-type]


def with_allowance(group: Group, view: View) -> Group:
    """The group with the reach that it has when it and its occluders are smeared."""
    reach = layout.reach(group.style, view, 1.0) + BLUR_ALLOWANCE * view.size[1]
    width = min(reach, MAX_REACH - 1) / view.pixel_scale
    lengths = {"width": width, "gap": 0.0, "glow_radius": 0.0, "inner_glow_radius": 0.0}
    return restyled(group, method="DISTANCE", units="PIXELS", **lengths)


def outline_reach(groups: Sequence[Group], camera: Camera, geometry: Geometry) -> int:
    nearness = 1.0
    if not camera.is_panoramic and (boxes := [part.box for part in geometry.parts if part.groups]):
        nearness = float(layout.screen_boxes(camera.view, np.array(boxes))[:, 4].max())
    return math.ceil(max(layout.reach(group.style, camera.view, nearness) for group in groups))


def ids_of(geometry: Geometry, owners: set[int]) -> Array:
    return np.flatnonzero(np.isin(geometry.owners, list(owners)))


def pose_of(
    geometry: Geometry, rendered: Sequence[MaskPicture], cuts: FrameCuts, camera: Camera
) -> Pose:
    """The parts that no rendered mask stands in for."""
    if camera.is_panoramic:
        return {}
    pose: dict[Hashable, tuple[Part, Array]] = {}
    for key, part in zip(geometry.keys, geometry.parts, strict=True):
        pieces = [part]
        for picture in rendered:
            pieces = [rest for piece in pieces for rest in picture.remainder(piece, geometry)]
        pieces = [rest for piece in pieces for rest in cuts.applied(key, piece)]
        for index, piece in enumerate(pieces):
            pose[key, index] = (piece, geometry.copy_keys[piece.ids])
    return pose
