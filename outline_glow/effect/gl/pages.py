"""Groups laid side by side in the scratch textures, so that one run of a pass serves them all."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..geometry import Shape
from ..group_draw import GroupDraw
from ..rect import NO_RECT, Rect
from .kinds import Kind, kind_of

# Their parameters must fit the uniform buffer.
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

Point = tuple[int, int]


class Shelves:
    """Places boxes from left to right, in rows."""

    def __init__(self, side: int, alignment: int = SLOT_ALIGNMENT) -> None:
        self._side, self._alignment = side, alignment
        self.size = self.largest = self._next = (0, 0)

    def has_room_for(self, box: Rect) -> bool:
        (x, y), (used_x, used_y), side = self._next, self.size, self._side
        width, height = box[2] - box[0], box[3] - box[1]
        if x + width > side:
            y = used_y + -used_y % self._alignment
        return width <= side and y + height <= side and used_x <= side and used_y <= side

    def add(self, box: Rect) -> Point:
        (x, y), (used_x, used_y), (widest, tallest) = self._next, self.size, self.largest
        width, height = box[2] - box[0], box[3] - box[1]
        if x + width > self._side:
            x, y = 0, used_y + -used_y % self._alignment
        right, top = x + width, y + height
        self._next = right + -right % self._alignment, y
        # Spelt out, since a redraw does this hundreds of times.
        self.size = right if right > used_x else used_x, top if top > used_y else used_y
        self.largest = width if width > widest else widest, height if height > tallest else tallest
        return x, y


@dataclass(slots=True)
class Slot:
    group: GroupDraw
    kind: Kind
    origin: Point  # of the group's region in the textures that have a texel a pixel
    nodes: Rect
    first_node: Point  # the same for the coarse field
    first_recipe_texel: Point
    covered: Rect  # the part of the region that its subjects can be in; it may be empty
    atlas_origin: Point  # of that in their atlas, in pixels


class Window(NamedTuple):
    """For a group too wide for tiles. Its seeds are held whole, and its mask a part at a time."""

    # Find a part's seeds; join all of those; or shade a part.
    step: Literal["FIND", "JOIN", "SHADE"]
    whole: GroupDraw
    seeded: Rect  # the part of the frame that the seeds cover
    near: Rect  # beyond this part of that, a block keeps only one seed


class Page:
    """Groups of one view. Their occluders are drawn once, for all of them."""

    def __init__(self, side: int, window: Window | None = None) -> None:
        self.side, self.window = side, window
        self.slots: list[Slot] = []
        self.regions, self.nodes, self.recipes = Shelves(side), Shelves(side), Shelves(side)
        self.samples = Shelves(side, 1)
        self.occluders: dict[Shape, None] = {}  # a set that keeps its order
        self.occluded: Rect | None = None  # the pixels of the frame where they matter
        self.depth_scale = self._highest_scale = 1.0
        self.keys: set[int] = set()  # of the groups that have occluders
        self._ignoring: set[int] = set()  # the groups that some of the occluders never hide

    def add(self, group: GroupDraw) -> bool:
        """Whether there was room. For the first there always is."""
        window, region, occluders = self.window, group.region, group.occluders
        kind = kind_of(group, window is not None and window.near != window.seeded)
        low = high = 1.0
        if group.nearest < LEAST_DEPTH and group.view.is_perspective:
            low = high = LEAST_DEPTH / max(group.nearest, 1e-20)
        ignoring = [key for shape in occluders for key in shape.ignored_by]
        if kind.recipe:
            # Its hard edge would show that a shared picture lacks what its subjects cover.
            ignoring += [key for shape in occluders for key in shape.groups]
        occluded = self.occluded
        if occluders:
            occluded = region.union(occluded) if occluded else region
        if slots := self.slots:
            low, high = min(low, self.depth_scale), max(high, self._highest_scale)
            if (
                len(slots) == MAX_SLOTS
                or kind.recipe != slots[0].kind.recipe
                or high > MAX_DEPTH_SCALE_RATIO * low
                or (occluded and not occluded.fits(self.side))
                or group.key in self._ignoring
                or not self.keys.isdisjoint(ignoring)
                or not self.regions.has_room_for(region)
            ):
                return False
        self.place(group, kind)
        self.depth_scale, self._highest_scale = low, high
        if occluders:
            self.occluded = occluded
            self.occluders.update(dict.fromkeys(occluders))
            self.keys.add(group.key)
            self._ignoring.update(ignoring)
        return True

    def place(self, group: GroupDraw, kind: Kind) -> None:
        """Give it a slot, whatever the room, and leave out its occluders."""
        origin, nodes = self.regions.add(group.region), group.nodes
        texel = self.recipes.add(recipe_texels(group, self.window)) if kind.recipe else (0, 0)
        # The card rounds positions, so it may draw a little beyond the silhouette.
        covered = group.silhouette.grown(2).overlap(group.region)
        if covered.is_empty:
            covered = NO_RECT
        places = self.nodes.add(nodes), texel, covered, self.samples.add(covered)
        self.slots.append(Slot(group, kind, origin, nodes, *places))


def recipe_texels(group: GroupDraw, window: Window | None) -> Rect:
    whole = window.whole if window else group
    return whole.blur_texels if whole.style.method == "BLUR" else whole.region


def paginate(groups: Iterable[GroupDraw], side: int) -> Iterator[Page]:
    """The groups keep their order."""
    page = Page(side)
    for group in groups:
        if not page.add(group):
            yield page
            page = Page(side)
            page.add(group)
    if page.slots:
        yield page
