"""A scene's camera as plain values, for each eye and as the scene's engine understands it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ..effect.arrays import Array
from ..effect.limits import OutlineError
from ..effect.rect import Rect
from ..effect.view import View
from ..host import compat

STAND_IN_SENSOR = 36.0
# EEVEE scales the aperture of an orthographic camera by this, and Cycles does not.
EEVEE_ORTHO_APERTURE = 0.04


@dataclass(frozen=True)
class Aperture:
    radii: tuple[float, float]  # scene units
    focus: float  # distance along the camera's axis
    blades: int = 0  # fewer than three is a circle
    rotation: float = 0.0


@dataclass(frozen=True, eq=False)
class Camera:
    view: View
    aperture: Aperture | None = None
    # No matrix gives a panorama. Its `view` holds the frame, the depth range and the scale only.
    is_panoramic: bool = False
    wraps: bool = False  # the frame's left and right edges meet
    image_circle: tuple[float, float, float, float] | None = None  # centre and radii, in pixels


@dataclass(frozen=True)
class FrameFormat:
    """What Blender fixes as a render starts, and keeps whatever a handler sets later."""

    size: tuple[int, int]
    scale: float  # the resolution percentage, as a share
    window: Rect  # the pixels that are rendered
    picture: Rect  # the pixels that are output
    eyes: list[str]


def frame_format(scene: Scene) -> FrameFormat:
    size, window, render = frame_size(scene), render_window(scene), scene.render
    picture = window if render.use_crop_to_border else Rect(0, 0, *size)
    return FrameFormat(size, render.resolution_percentage / 100, window, picture, eyes(scene))


def eyes(scene: Scene) -> list[str]:
    """The names of the views that a render makes; one empty name without stereoscopy."""
    render = scene.render
    if not render.use_multiview:
        return [""]
    views = render.stereo_views if render.views_format == "STEREO_3D" else render.views
    return [view.name for view in views if view.use]


def frame_size(scene: Scene) -> tuple[int, int]:
    render, percent = scene.render, scene.render.resolution_percentage
    return render.resolution_x * percent // 100, render.resolution_y * percent // 100


def render_window(scene: Scene) -> Rect:
    """The pixels of the frame that are rendered."""
    render, size = scene.render, frame_size(scene)
    if not render.use_border:
        return Rect(0, 0, *size)
    border = (render.border_min_x, render.border_min_y, render.border_max_x, render.border_max_y)
    # Blender multiplies in single precision and truncates.
    return Rect(*map(int, np.array(border, np.float32) * np.array(size * 2, np.float32)))


def eye_camera(scene: Scene, eye: str) -> Object:
    """The object that one view looks through. Multi-view cameras differ in their names' ends."""
    camera, render = scene.camera, scene.render
    if camera is None:
        raise OutlineError("The scene has no camera")
    if not eye or render.views_format == "STEREO_3D":
        return camera
    suffixes = (view.camera_suffix for view in render.views)
    suffix = max((end for end in suffixes if camera.name.endswith(end)), key=len, default=None)
    if suffix is None:
        return camera
    name = camera.name.removesuffix(suffix) + render.views[eye].camera_suffix
    return scene.objects.get(name, camera)


def scene_cameras(scene: Scene) -> list[Object]:
    """The objects that a render may look through, on one frame or another."""
    cameras = [marker.camera for marker in scene.timeline_markers if marker.camera]
    return cameras + [eye_camera(scene, eye) for eye in eyes(scene) if scene.camera]


def is_panoramic(scene: Scene, obj: Any) -> bool:
    kind, engine = obj.data.type if obj.type == "CAMERA" else None, scene.render.engine
    return (
        (kind == "PANO" and compat.renders_panoramas(engine))
        or (kind == "CUSTOM" and engine == "CYCLES")
        or has_spherical_stereo(scene, obj)
    )


def has_spherical_stereo(scene: Scene, obj: Any) -> bool:
    render = scene.render
    return (
        render.engine == "CYCLES"
        and render.use_multiview
        and render.views_format == "STEREO_3D"
        and obj.type == "CAMERA"
        and obj.data.type in {"PERSP", "PANO"}
        and obj.data.stereo.use_spherical_stereo
    )


