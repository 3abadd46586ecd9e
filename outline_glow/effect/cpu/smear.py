"""Adds a smeared picture to a sum. Fourier transforms make the kernel's size nearly free."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Array
from ..frame import Tile
from ..rect import Rect, around
from ..smear import Smear

# Below this share of a picture's energy, or of its peak, there is only rounding.
NEGLIGIBLE_ENERGY = 1e-5
NEGLIGIBLE_VALUE = 2e-6
ROWS_AT_ONCE = 32
# A piece of a picture repays its margins from this many pixels, and this many kernels, a side.
PIECE_SIDE, PIECE_KERNELS = 160, 4
FAST_LENGTHS = np.unique([2**a * 3**b * 5**c for a, b, c in np.ndindex(16, 4, 3)])


def add_smeared(total: Tile, picture: Tile, smears: Sequence[Smear]) -> None:
    if len(smears) == 1 and smears[0].is_copy:  # as in a fade; factorising would round colours
        both, weight = picture.rect.overlap(total.rect), np.float32(smears[0].weight)
        for target, plane in zip(total.planes, picture.planes, strict=True):
            target[both.within(total.rect)] += plane[both.within(picture.rect)] * weight
        return
    channels = np.dstack(picture.planes) if len(picture.planes) > 1 else picture.overlay
    planes, colors = _factorised(channels)
    reaches = [smear.reach(picture.rect).overlap(total.rect) for smear in smears]
    changed = around(reaches)
    if changed.is_empty or not len(planes):
        return
    sums = np.zeros((len(planes), changed.height, changed.width), np.float32)
    for smear in smears:
        if not (rect := smear.needs(changed).overlap(picture.rect)).is_empty:
            for piece in _pieces(planes, picture.rect, rect, smear):
                _add_one(sums, changed, planes[:, *piece.within(picture.rect)], piece, smear)
    window = changed.within(total.rect)
    targets = [*np.moveaxis(total.overlay[window], 2, 0), *(p[window] for p in total.planes[1:])]
    for first in range(0, changed.height, ROWS_AT_ONCE):
        rows = slice(first, first + ROWS_AT_ONCE)
        for target, shares in zip(targets, colors.T, strict=True):
            if shares.any():
                mixed = np.einsum("p,pyx->yx", shares, sums[:, rows])
                if len(shares) > 1:  # Where colours cancel, rounding is left.
                    mixed *= np.abs(mixed) > 10 * NEGLIGIBLE_VALUE
                target[rows] += mixed


def _factorised(channels: Array) -> tuple[Array, Array]:
    """As few planes as there are independent colours, mostly one or two, and those colours."""
    # Row by row, since larger products start threads, which then wait on the renderer's cores.
    products = (channels.transpose(0, 2, 1) @ channels).sum(axis=0, dtype=np.float64)
    norms = np.sqrt(products.diagonal())
    inverse = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    energies, axes = np.linalg.eigh(products * np.outer(inverse, inverse))
    axes = axes.T[energies > NEGLIGIBLE_ENERGY]
    planes = (axes * inverse).astype(np.float32) @ channels.transpose(0, 2, 1)
    return planes.swapaxes(0, 1), (axes * norms).astype(np.float32)


def _pieces(planes: Array, picture: Rect, rect: Rect, smear: Smear) -> Iterator[Rect]:
    """Rectangles around the ink that the smear takes. An outline is mostly a ring."""
    is_inked = (planes[:, *rect.within(picture)] != 0).any(axis=0)
    if smear.shares.size > 1:
        is_inked &= _is_taken(smear, rect)
    height, width = (max(n * smear.scale * PIECE_KERNELS, PIECE_SIDE) for n in smear.kernel.shape)
    for band in np.array_split(np.arange(rect.height), max(rect.height // height, 1)):
        rows = is_inked[band[0] : band[-1] + 1]
        columns = np.flatnonzero(rows.any(axis=0))
        for run in np.split(columns, np.flatnonzero(np.diff(columns) > width // 2) + 1):
            if len(run):
                left, right = int(run[0]), int(run[-1]) + 1
                used = band[rows[:, left:right].any(axis=1)]
                yield Rect(left, int(used[0]), right, int(used[-1]) + 1).moved(*rect[:2])


def _is_taken(smear: Smear, rect: Rect) -> Array:
    """Where `_shares_at` may be above 0."""
    is_taken = smear.shares != 0
    is_taken[:-1] |= is_taken[1:]
    is_taken[:, :-1] |= is_taken[:, 1:]
    for axis in (0, 1):
        cells = _places(smear, rect, axis).astype(np.intp)
        is_taken = is_taken.take(cells, 1 - axis)
    return is_taken


def _places(smear: Smear, rect: Rect, axis: int) -> Array:
    """Of the pixels along one axis, in cells."""
    pixels = np.arange(rect[axis], rect[axis + 2], dtype=np.float32)
    places = (pixels + 0.5 - smear.origin[axis]) / smear.cell - 0.5
    return places.clip(0, smear.shares.shape[1 - axis] - 1)


def _add_one(sums: Array, target: Rect, taken: Array, inked: Rect, smear: Smear) -> None:
    scale = smear.scale
    if smear.shares.size > 1:
        taken = taken * _shares_at(smear, inked)
    if scale > 1:
        taken = _shrunk(_shrunk(taken, inked.bottom, scale), inked.left, scale)
    spread = _convolved(taken, smear.kernel)
    if scale > 1:
        spread = _enlarged(_enlarged(spread.swapaxes(1, 2), scale).swapaxes(1, 2), scale)
    reach = smear.reach(inked)
    if not (shown := reach.overlap(target)).is_empty:
        weight = np.array(smear.weight, np.float32)
        weight = weight[shown.bottom : shown.top, None] if weight.ndim else weight
        sums[:, *shown.within(target)] += spread[:, *shown.within(reach)] * weight


def _shares_at(smear: Smear, rect: Rect) -> Array:
    shares = smear.shares
    for axis in (0, 1):
        shares = np.ascontiguousarray(shares.T)
        place = _places(smear, rect, axis)
        low = place.astype(np.intp)
        steps = np.diff(shares, axis=0, append=shares[-1:])[low]
        steps *= (place % 1)[:, None]
        steps += shares[low]
        shares = steps
    return shares


def _tent(scale: int) -> Array:
    """(2, scale): the shares that go to the texels before and after each pixel between them."""
    after = np.arange(scale, dtype=np.float32) / scale
    return np.array([1 - after, after])


def _shrunk(planes: Array, first_row: int, scale: int) -> Array:
    """Rows of pixels to rows of texels, then transposed."""
    count, height, width = planes.shape
    before = first_row % scale
    padded = np.pad(planes, ((0, 0), (before, -(before + height) % scale), (0, 0)))
    halves = (_tent(scale) / scale) @ padded.reshape(count, -1, scale, width)
    texels = np.pad(halves[:, :, 0], ((0, 0), (0, 1), (0, 0)))
    texels[:, 1:] += halves[:, :, 1]
    return texels[:, : (before + height - 2) // scale + 2].swapaxes(1, 2)


def _enlarged(texels: Array, scale: int) -> Array:
    """Rows of texels to all the rows of pixels that they reach."""
    padded = np.pad(texels, ((0, 0), (1, 1), (0, 0)))
    pixels = _tent(scale).T @ np.stack([padded[:, :-1], padded[:, 1:]], axis=2)
    return pixels.reshape(len(texels), -1, texels.shape[2])[:, 1:]


def _convolved(planes: Array, kernel: Array) -> Array:
    if kernel.size == 1:
        return planes * kernel
    size = np.add(planes.shape[1:], kernel.shape) - 1
    height, width = FAST_LENGTHS[np.searchsorted(FAST_LENGTHS, size)].tolist()

    # Only with a norm, and with nothing to pad, does numpy take several rows of float32 at once.
    def spectrum(image: Array) -> Array:
        # Rows first, so that the rows of padding cost nothing.
        rows = np.fft.rfft(_padded(image, image.shape[-2], width), norm="ortho")
        return np.fft.fft(_padded(rows, height, rows.shape[-1]), axis=-2, norm="ortho")

    product = spectrum(planes)
    product *= spectrum(kernel * (height * width))
    result = np.fft.irfft(np.fft.ifft(product, axis=-2)[:, : size[0]], width)[..., : size[1]]
    magnitude = np.abs(result)
    result *= magnitude > NEGLIGIBLE_VALUE * magnitude.max()
    return result


def _padded(image: Array, height: int, width: int) -> Array:
    padded = np.zeros((*image.shape[:-2], height, width), image.dtype)
    padded[..., : image.shape[-2], : image.shape[-1]] = image
    return padded
