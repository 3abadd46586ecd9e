"""One page's passes, from its shapes to the canvas."""

import itertools

import numpy as np

from . import programs
from .backend import Handle, Size
from .canvas import Canvas, pack, paint
from .kinds import SEED_TEXTURES
from .mask import draw_masks
from .pages import Page, Window
from .programs import BLOCK, TILE
from .resources import Resources

# Which of the passes that write `SEED_TEXTURES` each step of a window runs.
WINDOW_PASSES = {"FIND": range(1), "JOIN": range(1, 3), "SHADE": range(3, 5)}


def draw_page(resources: Resources, page: Page, canvas: Canvas, samples: int) -> None:
    resources.use_parameters(pack(page, canvas, samples))
    if not page.window or page.window.step != "JOIN":
        draw_masks(resources, page, samples)
    run_passes(resources, page, canvas)


def run_passes(resources: Resources, page: Page, canvas: Canvas) -> None:
    """From the masks on."""
    window, recipe = page.window, page.slots[0].kind.recipe
    step = window.step if window else None
    _find_seeds(resources, page)
    if recipe:
        if window and step == "FIND":
            coverage = resources.reserve("coverage", window.seeded.size)
            resources.run(
                programs.coverage(), page.slots[0].group.target.size, recipe_image=coverage
            )
        elif step != "SHADE":
            _run_recipe(resources, page, *recipe)
    if step in (None, "SHADE"):
        paint(resources, page, canvas, [slot.kind.shade for slot in page.slots])


def _find_seeds(resources: Resources, page: Page) -> None:
    window, kinds = page.window, [slot.kind for slot in page.slots]
    if not any(kind.needs_seeds for kind in kinds):
        return
    seeds = window.seeded.size if window else page.regions.size
    resources.reserve("seeds", _stored_size(window) if window else seeds, exactly=bool(window))
    searched = page.slots[0].group.target.size if window else page.regions.largest
    blocks = _cells(seeds, BLOCK), _cells(searched, BLOCK)
    tiles = _cells(seeds, TILE), _cells(seeds if window else page.regions.largest, TILE)
    nodes = page.nodes.size, page.nodes.largest
    sizes = blocks, tiles, tiles, nodes, nodes
    tables: dict[str, Handle] = {}
    if by_id := [slot.group.object_sizes for slot in page.slots if slot.kind.separates]:
        tables["object_sizes"] = resources.table(np.concatenate(by_id)[:, None])
    for index in WINDOW_PASSES[window.step] if window else range(len(sizes)):
        (whole, one), first = sizes[index], 0
        for program, alike in itertools.groupby([kind.seed_programs[index] for kind in kinds]):
            slots = range(first, first := first + len(list(alike)))
            if program:
                resources.reserve(SEED_TEXTURES[index], whole)
                resources.run(program, one, None, slots, **(tables if index == 0 else {}))


def _stored_size(window: Window) -> Size:
    """The near seeds, and above them one for each block; see `seed_store`."""
    (width, height), (columns, rows) = window.near.size, _cells(window.seeded.size, BLOCK)
    if window.near == window.seeded:
        return width, height
    return max(width, columns), height + -(-columns * rows // max(width, columns))


def _run_recipe(resources: Resources, page: Page, method: str, steps: int) -> None:
    """The result is the scratch texture "recipe"."""
    names, slots = ("recipe", "spare_recipe"), range(len(page.slots))
    for name in names[:steps]:
        resources.reserve(name, page.recipes.size)
    textures = resources.textures
    mask = textures["coverage" if page.window else "mask"]
    for step in range(steps):
        written, read = (textures[names[(steps - step + i) % 2]] for i in (1, 0))
        resources.run(
            programs.recipe(method == "BOX"),
            page.recipes.largest,
            {} if method == "BOX" else {"step_index": step},
            slots,
            mask=mask,
            recipe=read,
            recipe_image=written,
        )


def _cells(size: Size, cell: Size) -> Size:
    return -(-size[0] // cell[0]), -(-size[1] // cell[1])