def read_camera(scene: Scene, obj: Any, eye: str = "", fixed: FrameFormat | None = None) -> Camera:
    """The picture through `obj`. Pass the evaluated scene and object to get animated values."""
    render = scene.render
    size = fixed.size if fixed else frame_size(scene)
    scale = fixed.scale if fixed else render.resolution_percentage / 100
    shorter = min(render.pixel_aspect_x, render.pixel_aspect_y)
    aspect = (render.pixel_aspect_x / shorter, render.pixel_aspect_y / shorter)
    sides = (size[0] * aspect[0], size[1] * aspect[1])
    placement = unscaled(obj)
    if obj.type != "CAMERA":
        projection = stand_in_projection(obj, render.engine, sides)
        return Camera(View(size, np.linalg.inv(placement), projection, aspect, scale))

    data, shift = obj.data, 0.0
    if eye and render.views_format == "STEREO_3D" and not has_spherical_stereo(scene, obj):
        offset, shift = eye_offset(data, is_left=eye != "right")
        placement = placement @ offset
    panoramic = is_panoramic(scene, obj)
    projection = camera_projection(data, sides, shift, panoramic)
    view = View(size, np.linalg.inv(placement), projection, aspect, scale)
    has_lens = not panoramic or render.engine == "CYCLES"
    aperture = read_aperture(scene, data, placement) if has_lens else None
    if panoramic and data.type == "PANO":
        wraps = math.isclose(longitudes(data), math.tau, rel_tol=1e-4)
        return Camera(view, aperture, True, wraps, image_circle(data, view, sides))
    return Camera(view, aperture, panoramic)


def unscaled(obj: Object) -> Array:
    """Engines drop a camera's scale, but keep its shear and mirroring."""
    matrix = np.array(obj.matrix_world, np.float64)
    with np.errstate(invalid="ignore", divide="ignore"):
        matrix[:3, :3] /= np.linalg.norm(matrix[:3, :3], axis=0)
        if not (np.isfinite(matrix).all() and abs(np.linalg.det(matrix)) > 1e-9):
            raise OutlineError(f'The camera "{obj.name}" has no size or no position')
    return matrix


def eye_offset(data: Any, is_left: bool) -> tuple[Array, float]:
    """One eye's place relative to the camera, and what it adds to the lens shift."""
    stereo = data.stereo
    if stereo.pivot == ("LEFT" if is_left else "RIGHT"):
        return np.eye(4), 0.0
    side, is_centred = 1 if is_left else -1, stereo.pivot == "CENTER"
    distance = side * stereo.interocular_distance * (0.5 if is_centred else 1)
    offset, shift = Matrix.Translation((-distance, 0, 0)), 0.0
    if stereo.convergence_mode == "TOE":
        angle = math.atan(stereo.interocular_distance / 2 / stereo.convergence_distance)
        turn = Matrix.Rotation(-side * angle, 4, "Y")
        offset = offset @ turn if is_centred else turn @ offset @ turn
    elif stereo.convergence_mode == "OFFAXIS" and data.type != "PANO":
        shift = distance / data.sensor_width * data.lens / stereo.convergence_distance
    return np.array(offset), shift


def camera_projection(
    data: Any, sides: tuple[float, float], eye_shift: float, panoramic: bool
) -> Array:
    fitted, sensor = sensor_fit(data, sides)
    focal = fitted * data.lens / sensor
    if data.type == "ORTHO":
        focal = fitted / data.ortho_scale
    elif panoramic and data.type == "PANO":
        focal = pixels_per_radian(data, sides[0], fitted / sensor)
    shift = ((data.shift_x + eye_shift) * fitted, data.shift_y * fitted)
    return frustum(focal, shift, sides, (data.clip_start, data.clip_end), data.type != "ORTHO")


def sensor_fit(data: Any, sides: tuple[float, float]) -> tuple[float, float]:
    """The side of the frame that the sensor spans, in square pixels and in millimetres."""
    if data.sensor_fit == "VERTICAL":
        return sides[1], data.sensor_height
    return max(sides) if data.sensor_fit == "AUTO" else sides[0], data.sensor_width


def stand_in_projection(obj: Any, engine: str, sides: tuple[float, float]) -> Array:
    lens, near, far = compat.stand_in_lens(engine)
    if obj.type == "LIGHT":
        # Every light has a cone angle, but Python sees it on spot lights alone.
        lens = 16 / math.tan(getattr(obj.data, "spot_size", math.radians(45)) / 2)
    return frustum(max(sides) * lens / STAND_IN_SENSOR, (0, 0), sides, (near, far), True)


