"""Groups laid side by side in the scratch textures, so that one run of a pass serves them all."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..geometry import Shape
from ..group_draw import GroupDraw
from ..rect import Rect

# Their parameters must fit the 16 kB that every driver allows a uniform buffer.
MAX_SLOTS = 32
# Seeds are indexed in squares of this side, which two groups must not share.
SLOT_ALIGNMENT = 32
# The seeds and the shading of a pixel read the mask less than this far from it.
WINDOW_MARGIN = SLOT_ALIGNMENT
# A depth buffer resolves steps of 1e-7, too coarse for the nearness that a tiny clip start gives.
# So the near plane is moved out until the subject's depth is at least this.
LEAST_DEPTH = 1e-4
# Groups share a near plane, which may cost the furthest of them this much of its precision.
MAX_DEPTH_SCALE_RATIO = 8


class Shelves:
    """Places boxes from left to right, in rows."""

    def __init__(self, width: int) -> None:
        self._width = width
        self.size = (0, 0)
        self._next = (0, 0)

    def place_for(self, width: int) -> tuple[int, int]:
        x, y = self._next
        return (x, y) if x + width <= self._width else (0, _aligned(self.size[1]))

    def add(self, box: Rect) -> tuple[int, int]:
        x, y = self.place_for(box.width)
        self.size = max(self.size[0], x + box.width), max(self.size[1], y + box.height)
        self._next = _aligned(x + box.width), y
        return x, y


class Slot(NamedTuple):
    group: GroupDraw
    number: int
    origin: tuple[int, int]  # of the group's region in the textures that have a texel a pixel
    first_node: tuple[int, int]  # the same for the coarse field


class Page:
    """Groups of one view. Their occluders are drawn once, for all of them."""

    def __init__(self, side: int, seeded: Rect | None = None, is_shaded: bool = True) -> None:
        """With `seeded`, this is a window onto a group whose seeds cover that part of the frame.
        It then either finds its share of them, or is shaded."""
        self.side, self.seeded, self.is_shaded = side, seeded, is_shaded
        self.slots: list[Slot] = []
        self.regions, self.nodes = Shelves(side), Shelves(side)
        self.occluders: dict[Shape, None] = {}  # a set that keeps its order
        self.occluded: Rect | None = None  # the pixels of the frame where they matter
        self.depth_scales: list[float] = []
        self._keys: set[int] = set()
        self._ignoring: set[int] = set()  # the groups that some of the occluders never hide

    def has_room_for(self, group: GroupDraw) -> bool:
        first, region = self.slots[0].group, group.region
        # The classic recipes count their pixels from the texture's corner.
        if first.metrics.is_classic or group.metrics.is_classic or len(self.slots) == MAX_SLOTS:
            return False
        top = self.regions.place_for(region.width)[1] + region.height
        scales = [*self.depth_scales, _depth_scale(group)]
        return (
            max(top, region.width, *self.regions.size) <= self.side
            and region.union(self.occluded or region).fits(self.side)
            and max(scales) <= MAX_DEPTH_SCALE_RATIO * min(scales)
            and group.key not in self._ignoring
            and self._keys.isdisjoint(_ignoring(group))
        )

    def add(self, group: GroupDraw) -> None:
        places = self.regions.add(group.region), self.nodes.add(group.nodes)
        self.slots.append(Slot(group, len(self.slots), *places))
        self.depth_scales.append(_depth_scale(group))
        if group.occluders:
            self.occluders.update(dict.fromkeys(group.occluders))
            self.occluded = group.region.union(self.occluded or group.region)
            self._keys.add(group.key)
            self._ignoring.update(_ignoring(group))


def paginate(groups: Iterable[GroupDraw], side: int) -> Iterator[Page]:
    """The groups keep their order."""
    page = Page(side)
    for group in groups:
        if page.slots and not page.has_room_for(group):
            yield page
            page = Page(side)
        page.add(group)
    if page.slots:
        yield page


def _aligned(length: int) -> int:
    return -(-length // SLOT_ALIGNMENT) * SLOT_ALIGNMENT


def _ignoring(group: GroupDraw) -> list[int]:
    return [key for shape in group.occluders for key in shape.ignored_by]


def _depth_scale(group: GroupDraw) -> float:
    return max(LEAST_DEPTH / max(group.nearest, 1e-20), 1) if group.view.is_perspective else 1
