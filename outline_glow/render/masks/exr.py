"""Reads the uncompressed OpenEXR files that Blender writes of a render result.

Blender's own loader shows Python one pass of such a file at most, and makes a data-block for it.
"""

import struct
from collections.abc import Callable, Iterator
from mmap import ACCESS_READ, mmap
from pathlib import Path

import numpy as np

from ...effect.arrays import Array

MULTIPART_FLAG = 0x1000
PIXEL_TYPES = ("<u4", "<f2", "<f4")


def read_channels(path: Path, is_wanted: Callable[[str], bool]) -> dict[str, Array]:
    """The wanted channels by their full names, bottom row first."""
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        return {name: view.copy() for name, view in channel_views(data) if is_wanted(name)}


def channel_views(data: mmap) -> Iterator[tuple[str, Array]]:
    is_multipart = struct.unpack_from("<i", data, 4)[0] & MULTIPART_FLAG
    headers: list[dict[str, bytes]] = []
    position = 8
    while not headers or (is_multipart and data[position]):
        header, position = read_header(data, position)
        headers.append(header)
    table = position + bool(is_multipart)

    for header in headers:
        left, top, right, bottom = struct.unpack("<4i", header["dataWindow"])
        width, height = right - left + 1, bottom - top + 1
        # Each row starts with its number and size, and in a file of several parts with its part.
        fields = [("", "V12" if is_multipart else "V8")]
        fields += [(name, f"({width},){kind}") for name, kind in channel_list(header["channels"])]
        start = struct.unpack_from("<Q", data, table)[0]
        rows = np.frombuffer(data, np.dtype(fields), height, start)[::-1]
        yield from ((name, rows[name]) for name, _ in fields[1:])
        table += 8 * height


def read_header(data: mmap, position: int) -> tuple[dict[str, bytes], int]:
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


def read_name(data: bytes | mmap, position: int) -> tuple[str, int]:
    end = data.find(b"\0", position)
    return data[position:end].decode(errors="replace"), end + 1