def frustum(
    focal: float,
    shift: tuple[float, float],
    sides: tuple[float, float],
    clip: tuple[float, float],
    is_perspective: bool,
) -> Array:
    """An OpenGL projection. Focal length, shift and the frame's sides are in square pixels."""
    near, far = clip[0], max(clip[1], clip[0] * 1.0001)
    matrix = np.diag([2 * focal / sides[0], 2 * focal / sides[1], 0.0, 0.0])
    offsets = 2 * np.divide(shift, sides)
    if is_perspective:
        matrix[:, 2] = (*offsets, (near + far) / (near - far), -1)
        matrix[2, 3] = 2 * near * far / (near - far)
    else:
        matrix[:, 3] = (*-offsets, (near + far) / (near - far), 1)
        matrix[2, 2] = 2 / (near - far)
    return matrix


def pixels_per_radian(data: Any, width: float, pixels_per_millimetre: float) -> float:
    """The scale at a panorama's centre, for world-sized lines and depth of field."""
    if data.panorama_type == "FISHEYE_EQUISOLID":
        return data.fisheye_lens * pixels_per_millimetre
    if data.panorama_type == "FISHEYE_LENS_POLYNOMIAL":
        return pixels_per_millimetre / max(abs(data.fisheye_polynomial_k1), 1e-3)
    spans = {"FISHEYE_EQUIDISTANT": data.fisheye_fov, "MIRRORBALL": 4.0}
    return width / (longitudes(data) or spans.get(data.panorama_type, math.pi / 2))


def longitudes(data: Any) -> float:
    """The angle from the frame's left edge to its right, where columns are longitudes."""
    if data.panorama_type == "EQUIRECTANGULAR":
        return abs(data.longitude_max - data.longitude_min)
    if data.panorama_type == "CENTRAL_CYLINDRICAL":
        return abs(data.central_cylindrical_range_u_max - data.central_cylindrical_range_u_min)
    return 0.0


def image_circle(
    data: Any, view: View, sides: tuple[float, float]
) -> tuple[float, float, float, float] | None:
    """Beyond this a fisheye or a mirror ball casts no rays, and the picture is opaque black."""
    width, height = view.size
    centre = ((0.5 - data.shift_x) * width, (0.5 - data.shift_y) * height)
    if data.panorama_type in {"FISHEYE_EQUIDISTANT", "MIRRORBALL"}:
        return (*centre, width / 2, height / 2)
    fitted, sensor = sensor_fit(data, sides)
    if data.panorama_type == "FISHEYE_EQUISOLID":
        radius = 2 * data.fisheye_lens * math.sin(data.fisheye_fov / 4) * fitted / sensor
    elif data.panorama_type == "FISHEYE_LENS_POLYNOMIAL":
        radii = np.arange(1, math.hypot(*sides))
        factors = [getattr(data, f"fisheye_polynomial_k{power}") for power in (4, 3, 2, 1, 0)]
        is_beyond = np.abs(np.polyval(factors, radii * sensor / fitted)) > data.fisheye_fov / 2
        radius = float(radii[is_beyond].min(initial=1e6)) - 0.5
    else:
        return None
    return (*centre, radius / view.pixel_aspect[0], radius / view.pixel_aspect[1])


def read_aperture(scene: Scene, data: Any, placement: Array) -> Aperture | None:
    dof, engine = data.dof, scene.render.engine
    if not dof.use_dof or (engine == "BLENDER_WORKBENCH" and not scene.display.shading.use_dof):
        return None
    radius = 1 / (2 * max(dof.aperture_fstop, 1e-5))
    if data.type not in {"ORTHO", "CUSTOM"}:
        radius *= data.lens / 1000
    elif engine == compat.EEVEE:
        radius *= EEVEE_ORTHO_APERTURE
    elif engine != "CYCLES":
        return None
    ratio = max(dof.aperture_ratio, 1e-3)
    # Only Cycles lets the ratio widen the aperture.
    stretch = (1 / ratio, 1.0) if engine == "CYCLES" else (min(1 / ratio, 1), min(ratio, 1))
    radii = (radius * stretch[0], radius * stretch[1])
    focus = max(focus_distance(dof, placement), 1e-5)
    return Aperture(radii, focus, dof.aperture_blades, dof.aperture_rotation)


def focus_distance(dof: Any, placement: Array) -> float:
    target = dof.focus_object
    if target is None:
        return dof.focus_distance
    bone = target.pose and target.pose.bones.get(dof.focus_subtarget)
    point = (target.matrix_world @ bone.matrix if bone else target.matrix_world).translation
    return abs(float(placement[:3, 2] @ (placement[:3, 3] - point[:])))
