"""A moving view is a draft, a view at rest is exact, and neither holds more than it needs."""

import time
from functools import partial

import bpy
import numpy as np
import pytest

from outline_glow.effect import Style
from outline_glow.effect.gl import Screen
from outline_glow.effect.layout import place_groups
from outline_glow.host import events
from outline_glow.host.gpu_backend import BlenderBackend
from outline_glow.scene.geometry import meshes
from outline_glow.viewport import compiling, handler, pictures

from ..effect import scenes
from ..video_memory import VideoMemory, dry_device
from . import kit, offscreen, subjects

SMALL_TABLES = 0.02  # megabytes of colours and placeholders


@pytest.fixture
def viewport(gpu_context):
    pictures.shut_down()
    events.stop_timer(pictures.come_to_rest)
    with offscreen.viewport():
        yield


@pytest.fixture
def memory(viewport, monkeypatch):
    counted = VideoMemory(pictures.backend().texture)
    monkeypatch.setattr(pictures.backend(), "texture", counted)
    return counted


@pytest.mark.main_path
def test_a_draft_is_close_to_the_picture_at_rest_and_then_replaced(viewport):
    kit.card((0, 0, -0.5), (30, 30))
    for x in (-3, -1.5, 0, 4):
        kit.group(kit.sphere((x, 0, x / 4), segments=16), width=4, glow_radius=0)
    offscreen.redraw()
    offscreen.look(0.3, 50)
    draft = offscreen.redraw(at_rest=False)[..., 3]
    assert bpy.app.timers.is_registered(pictures.come_to_rest)
    at_rest = offscreen.redraw()[..., 3]
    assert 0 < np.abs(draft - at_rest).sum() < 0.06 * at_rest.sum()
    assert draft[at_rest > 0.99].min() > 0.5 > draft[at_rest < 0.01].max()


def test_memory_is_given_back_at_rest_and_when_nothing_is_outlined(memory):
    style = kit.group(kit.sphere(radius=8, segments=16)).style
    rows, columns = np.nonzero(offscreen.redraw(at_rest=False)[..., 3])
    picture = np.ptp(rows) * np.ptp(columns) * 8 / 1e6
    assert memory.in_use() > 5 * picture
    offscreen.redraw()
    assert picture < memory.in_use() < 2 * picture
    style.enabled = False
    offscreen.redraw()
    assert memory.in_use() < SMALL_TABLES
    style.enabled = True
    offscreen.redraw(at_rest=False)
    bpy.ops.outline_glow.group_remove()
    offscreen.redraw()
    assert memory.in_use() < SMALL_TABLES


@pytest.mark.parametrize("glow", [16, 100, 200])
def test_an_outline_that_fills_a_large_viewport_stays_under_200_mb(glow):
    device, memory = dry_device(pictures.VIDEO_MEMORY)
    shapes = [scenes.disc(1500, 900, 1500), scenes.card(0, 0, 3000, 1800, z=1, groups=())]
    shot = scenes.shot(scenes.pixel_view(3000, 1800), Style(glow_radius=glow), shapes)
    device.draw(place_groups(shot), shot.view.rect, screen := Screen())
    assert screen.rect == shot.view.rect
    assert 50 < memory.peak < 200


def test_a_render_gives_its_memory_back(scene, gpu_context, monkeypatch):
    memory = VideoMemory(partial(BlenderBackend.texture, BlenderBackend()))
    monkeypatch.setattr(BlenderBackend, "texture", memory)
    scene.outline_glow.device = "GPU"
    kit.camera()
    kit.group(kit.box())
    bpy.ops.render.render()
    assert memory.in_use() == 0 < memory.peak


def test_slow_shaders_are_compiled_one_to_a_redraw(viewport, monkeypatch):
    compile_now, known = BlenderBackend.compile, set()

    def compile_slowly(backend, program):
        if program not in known:
            known.add(program)
            time.sleep(compiling.PATIENCE_SECONDS)
        return compile_now(backend, program)

    monkeypatch.setattr(BlenderBackend, "compile", compile_slowly)
    pictures.backend.cache_clear()
    kit.group(kit.box())
    bpy.context.view_layer.update()
    counts = []
    with offscreen.canvas() as texture:
        while not counts or offscreen.takes_request_to_redraw():
            handler.draw()
            counts.append(len(known))
        assert offscreen.read(texture).any()
    assert counts[-1] > 4
    assert np.diff([0, *counts]).max() == 1


def test_an_error_asks_for_no_further_redraws(viewport):
    kit.group(kit.box(), width=2000, glow_radius=2000)
    offscreen.redraw(at_rest=False)
    assert not bpy.app.timers.is_registered(pictures.come_to_rest)


def test_a_deforming_mesh_keeps_its_triangles_until_the_view_is_at_rest(viewport, monkeypatch):
    monkeypatch.setattr(meshes, "LEAST_GUESSED_TRIANGLES", 1)
    quad = kit.mesh([(0, 0, 0), (9, 0, 0), (9, 9, 0), (0, 9, 0)], [range(4)])
    kit.group(quad, width=0, glow_radius=0, fill_color=(1, 0, 0, 1))
    whole = offscreen.redraw()[..., 3].sum()
    quad.data.vertices[2].co.x = 18
    assert offscreen.redraw(at_rest=False)[..., 3].sum() == pytest.approx(1.5 * whole, rel=0.02)
    # Dented, the quad needs its other diagonal.
    quad.data.vertices[2].co.x, quad.data.vertices[1].co = 9, (3, 6, 0)
    assert offscreen.redraw(at_rest=False)[..., 3].sum() == pytest.approx(whole / 2, rel=0.03)
    assert offscreen.redraw()[..., 3].sum() == pytest.approx(whole / 3, rel=0.03)


def test_a_mesh_whose_vertices_are_renumbered_is_read_at_once(viewport, monkeypatch):
    monkeypatch.setattr(meshes, "LEAST_GUESSED_TRIANGLES", 1)
    ring = subjects.added(bpy.ops.mesh.primitive_torus_add, major_radius=6)
    kit.group(ring, width=0, glow_radius=0, fill_color=(1, 0, 0, 1))
    area = offscreen.redraw()[..., 3].sum()
    faces = [face.vertices[:] for face in ring.data.polygons]
    order = np.random.default_rng(0).permutation(len(ring.data.vertices))
    points = [ring.data.vertices[index].co[:] for index in order.tolist()]
    ring.data.clear_geometry()
    ring.data.from_pydata(points, [], order.argsort()[faces].tolist())
    assert offscreen.redraw(at_rest=False)[..., 3].sum() == pytest.approx(area, rel=0.01)
