"""The manual's scripts and the example scenes."""

import re

import bpy
import numpy as np
import pytest

from examples import demo, explainer, looks

from . import hard_cases, kit

DOCS = kit.ROOT / "docs"


@pytest.mark.main_path
def test_scripting_page_runs_from_top_to_bottom(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / "scripting.md").read_text(), re.DOTALL)
    assert "register()" in blocks[0]  # The add-on is enabled already, and tests/package runs this.
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    scene = bpy.context.scene
    kit.assign(scene.render, engine="CYCLES", resolution_percentage=10)
    kit.assign(scene.cycles, samples=1, use_denoising=False)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "default.blend"))
    names = {}
    for block in blocks[1:]:
        exec(block, names)
    assert (kit.read_image(tmp_path / "outlined.png").min(axis=2) > 0.97).sum() > 100
    assert kit.read_image(max((tmp_path / "overlay").glob("*.png")))[..., 3].max() > 0.3


def test_scripting_page_lists_operators_that_exist():
    text = (DOCS / "scripting.md").read_text().partition("## Operators")[2].partition("## ")[0]
    calls = re.findall(r"`(\w+)\((.*?)\)`", text)
    assert len(calls) > 10
    for name, arguments in calls:
        properties = getattr(bpy.ops.outline_glow, name).get_rna_type().properties
        assert set(re.findall(r"(\w+)=", arguments)) <= set(properties.keys())


def test_gallery_shows_every_look_and_every_look_builds():
    shown = re.findall(r"images/gallery/([\w-]+)\.(?:jpg|webp)", (DOCS / "gallery.md").read_text())
    assert set(shown) == set(looks.LOOKS) == {x.stem for x in DOCS.glob("images/gallery/*")}
    for build in looks.LOOKS.values():
        build()
        assert bpy.context.view_layer.outline_glow.groups[0].collection.objects


def test_demo_lights_its_three_parts_in_turn():
    scene = demo.build()
    scene.render.resolution_percentage = 10
    kit.assign(scene.cycles, samples=1, use_denoising=False)
    for frame, expected in ((1, []), (8, [0]), (15, [0, 1]), (24, [0, 1, 2])):
        scene.frame_set(frame)
        thirds = np.array_split(np.ptp(kit.render_png()[..., :3], axis=2), 3, axis=1)
        assert [i for i, third in enumerate(thirds) if (third > 90).sum() > 40] == expected


def test_the_readmes_film_shows_the_piston_through_its_cylinder_and_loops():
    scene = explainer.build()
    scene.render.resolution_percentage = 20
    kit.assign(scene.cycles, samples=1, use_denoising=False)
    for frame, is_lit in ((1, False), (5 * explainer.APART, True), (explainer.FRAMES, False)):
        scene.frame_set(frame)
        red, _, blue = kit.render_png()[:, 150:, :3].astype(int).T
        assert ((red - blue > 120).sum() > 30) == is_lit


def test_the_manuals_links_lead_somewhere():
    for page in (*kit.ROOT.glob("*.md"), *DOCS.glob("*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = {re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings}
                assert anchor in anchors, (page.name, path, anchor)


def test_hard_cases_render_together(capfd):
    scene = hard_cases.build()
    kit.assign(scene.render, resolution_percentage=25, use_motion_blur=False)
    scene.camera.data.dof.use_dof, scene.cycles.samples = False, 1
    red, _, blue, _ = kit.render().T
    assert (red - blue > 0.3).sum() > 2000
    assert "Outline Glow:" not in capfd.readouterr().err
