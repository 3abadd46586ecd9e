"""Reads the uncompressed OpenEXR files that Blender writes of a render result.

Blender's own loader shows Python one pass of such a file at most, and makes a data-block for it.
"""

import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...effect.arrays import Array

MULTIPART_FLAG = 0x1000
PIXEL_TYPES = ("<u4", "<f2", "<f4")


def read_channels(path: Path) -> dict[str, Array]:
    """Each channel by its full name, bottom row first, as a view of the file's bytes."""
    data = path.read_bytes()
    is_multipart = struct.unpack_from("<i", data, 4)[0] & MULTIPART_FLAG
    headers, position = [], 8
    while not headers or (is_multipart and data[position]):
        header, position = read_header(data, position)
        headers.append(header)
    table = position + bool(is_multipart)

    channels = {}
    for header in headers:
        left, top, right, bottom = struct.unpack("<4i", header["dataWindow"])
        width, height = right - left + 1, bottom - top + 1
        # Each row starts with its number and size, and in a file of several parts with its part.
        fields = [("", "V12" if is_multipart else "V8")]
        fields += [(name, f"({width},){kind}") for name, kind in channel_list(header["channels"])]
        start = struct.unpack_from("<Q", data, table)[0]
        rows = np.frombuffer(data, np.dtype(fields), height, start)[::-1]
        channels.update({name: rows[name] for name, _ in fields[1:]})
        table += 8 * height
    return channels


def read_header(data: bytes, position: int) -> tuple[dict[str, bytes], int]:
    attributes = {}
    while data[position]:
        name, position = read_name(data, position)
        _, position = read_name(data, position)
        end = position + 4 + struct.unpack_from("<i", data, position)[0]
        attributes[name], position = data[position + 4 : end], end
    return attributes, position + 1


def channel_list(data: bytes) -> Iterator[tuple[str, str]]:
    position = 0
    while data[position]:
        name, position = read_name(data, position)
        yield name, PIXEL_TYPES[data[position]]
        position += 16


def read_name(data: bytes, position: int) -> tuple[str, int]:
    end = data.index(0, position)
    return data[position:end].decode(errors="replace"), end + 1
