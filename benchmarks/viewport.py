"""What the viewport costs in Python, with the graphics driver's share set apart."""

import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext
from typing import Any, NamedTuple
from unittest import mock

import bpy
import numpy as np

import outline_glow
from outline_glow.host.gpu_backend import BlenderBackend
from outline_glow.scene.camera import render_view
from outline_glow.scene.geometry import extract
from outline_glow.scene.geometry.shapes import Reader
from outline_glow.scene.groups import read_groups
from outline_glow.viewport import handler, scenery
from outline_glow.viewport.present import Presenter
from tests.blender import kit, offscreen, subjects

from .report import QUICK, row, table

SCALE = 0.01 if QUICK else 1
ROUNDS = 2 if QUICK else 15
# A software driver does its drawing inside these calls.
DRAWING = [(BlenderBackend, "draw"), (BlenderBackend, "dispatch"), (Presenter, "draw")]
READING = [(Reader, "surfaces"), (BlenderBackend, "batch")]


class Row(NamedTuple):
    work: str
    ours: float
    peer: tuple[str, float] | None = None
    target: str = ""


class Timing(NamedTuple):
    python: float
    whole: float  # one redraw, drawn and read back
    calls: Counter[str]

    def rows(self, work: str, target: str) -> Iterator[Row]:
        yield Row(f"{work}: Python", self.python, target=target)
        yield Row(f"{work}: with the driver's drawing", self.whole)


def grid(triangles: float, location: tuple[float, ...] = (0, 0, 0), size: float = 6) -> Any:
    side = max(round((triangles * SCALE / 2) ** 0.5), 1)
    bpy.ops.mesh.primitive_grid_add(
        x_subdivisions=side, y_subdivisions=side, size=size, location=location
    )
    return bpy.context.view_layer.objects.active


def scatter(copies: int, location: tuple[float, ...] = (0, 0, 0)) -> Any:
    obj = subjects.scatter(kit.box((0, 0, -99), (0.05,) * 3))
    obj.data, obj.location = (points := grid(2 * copies, size=12)).data, location
    bpy.data.objects.remove(points)
    return obj


def small_objects(count: int) -> list[Any]:
    first = kit.box(size=(0.05,) * 3)
    first.hide_viewport = True
    places = np.random.default_rng(0).uniform(-6, 6, (int(count * SCALE), 3))
    return [kit.link(f"Box {i}", first.data.copy(), place) for i, place in enumerate(places)]


def redraws(change: Callable[[int], object], is_outlined: bool = True) -> Timing:
    """Milliseconds for a change and its redraw, and how often the costly steps ran.

    The passes are timed without the driver's drawing, and then run in full to check the picture.
    """
    calls: Counter[str] = Counter()
    in_handlers = [0.0]

    def counting(name: str, function: Callable[..., Any] | None) -> Callable[..., Any]:
        def counted(*arguments: Any, **keywords: Any) -> Any:
            calls[name] += 1
            return function(*arguments, **keywords) if function else None

        return counted

    def timed_note(*arguments: Any, note: Callable[..., None] = scenery.PartCache.note) -> None:
        start = time.perf_counter()
        note(*arguments)
        in_handlers[0] += time.perf_counter() - start

    assert offscreen.redraw().any() == is_outlined
    times = []
    with ExitStack() as stack, offscreen.canvas():
        stack.enter_context(mock.patch.object(scenery.PartCache, "note", timed_note))
        for owner, name in READING:
            stack.enter_context(
                mock.patch.object(owner, name, counting(name, getattr(owner, name)))
            )
        for owner, name in DRAWING:
            stack.enter_context(mock.patch.object(owner, name, counting(name, None)))
        stack.enter_context(mock.patch.object(BlenderBackend, "drawing_into", nothing_cleared))
        for step in range(1, ROUNDS + 1):
            in_handlers[0] = 0
            change(step)
            start = time.perf_counter()
            handler.draw()
            times.append((time.perf_counter() - start + in_handlers[0]) * 1000)
    offscreen.look(0.5)
    start = time.perf_counter()
    assert offscreen.redraw().any() == is_outlined
    return Timing(statistics.median(times), (time.perf_counter() - start) * 1000, calls)


def nothing_cleared(*_: object) -> nullcontext[None]:
    return nullcontext()


def play(step: int) -> None:
    bpy.context.scene.frame_set(step + 1)
    # Blender triangulates the mesh for its own drawing, before any draw handler runs.
    character = bpy.context.object.evaluated_get(bpy.context.view_layer.depsgraph)
    character.data.calc_loop_triangles()


def orbit(step: int) -> None:
    offscreen.look(step / 50)


def redraw_rows() -> Iterator[Row]:
    kit.new_file()
    with offscreen.viewport():
        box = kit.box()
        yield Row("Redraw with no groups", redraws(orbit, is_outlined=False).python, target="none")
        kit.group(box)
        timing = redraws(lambda _: None)
        assert not timing.calls["dispatch"]
        yield Row("Redraw when nothing changed", timing.python, target="under 0.2 ms")

    makers: dict[str, Callable[[], list[Any]]] = {
        "1,000,000 ticked triangles": lambda: [grid(1e6)],
        "10,000 ticked instances": lambda: [scatter(10_000)],
        "10,000 ticked objects": lambda: small_objects(10_000),
    }
    for name, make in makers.items():
        kit.new_file()
        with offscreen.viewport():
            kit.group(*make())
            timing = redraws(orbit)
            assert timing.calls.keys() == {"draw", "dispatch"}
            yield from timing.rows(f"Orbiting {name}", "under 1 ms")

    for name, count in (("", 0), (", among 10,000 other objects", 10_000)):
        kit.new_file()
        with offscreen.viewport():
            small_objects(count)
            (character := grid(100_000, (0, 0, 8))).modifiers.new("Wave", "WAVE")
            kit.group(character)
            timing = redraws(play)
            assert timing.calls["surfaces"] >= ROUNDS
            yield from timing.rows(f"Playback of 100,000 deforming triangles{name}", "under 5 ms")


def extraction(crowd: Callable[[], object]) -> float:
    """Milliseconds to read one small ticked object, and what may hide it, for a render."""
    scene = kit.new_file()
    kit.camera((0, -10, 0))
    kit.group(kit.sphere(radius=0.5))
    crowd()
    depsgraph = bpy.context.evaluated_depsgraph_get()
    groups, views = read_groups(scene, bpy.context.view_layer), [render_view(depsgraph.scene_eval)]
    times = []
    for _ in range(3):
        start = time.perf_counter()
        parts = extract.extract(depsgraph, groups, views).parts
        times.append((time.perf_counter() - start) * 1000)
        assert [bool(part.groups) for part in parts] == [True]
    return statistics.median(times)


def extraction_rows() -> Iterator[Row]:
    alone = ("the object alone", extraction(lambda: None))
    crowds: dict[str, Callable[[], object]] = {
        "10,000,000 triangles": lambda: [grid(1e6, (0, 9, -2 - i)) for i in range(10)],
        "100,000 instances": lambda: scatter(100_000, (0, 9, -2)),
    }
    for name, crowd in crowds.items():
        yield Row(f"Reading one object for a render, among {name}", extraction(crowd), alone)


def rows() -> Iterator[Row]:
    kit.new_file()
    kit.start_gpu()
    yield from redraw_rows()
    yield from extraction_rows()


def main() -> None:
    outline_glow.register()
    table("Viewport and scene reading")
    for each in rows():
        row(*each)


if __name__ == "__main__":
    main()
