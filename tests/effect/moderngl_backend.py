"""The GLSL device's backend on moderngl, which runs the shipped shaders without Blender.

It is as strict as the strictest driver: it refuses what needs a barrier that Blender does not
issue, and textures beyond its limit.
"""

from contextlib import contextmanager
from functools import cache

import moderngl
import numpy as np

from outline_glow.effect.gl.backend import DEPTH_FORMAT
from outline_glow.effect.gl.fields import STRUCT
from outline_glow.effect.gl.programs import IMAGE_FORMATS, OUTPUTS, UINT_SAMPLERS

STORED_TO = "bound as an image"


def declarations(program):
    lines = [
        "#version 430",
        STRUCT,
        "layout(std140, binding = 0) uniform Block { Parameters parameters; };",
    ]
    lines += [f"uniform {kind} {name};" for kind, name in program.constants]
    for slot, name in enumerate(n for n in program.textures if n not in IMAGE_FORMATS):
        prefix = "u" * (name in UINT_SAMPLERS)
        lines.append(f"layout(binding = {slot}) uniform {prefix}sampler2D {name};")
    for slot, name in enumerate(n for n in program.textures if n in IMAGE_FORMATS):
        format = IMAGE_FORMATS[name].lower()
        prefix = "u" * format.endswith("ui")
        lines.append(f"layout({format}, binding = {slot}) uniform {prefix}image2D {name};")
    return "\n".join(lines) + "\n"


class ModernglBackend:
    max_texture_side = 16384

    def __init__(self):
        self.context = moderngl.create_standalone_context(
            require=430, backend="egl", libgl="libGL.so.1", libegl="libEGL.so.1"
        )
        self.context.gc_mode = "auto"
        self.compile = cache(self.compile)

    def compile(self, program):
        head = declarations(program)
        if not program.vertex:
            size = "layout(local_size_x = {}, local_size_y = {}) in;\n".format(*program.group_size)
            return self.context.compute_shader(head + size + program.source)

        def varyings(direction):
            return "".join(
                f"{k.replace(' ', f' {direction} ')} {n};\n" for k, n in program.varyings
            )

        inputs = "".join(f"in {kind} {name};\n" for kind, name in program.attributes)
        outputs = "".join(f"layout(location = {i}) out vec4 {n};\n" for i, n in enumerate(OUTPUTS))
        return self.context.program(
            head + inputs + varyings("out") + program.vertex,
            head + varyings("in") + outputs + program.source,
        )

    def texture(self, size, format, data=None):
        assert max(size) <= self.max_texture_side
        if format == DEPTH_FORMAT:
            return self.context.depth_texture(size)
        channels = format.rstrip("0123456789FUI")
        dtype = {"16F": "f2", "32F": "f4", "32UI": "u4"}[format.removeprefix(channels)]
        data = None if data is None else data.astype(dtype)
        texture = self.context.texture(size, len(channels), data, dtype=dtype)
        texture.filter = moderngl.NEAREST, moderngl.NEAREST
        return texture

    def read(self, texture, into=None):
        assert texture.extra != STORED_TO
        values = np.frombuffer(texture.read(), texture.dtype)
        pixels = np.empty((texture.height, texture.width, 4), np.float32) if into is None else into
        pixels.reshape(-1)[:] = values
        return pixels

    def parameters(self, values):
        return self.context.buffer(values)

    def indices(self, triangles):
        return self.context.buffer(np.ascontiguousarray(triangles))

    def batch(self, attributes, indices):
        content = [
            (self.context.buffer(v), f"{v.shape[1]}f", name) for name, v in attributes.items()
        ]
        return content, indices

    def bind(self, shader, parameters, textures):
        parameters.bind_to_uniform_block(0)
        self._samplers = [name for name in textures if name not in IMAGE_FORMATS]
        for slot, name in enumerate(self._samplers):
            textures[name].use(slot)
        for slot, name in enumerate(n for n in textures if n in IMAGE_FORMATS):
            textures[name].bind_to_image(slot)
            textures[name].extra = STORED_TO

    def dispatch(self, shader, groups, constants):
        set_constants(shader, constants)
        shader.run(*groups)
        self.context.memory_barrier(
            moderngl.TEXTURE_FETCH_BARRIER_BIT | moderngl.SHADER_IMAGE_ACCESS_BARRIER_BIT
        )

    @contextmanager
    def drawing_into(self, depth, colors, size, adds=False):
        assert all(texture.extra != STORED_TO for texture in colors)
        framebuffer = self.context.framebuffer(colors, depth)
        framebuffer.use()
        self.context.enable_only(moderngl.BLEND if adds else moderngl.DEPTH_TEST)
        self.context.blend_func = moderngl.ONE, moderngl.ONE
        self.context.depth_func = ">"
        for texture in colors[1:]:  # Only the first can be relied on.
            self.context.framebuffer([texture]).clear(77.0, viewport=size)
        self.context.framebuffer(colors[:1], depth).clear(depth=0.0, viewport=size)
        framebuffer.use()
        yield

    def draw(self, shader, viewport, constants, draws):
        self.context.viewport = viewport
        for batch, copies, textures, own in draws:
            for name, texture in textures.items():
                texture.use(self._samplers.index(name))
            set_constants(shader, {**constants, **own})
            self.context.vertex_array(shader, *batch).render(instances=copies)


def set_constants(shader, constants):
    for name, value in constants.items():
        # The compiler drops what a variant does not read.
        if shader.get(name, None) is not None:
            shader[name] = value
