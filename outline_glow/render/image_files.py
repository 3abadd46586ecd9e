"""Writes RGBA pictures, bottom row first. Blender's own writers are unsafe on a render's thread."""

import os
import struct
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

import numpy as np

from ..effect.arrays import Array
from ..scene.color.view_transform import srgb_encode

EXR_BLOCK_ROWS = 16
PNG_BLOCK_ROWS = 64
RETRY_SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2)


def write_exr(path: Path, pixels: Array, is_temporary: bool = False) -> None:
    """OpenEXR from float16 or float32 pixels. A temporary file saves time rather than space."""
    height, width, _ = pixels.shape
    window, kind = struct.pack("<4i", 0, 0, width - 1, height - 1), pixels.itemsize // 2
    channels = b"".join(struct.pack("<cxi4x2i", name.encode(), kind, 1, 1) for name in "ABGR")
    attributes = [
        (b"channels", b"chlist", channels + b"\0"),
        (b"compression", b"compression", b"\3"),
        (b"dataWindow", b"box2i", window),
        (b"displayWindow", b"box2i", window),
        (b"lineOrder", b"lineOrder", b"\0"),
        (b"pixelAspectRatio", b"float", struct.pack("<f", 1)),
        (b"screenWindowCenter", b"v2f", struct.pack("<2f", 0, 0)),
        (b"screenWindowWidth", b"float", struct.pack("<f", 1)),
    ]
    header = struct.pack("<2i", 20000630, 2)
    for name, form, value in attributes:
        header += b"%b\0%b\0%b%b" % (name, form, struct.pack("<i", len(value)), value)
    header += b"\0"
    blocks = []
    for top in range(0, height, EXR_BLOCK_ROWS):
        rows = pixels[::-1][top : top + EXR_BLOCK_ROWS]
        is_clear = not rows.view(np.uint64).any()
        data = (
            _empty_exr_block(rows.shape, rows.dtype)
            if is_clear
            else _exr_block(rows, not is_temporary)
        )
        blocks.append(struct.pack("<2i", top, len(data)) + data)
    offsets = accumulate(map(len, blocks[:-1]), initial=len(header) + 8 * len(blocks))
    _write_whole(path, [header, struct.pack(f"<{len(blocks)}Q", *offsets), *blocks])


def write_png(path: Path, pixels: Array, to_rec709: Array) -> None:
    """8-bit sRGB with straight alpha, from premultiplied scene-linear pixels."""
    height, width, _ = pixels.shape
    compressor = zlib.compressobj(3)
    data = b"".join(map(compressor.compress, _png_rows(pixels, to_rec709))) + compressor.flush()
    chunks = [b"IHDR" + struct.pack(">2I5B", width, height, 8, 6, 0, 0, 0), b"sRGB\0"]
    chunks += [b"IDAT" + data, b"IEND"]
    framed = [
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    ]
    _write_whole(path, [b"\x89PNG\r\n\x1a\n", *framed])


def _exr_block(rows: Array, compress: bool = True) -> bytes:
    planar = np.ascontiguousarray(rows[..., ::-1].transpose(0, 2, 1))
    if not compress:  # A reader tells by the block's size.
        return planar.tobytes()
    # The format wants low bytes before high bytes, each as a difference from the one before.
    halves = planar.view("<u2").ravel()
    split = np.concatenate([halves, halves >> 8], dtype=np.uint8, casting="unsafe")
    split[1:] = np.diff(split) + np.uint8(128)
    packed = zlib.compress(split.data, 1)
    return packed if len(packed) < planar.nbytes else planar.tobytes()


@lru_cache(maxsize=8)
def _empty_exr_block(shape: tuple[int, ...], dtype: np.dtype[np.floating]) -> bytes:
    return _exr_block(np.zeros(shape, dtype))


def _png_rows(pixels: Array, to_rec709: Array) -> Iterator[bytes]:
    for top in range(0, len(pixels), PNG_BLOCK_ROWS):
        rows = pixels[::-1][top : top + PNG_BLOCK_ROWS]
        covered = rows[..., 3] > 0
        values = rows[covered].astype(np.float32)
        values[:, :3] = srgb_encode(values[:, :3] / values[:, 3:] @ to_rec709.T)
        encoded = np.zeros(rows.shape, np.uint8)
        encoded[covered] = np.rint(values.clip(0, 1) * 255)
        # Each row starts with its filter type, and 0 is none.
        yield np.pad(encoded.reshape(len(rows), -1), ((0, 0), (1, 0))).tobytes()


def _write_whole(path: Path, pieces: Iterable[bytes]) -> None:
    """The file appears under its name only once it is complete."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with partial.open("wb") as file:
            file.writelines(pieces)
        # On Windows a virus scanner or an indexer holds a new file for a moment.
        for wait in RETRY_SECONDS:
            with suppress(PermissionError):
                partial.replace(path)
                return
            time.sleep(wait)
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()
