"""The shaders and their interfaces, which each backend declares in its own way."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .. import palette, tuning
from .parameters import accessors

SHADERS = Path(__file__).parent.parent / "shaders"
TABLE_WIDTH = 4096
EXTENSIONS = ("REPEAT", "EXTEND", "CLIP", "MIRROR")
BLOCK, TILE = (8, 4), (32, 32)  # pixels, as in seed.glsl
SMEAR_STEPS = ("CLEAR", "TAKE", "CONVOLVE", "ADD")

OUTPUTS = ("first_output", "second_output")
UINT_SAMPLERS = {"seeds", "blocks", "tiles", "sectors", "nodes"}
# Metal can both read and write an image only in some formats, these among them.
IMAGE_FORMATS = {
    "mask_image": "RGBA16F",
    "surface_image": "RGBA32F",
    "occluders_image": "RGBA32F",
    "atlas_image": "R32F",
    "atlas_ids_image": "R32F",
    "seeds_image": "RGBA32UI",
    "blocks_image": "R32UI",
    "tiles_image": "RG32UI",
    "sectors_image": "R32UI",
    "nodes_image": "RGBA32UI",
    "field_image": "R32F",
    "recipe_image": "R16F",
    "overlay_image": "RGBA16F",
    "extras_image": "RGBA32F",
    "smear_image": "RGBA32F",
    "light_image": "RGBA32F",
}
READ_BACK = {
    f"{name}_image" for name in ("mask", "surface", "atlas", "overlay", "extras", "smear", "light")
}

CONSTANTS = {
    **{
        name: value
        for name, value in vars(tuning).items()
        if name.isupper() and type(value) is float
    },
    **{
        name: getattr(palette, name)
        for name in ("LINE", "GLOW", "FILL", "PLAIN_ROW", "HIDDEN_ROW", "FIRST_OBJECT_ROW")
    },
    **{f"EXTENSION_{name}": index for index, name in enumerate(EXTENSIONS)},
    **{f"SMEAR_{name}": index for index, name in enumerate(SMEAR_STEPS)},
    "TABLE_WIDTH": TABLE_WIDTH,
    "MAXIMUM_POWER": 64.0,  # see inner_lines.frag.glsl
    "WINDOW": tuning.WINDOW,
}
SWITCHES = (
    "TESTS_DEPTH",
    "SEPARATES",
    "VARIES_COLOR",
    "IS_ORDERED",
    "IS_CLASSIC",
    "IS_BOX",
    "IS_WORLD",
    "HAS_FIELD",
    "KEEPS_DISTANCE",
    "THINS_SEEDS",
    "HAS_INTERIOR",
    "HAS_INNER_LINES",
    "HAS_WIDE_LINE",
    "HAS_ID_OFFSETS",
    "HAS_STENCIL",
    "CULLS_BACKFACES",
)

Typed = tuple[tuple[str, str], ...]  # GLSL type and name


@dataclass(frozen=True, eq=False)
class Program:
    """A compute shader, or with `vertex` a vertex and a fragment shader that writes OUTPUTS."""

    source: str
    textures: tuple[str, ...]  # samplers, and images from IMAGE_FORMATS
    constants: Typed = ()
    group_size: tuple[int, int] = (16, 16)
    vertex: str = ""
    attributes: Typed = ()
    varyings: Typed = ()  # each type starts with its interpolation


def source(files: str, slot: str = "0", **switches: bool) -> str:
    """`slot` is the GLSL that tells whose parameters to read."""
    values: dict[str, object] = {**CONSTANTS, "SLOT": slot}
    values |= {name: int(switches.get(name.lower(), False)) for name in SWITCHES}
    defines = "".join(f"#define {name} {value}\n" for name, value in values.items())
    texts = ((SHADERS / f"{name}.glsl").read_text("utf-8") for name in ["common", *files.split()])
    return defines + accessors() + "\n".join(texts)


def _page_pass(
    files: str,
    textures: tuple[str, ...],
    constants: Typed = (),
    group_size: tuple[int, int] = (16, 16),
    **switches: bool,
) -> Program:
    """A compute shader that `Resources.run` runs for some slots of a page."""
    text = source(files, "(int(first_slot) + int(gl_WorkGroupID.z))", **switches)
    return Program(text, textures, (("float", "first_slot"), *constants), group_size)


def painting_pass(
    files: str, textures: str, group_size: tuple[int, int], **switches: bool
) -> Program:
    """A compute shader for `canvas.paint`. The files must define `draw_on`."""
    return Program(
        f"#define GROUP_SIZE ivec2{group_size}\nint current_slot;\n"
        + source(f"{files} canvas", "current_slot", **switches),
        (*textures.split(), "colors", "object_rows", "overlay_image", "extras_image"),
        (("vec4", "painted_rect"), ("vec3", "painted_slots")),
        group_size,
    )


@cache
def mix() -> Program:
    return Program(source("mix"), ("faded", "overlay_image"), (("vec3", "mixed"),))


@cache
def coverage() -> Program:
    return Program(source("coverage"), ("mask", "recipe_image"))


@cache
def copy() -> Program:
    vertex, attributes = source("copy.vert"), (("vec3", "position"),)
    return Program(
        source("copy.frag"),
        ("source",),
        (("float", "first_row"),),
        vertex=vertex,
        attributes=attributes,
    )


@cache
def smear() -> Program:
    names = ("source_rect", "written_rect", "smear_step", "share_cells")
    textures = ("smear_source", "smear_table", "smear_image")
    return Program(source("smear"), textures, tuple(("vec4", name) for name in names))


@cache
def copy_atlas() -> Program:
    return Program(source("copy_atlas"), ("source", "atlas_image"))


@cache
def mesh(has_id_offsets: bool, has_stencil: bool, culls: bool) -> Program:
    switches = {
        "has_id_offsets": has_id_offsets,
        "has_stencil": has_stencil,
        "culls_backfaces": culls,
    }
    return Program(
        source("mesh.frag", "0", **switches),
        ("copies", *["stencil"] * has_stencil),
        (
            ("vec4", "placement"),
            ("float", "owners"),
            ("float", "subject_scale"),
            *[("vec3", "stencil_rule")] * has_stencil,
        ),
        vertex=source("mesh.vert", "0", **switches),
        attributes=(
            ("vec3", "position"),
            *[("float", "id_offset")] * has_id_offsets,
            *[("vec2", "uv")] * has_stencil,
        ),
        varyings=(
            ("smooth float", "nearness_times_w"),
            ("flat float", "object_id"),
            ("flat float", "facing"),
            *[("smooth vec2", "stencil_uv")] * has_stencil,
        ),
    )


@cache
def rendered_mask() -> Program:
    constants = (
        ("vec3", "rendered_sample"),
        ("vec4", "rendered_rect"),
        ("vec3", "atlas_layout"),
        ("float", "owners"),
        ("float", "keeps_ids"),
    )
    return Program(
        source("rendered_mask"), ("rendered", "atlas_image", "atlas_ids_image"), constants
    )


@cache
def mask() -> Program:
    textures = "subjects subject_ids scene scene_owners is_owner"
    textures += " mask_image surface_image occluders_image"
    constants = (
        ("vec4", "offsets_x"),
        ("vec4", "offsets_y"),
        ("vec3", "atlas_layout"),
        ("vec3", "scene_layout"),
        *(("float", name) for name in ("is_continued", "is_last", "owner_count")),
    )
    return _page_pass("mask", tuple(textures.split()), constants)


@cache
def seeds(tests_depth: bool, separates: bool, thins_seeds: bool) -> Program:
    textures = ("mask", "surface", "occluders", "object_sizes", "seeds_image", "blocks_image")
    switches = {"tests_depth": tests_depth, "separates": separates, "thins_seeds": thins_seeds}
    return _page_pass("seed occlusion seeds", textures, (), (4, 8), **switches)


@cache
def tiles(has_field: bool) -> Program:
    return _page_pass("seed tiles", ("blocks", "tiles_image"), (), (8, 4), has_field=has_field)


@cache
def sectors() -> Program:
    return _page_pass("seed sectors", ("tiles", "sectors_image"), (), (8, 4))


@cache
def field(tests_depth: bool, is_world: bool, thins_seeds: bool) -> Program:
    textures = ("mask", "seeds", "blocks", "tiles", "sectors", "nodes_image")
    switches = {"tests_depth": tests_depth, "is_world": is_world, "thins_seeds": thins_seeds}
    return _page_pass("seed nearest field", textures, (), (8, 8), **switches)


@cache
def smooth() -> Program:
    return _page_pass("smooth", ("nodes", "field_image"))


@cache
def recipe(is_box: bool) -> Program:
    constants = () if is_box else (("float", "step_index"),)
    return _page_pass(
        "classic recipe", ("mask", "recipe", "recipe_image"), constants, is_box=is_box
    )


@cache
def shade(**switches: bool) -> Program:
    return painting_pass(
        "seed nearest occlusion classic ink stroke shade",
        "mask surface occluders seeds blocks tiles sectors nodes field recipe inner_lines",
        (16, 16) if switches["is_classic"] else (8, 16),
        **switches,
    )
