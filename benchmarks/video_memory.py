"""The video memory that outlines take: our textures, and what an NVIDIA driver reports beside."""

import shutil
import subprocess
import time
from dataclasses import replace
from unittest import mock

import bpy
import gpu

import outline_glow
from outline_glow.host.gpu_backend import BlenderBackend
from outline_glow.viewport import pictures, views
from tests.blender import kit, offscreen, subjects
from tests.video_memory import VideoMemory

from .report import QUICK

SHRINK = 10 if QUICK else 1


def on_card(settle=3):
    """Megabytes in use, Blender's own included."""
    if not shutil.which("nvidia-smi"):
        return float("nan")
    # A driver frees nothing before its next commands.
    for _ in range(settle * 10):
        time.sleep(0.1)
        with (target := gpu.types.GPUOffScreen(1, 1)).bind():
            target.texture_color.read()
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return int(subprocess.check_output(query).split()[0]) * 2**20 / 1e6


def row(work, textures, added_on_card, goal=""):
    print(f"| {work} | {textures:.0f} MB | {added_on_card:.0f} MB | {goal} |", flush=True)


def ball_in_floor(**style):
    scene = kit.new_file((3840 // SHRINK, 2160 // SHRINK))
    kit.card(size=(300, 300))
    return scene, kit.group(kit.sphere(radius=3), **style).style


def fading_bar(height):
    subjects.principled(kit.card((0, 0, height), (0.5, 30)), Alpha=0.5)


def viewport():
    _, style = ball_in_floor()
    size, real_view = (3000 // SHRINK, 1800 // SHRINK), views.region_view
    memory = VideoMemory(pictures.backend().texture)
    with offscreen.viewport():
        offscreen.redraw()
        before = on_card()
        with (
            mock.patch.object(pictures.backend(), "texture", memory),
            mock.patch.object(views, "region_view", lambda c: replace(real_view(c), size=size)),
        ):
            offscreen.look(0.3, 5)
            offscreen.redraw(at_rest=False)
            row(
                "One outline that fills a 3000x1800 view, moving",
                memory.peak,
                on_card() - before,
                "200 MB",
            )
            memory.peak, other = 0, kit.group(kit.sphere((1, 0, 2), 1.5)).style
            fading_bar(3.6)
            offscreen.redraw(at_rest=False)
            work = "The same with a group that overlaps it, behind an occluder that fades"
            row(work, memory.peak, on_card() - before, "200 MB")
            offscreen.redraw()
            row("At rest", memory.in_use(), on_card() - before)
            style.enabled = other.enabled = False
            offscreen.redraw()
            row("Once nothing is outlined", memory.in_use(), on_card() - before)


def render(work, size):
    scene, _ = ball_in_floor(glow_radius=2000 / SHRINK)
    kit.camera((0, -12, 12))
    scene.objects["Sphere"].scale = size, size, 1
    fading_bar(4)
    scene.cycles.samples, scene.cycles.max_bounces, scene.outline_glow.device = 1, 0, "GPU"
    backend = BlenderBackend()
    memory, read, readings = VideoMemory(backend.texture), backend.read, [on_card()]

    def read_and_look(_backend, *arguments):
        readings.append(on_card(settle=0))
        return read(*arguments)

    with mock.patch.multiple(BlenderBackend, texture=memory, read=read_and_look):
        bpy.ops.render.render()
    assert len(readings) > 1, "GLSL did not draw"
    row(work, memory.peak, max(readings) - readings[0], "500 MB")
    row("After each frame", memory.in_use(), on_card() - readings[0])


def main():
    outline_glow.register()
    kit.new_file()
    kit.start_gpu()
    print("\n### Video memory\n")
    print("| Work | Our textures | Added on the card | Goal |\n|---|---|---|---|")
    viewport()
    render("A 4K render with a 2000 px glow, behind an occluder that fades", 1)
    render("The same, of an object that extends far beyond the frame", 6)


if __name__ == "__main__":
    main()
