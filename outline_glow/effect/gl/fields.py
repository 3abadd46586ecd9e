"""Numbers in the uniform buffer, and the GLSL names that read them."""

import struct
from collections.abc import Mapping
from typing import Any

# Every driver allows a uniform buffer of this many rows, each of four floats.
BUFFER_ROWS = 1024
STRUCT = f"struct Parameters {{ vec4 rows[{BUFFER_ROWS}]; }};\n"


class Fields:
    """Whole rows of floats. `declarations` reads like "vec2 a b, bool c"."""

    def __init__(self, declarations: str) -> None:
        self._fields = [
            (name, kind, int(kind[-1]) if "vec" in kind else 1)
            for kind, *names in map(str.split, declarations.split(","))
            for name in names
        ]
        count = sum(width for _, _, width in self._fields)
        self.rows = -(-count // 4)
        # Takes each component of each field, in order.
        self.pack = struct.Struct(f"{count}f{-count % 4 * 4}x").pack

    def pack_named(self, values: Mapping[str, Any]) -> bytes:
        flat: list[float] = []
        for name, _, width in self._fields:
            flat += values[name] if width > 1 else (values[name],)
        return self.pack(*flat)

    def accessors(self, first_row: str) -> str:
        lines, start = [], 0
        for name, kind, width in self._fields:
            components = (
                f"parameters.rows[{first_row} + {index // 4}].{'xyzw'[index % 4]}"
                for index in range(start, start + width)
            )
            lines.append(f"#define {name} {kind}({', '.join(components)})\n")
            start += width
        return "".join(lines)
