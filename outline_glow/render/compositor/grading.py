"""Decides, once for a render, how its outlines get through the view transform."""

from dataclasses import dataclass, replace

from bpy.types import Scene

from ...scene.color import exact, paint
from ...scene.color.view_transform import Grade, read_grade
from ..channels import may_match
from . import analysis
from .analysis import LayerRef, Survey


@dataclass(frozen=True)
class Grading:
    scene: Scene  # whose colour management the picture gets
    is_exact: bool  # the view transform runs in the compositor, ahead of the outlines
    reaches_files: bool  # through File Output nodes, which must get no negative values

    def grade(self, scene: Scene | None = None) -> Grade:
        grade = read_grade(scene or self.scene)
        may_be_negative = grade.transform.may_be_negative and not self.reaches_files
        return replace(grade, transform=replace(grade.transform, may_be_negative=may_be_negative))

    @property
    def may_go_negative(self) -> bool:
        transform = self.grade().transform
        return transform.may_be_negative and not (self.is_exact or transform.is_standard)

    def prepare(self) -> None:
        """Measure the view transform now, so that the render need not wait for the main thread."""
        if not self.is_exact:
            paint.prepare(self.grade())

    def paint(self, evaluated: Scene, is_matched: bool) -> paint.RenderPaint | None:
        """The paint for the evaluated scene's frame. None leaves the colours as picked."""
        if self.is_exact:
            return None
        scene = evaluated if evaluated.original == self.scene else self.scene
        return paint.render_paint(self.grade(scene), paint.keeps_alpha(scene), is_matched)

    def is_mixed(self, source: LayerRef) -> bool:
        """Whether nodes mix the layer's outline with its picture on the display side."""
        transform = self.grade().transform
        is_needed = not (self.is_exact or transform.is_standard) and may_match(source)
        return is_needed and exact.has_nodes(transform)


def grading_of(scene: Scene) -> Grading:
    survey = _survey(scene)
    is_exact = exact.is_wanted(scene) and not _in_the_way(scene, survey)
    return Grading(scene, is_exact, survey.reaches_files)


def in_the_way(scene: Scene) -> str | None:
    """The name of a setting or node that keeps `exact_colors` from working."""
    return _in_the_way(scene, _survey(scene))


def _in_the_way(scene: Scene, survey: Survey) -> str | None:
    node = "File Output" if survey.reaches_files else min(survey.recolored_by, default=None)
    return exact.setting_in_the_way(scene) or node


def _survey(scene: Scene) -> Survey:
    return analysis.survey(scene, LayerRef(scene, analysis.first_layer(scene)))
