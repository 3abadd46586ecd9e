"""The GLSL device's backend on Blender's `gpu` module."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

import gpu
import numpy as np

from ..effect.arrays import Array
from ..effect.gl.backend import Constants, Draw, Handle, Size, Viewport
from ..effect.gl.fields import STRUCT
from ..effect.gl.programs import IMAGE_FORMATS, OUTPUTS, READ_BACK, UINT_SAMPLERS, Program
from ..effect.limits import OutlineError


# Kept until exit: Mesa crashes after a shader is freed from another context than its own.
@cache
def compiled(program: Program) -> Handle | str:
    """The shader or the compiler's complaint, which would take as long to get on every redraw."""
    info = _declared(program)
    try:
        return gpu.shader.create_from_info(info)
    except (RuntimeError, SystemError):  # There is no context, which a later call may have.
        raise
    except Exception as error:
        return str(error)


def _declared(program: Program) -> Any:
    info: Any = gpu.types.GPUShaderCreateInfo()
    info.typedef_source(STRUCT)
    info.uniform_buf(0, "Parameters", "parameters")
    for slot, name in enumerate(n for n in program.textures if n not in IMAGE_FORMATS):
        info.sampler(slot, "UINT_2D" if name in UINT_SAMPLERS else "FLOAT_2D", name)
    for slot, name in enumerate(n for n in program.textures if n in IMAGE_FORMATS):
        format = IMAGE_FORMATS[name]
        kind = "UINT_2D" if format.endswith("UI") else "FLOAT_2D"
        access = {"READ", "WRITE"} if name in READ_BACK else {"WRITE"}
        info.image(slot, format, kind, name, qualifiers=access)
    for kind, name in program.constants:
        info.push_constant(kind.upper(), name)
    if not program.vertex:
        info.local_group_size(*program.group_size, 1)
        info.compute_source(program.source)
        return info

    for slot, (kind, name) in enumerate(program.attributes):
        info.vertex_in(slot, kind.upper(), name)
    stage = gpu.types.GPUStageInterfaceInfo("outline_glow_stage")
    for declaration, name in program.varyings:
        interpolation, kind = declaration.split()
        getattr(stage, interpolation)(kind.upper(), name)
    if program.varyings:
        info.vertex_out(stage)
    for slot, name in enumerate(OUTPUTS):
        info.fragment_out(slot, "VEC4", name)
    info.vertex_source(program.vertex)
    info.fragment_source(program.source)
    return info


class BlenderBackend:
    """Every method needs a GPU context."""

    @property
    def max_texture_side(self) -> int:
        return int(gpu.capabilities.max_texture_size_get())

    def compile(self, program: Program) -> Handle:
        if isinstance(shader := compiled(program), str):
            raise RuntimeError(shader)
        return shader

    def texture(self, size: Size, format: Any, data: Array | None = None) -> Handle:
        if max(size) > self.max_texture_side:
            raise OutlineError("The outline needs a larger texture than the graphics card allows")
        if data is None:
            return gpu.types.GPUTexture(size, format=format)
        flat: Any = data.ravel()
        return gpu.types.GPUTexture(
            size, format=format, data=gpu.types.Buffer("FLOAT", len(flat), flat)
        )

    def read(self, texture: Handle, into: Array | None = None) -> Array:
        """Through a framebuffer, which unlike `texture.read` fills the memory that it is given."""
        size = texture.width, texture.height
        pixels = np.empty((*size[::-1], 4), np.float32) if into is None else into
        flat: Any = pixels.reshape(-1)
        framebuffer: Any = gpu.types.GPUFrameBuffer(color_slots=texture)
        with framebuffer.bind():
            framebuffer.read_color(
                0, 0, *size, 4, 0, "FLOAT", data=gpu.types.Buffer("FLOAT", len(flat), flat)
            )
        return pixels

    def parameters(self, values: Any) -> Handle:
        return gpu.types.GPUUniformBuf(values)

    def indices(self, triangles: Array) -> Handle:
        contiguous: Any = np.ascontiguousarray(triangles)
        return gpu.types.GPUIndexBuf(type="TRIS", seq=contiguous)

    def batch(self, attributes: Mapping[str, Any], indices: Handle) -> Handle:
        format = gpu.types.GPUVertFormat()
        for name, values in attributes.items():
            format.attr_add(id=name, comp_type="F32", len=values.shape[1], fetch_mode="FLOAT")
        vertices = gpu.types.GPUVertBuf(format, len(attributes["position"]))
        for name, values in attributes.items():
            vertices.attr_fill(name, values)
        return gpu.types.GPUBatch(type="TRIS", buf=vertices, elem=indices)

    def bind(self, shader: Handle, parameters: Handle, textures: Mapping[str, Handle]) -> None:
        shader.bind()
        shader.uniform_block("parameters", parameters)
        for name, texture in textures.items():
            (shader.image if name in IMAGE_FORMATS else shader.uniform_sampler)(name, texture)

    def dispatch(self, shader: Handle, groups: tuple[int, int, int], constants: Constants) -> None:
        for name, value in constants.items():
            shader.uniform_float(name, value)
        gpu.compute.dispatch(shader, *groups)

    @contextmanager
    def drawing_into(
        self, depth: Handle | None, colors: Sequence[Any], size: Size, adds: bool = False
    ) -> Iterator[None]:
        state: Any = gpu.state
        blend, test, mask = state.blend_get(), state.depth_test_get(), state.depth_mask_get()
        # A framebuffer belongs to one window's context, so it is not kept.
        framebuffer: Any = gpu.types.GPUFrameBuffer(depth_slot=depth, color_slots=colors)
        cleared = framebuffer
        if len(colors) > 1:
            cleared = gpu.types.GPUFrameBuffer(depth_slot=depth, color_slots=colors[:1])
        try:
            with cleared.bind():
                state.blend_set("ADDITIVE_PREMULT" if adds else "NONE")
                state.face_culling_set("NONE")
                state.depth_test_set("GREATER" if depth else "NONE")
                state.depth_mask_set(True)
                state.color_mask_set(True, True, True, True)  # EEVEE may have left it off.
                state.scissor_set(0, 0, *size)
                state.scissor_test_set(True)
                cleared.clear(color=(0, 0, 0, 0), depth=0.0 if depth else None)
                state.scissor_test_set(False)
                with nullcontext() if cleared is framebuffer else framebuffer.bind():
                    yield
        finally:
            state.blend_set(blend)
            state.depth_test_set(test)
            state.depth_mask_set(mask)

    def draw(
        self, shader: Handle, viewport: Viewport, constants: Constants, draws: Sequence[Draw]
    ) -> None:
        gpu.state.viewport_set(*viewport)
        for name, value in constants.items():
            shader.uniform_float(name, value)
        for batch, copies, textures, own in draws:
            for name, texture in textures.items():
                shader.uniform_sampler(name, texture)
            for name, value in own.items():
                shader.uniform_float(name, value)
            batch.draw_instanced(shader, instance_count=copies)
