"""Divides a material's alpha into a pattern and what the nodes after it make of that."""

from typing import Any, NamedTuple

import numpy as np

from ...effect.arrays import Array
from ...host import compat
from ...scene.materials.links import Origin, Scope
from ...scene.materials.shader_graph import MATH, Graph, Steps, ramp_levels
from ...scene.materials.values import Needs, Value, combine
from ...scene.materials.visibility import VisibilityRules, material_output
from . import NeedsRender

COMPARISONS = {"GREATER_THAN", "LESS_THAN"}
RAMP_STEPS = 256  # in the table that the engines make of a Color Ramp


class Pattern(NamedTuple):
    """The last output that is no function of a single one before it."""

    origin: Origin
    is_difference: bool  # The node compares two patterns, and their difference stands for it.


class PatternGraph(Graph):
    """Takes whatever `Graph` does not understand for a pattern, which runs through `levels`."""

    def __init__(self, rules: VisibilityRules, levels: Array) -> None:
        super().__init__(rules.keyed)
        self._levels, self._is_eevee = levels, rules.engine == compat.EEVEE

    def _number(self, origin: Origin) -> Steps:
        value, node = (yield from super()._number(origin)), origin.node
        if Needs.ENGINE not in value.needs:
            return value
        compares = node.type == "MATH" and node.operation in COMPARISONS
        table = MATH[node.operation](self._levels, 0) * 1.0 if compares else self._levels
        return Value(table, Needs.SETTING, Pattern(origin, compares))

    def _ramp(self, ramp: Any, output: Any, level: Value) -> Value:
        """As the engine has it, since a step of its table can be pixels wide."""
        kind, stops = ramp.interpolation, [each.position for each in ramp.elements]
        places = np.linspace(0, 1, RAMP_STEPS + 1)
        is_direct = self._is_eevee and len(stops) == 2 and ramp.color_mode == "RGB"
        if is_direct and kind in {"CONSTANT", "LINEAR", "EASE"}:
            places = np.linspace(stops[0], stops[1], RAMP_STEPS + 1)
        table = ramp_levels(ramp, output, places)

        def look_up(levels: Any) -> Any:
            if kind == "CONSTANT":
                return table[np.searchsorted(places[1:], levels, "right")]
            return np.interp(levels, places, table)

        return combine(look_up, level, is_monotonic=False)


class Alpha:
    """Of an evaluated material."""

    def __init__(self, material: Any, rules: VisibilityRules) -> None:
        self._output, self._rules = material_output(material, rules.engine), rules
        self.pattern, _ = self._read(np.linspace(0, 1, 3))

    def at(self, levels: Array) -> Array:
        """Where the pattern has these values."""
        return self._read(levels)[1]

    def _read(self, levels: Array) -> tuple[Pattern, Array]:
        graph, inputs = PatternGraph(self._rules, levels), self._output.inputs
        shown, _, clear = graph.evaluate(inputs["Surface"])
        has_volume = graph.links.origin(inputs["Volume"], Scope()).node
        if has_volume or graph.is_rewired or not isinstance(clear.variable, Pattern):
            raise NeedsRender
        is_plain = shown.variable is clear.variable and clear.table.ndim == 1  # on both sides
        # Holdouts are neither shown nor clear, and added light is both.
        if not is_plain or not np.allclose(shown.table + clear.table, 1):
            raise NeedsRender
        return clear.variable, 1 - clear.table
