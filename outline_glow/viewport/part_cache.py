"""The scene's parts, kept between redraws and read again only where Blender changed them."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..effect.arrays import Array
from ..effect.cast import Cast
from ..effect.geometry import merge_small
from ..effect.layout import Placement, may_hide_placed
from ..scene.geometry import instances
from ..scene.geometry.instances import Source, SourceKey
from ..scene.geometry.parts import Copies, gather
from ..scene.geometry.shapes import Reader
from ..scene.geometry.ticks import Ticks
from ..scene.groups import Group
from ..scene.materials.stencils import Stencils
from ..scene.materials.values import Needs
from ..scene.materials.visibility import Visibility
from .batches import Batch, Entry, join_light, make_batches


class PartCache:
    """What one depsgraph shows. It holds only original data, as evaluation frees the copies."""

    def __init__(self, culls_backfaces: bool = False) -> None:
        self._culls_backfaces = culls_backfaces
        self.parts = Cast()  # a new one whenever it differs
        self.object_colors: Array = np.zeros((1, 3), np.float32)
        self._entries: dict[SourceKey, Entry] = {}
        self._batches: list[Batch] = []
        self._unread: list[Batch] = []
        self._unread_boxes: Array = np.empty((0, 2, 3))
        self._id_ranges: dict[tuple[int, ...], range] = {}
        self._instancing: set[int] = set()  # objects that own or supply instances or hair
        self._materials: dict[int, Visibility] = {}  # of the materials read so far
        self._stencils = Stencils({})
        self._ticks = Ticks(())
        self._visible: set[bpy.types.Object] | None = None
        self._reader: Reader | None = None
        # What changed since `refresh`, by `session_uid`.
        self._updated: dict[int, Any] = {}
        self._reshaped: set[int] = set()
        self._is_scene_edited = True

    def note(self, depsgraph: bpy.types.Depsgraph) -> None:
        """Call after every evaluation."""
        self._reader = None
        if depsgraph.id_type_updated("SCENE") or depsgraph.id_type_updated("COLLECTION"):
            self._is_scene_edited = True
        for update in depsgraph.updates:
            changed = update.id.original
            if isinstance(changed, bpy.types.Object | bpy.types.Material | bpy.types.Image):
                self._updated[changed.session_uid] = changed
                # A sculpting stroke reports itself as a change of shading.
                if update.is_updated_geometry or getattr(changed, "mode", "") == "SCULPT":
                    self._reshaped.add(changed.session_uid)

    def refresh(self, context: bpy.types.Context, groups: Sequence[Group]) -> None:
        depsgraph = context.view_layer.depsgraph
        reader = self._reader = Reader(depsgraph, self._stencils, self._culls_backfaces)
        if is_reticked := not self._ticks.are_those_of(groups):
            self._ticks = Ticks(groups)
        updated = [each.evaluated_get(depsgraph) for each in existing(self._updated.values())]
        objects = [each for each in updated if isinstance(each, bpy.types.Object)]
        restyled = self._restyled_materials(updated, reader)
        visible = self._visible_now(context, objects)
        gone: set[Entry] = set()
        must_scan = visible is not self._visible or any(map(self._affects_instances, objects))
        # Before a scan, entries may belong to objects that have been deleted.
        entries = self._entries.values() if (is_reticked or restyled) and not must_scan else ()
        stale = [e for e in entries if e.must_split(self._ticks.of(e.source), restyled)]
        # Geometry that an object made, such as a text's mesh, can only be found by a scan.
        if must_scan or any(entry.source.key.piece > 0 for entry in stale):
            self._visible = visible
            hidden = set(context.view_layer.objects).difference(visible)
            sources = [each for each in instances.scan(depsgraph) if each.owner not in hidden]
            keys = {source.key for source in sources}
            gone = {self._entries.pop(key) for key in self._entries.keys() - keys}
            self._instancing = {uid for key in keys if key[2:] != (0, None) for uid in key[:2]}
        else:
            lone = map(instances.lone_source, objects)
            found = {source.key: source for source in lone if source.key in self._entries}
            unmoved = (entry.source for entry in (entries if is_reticked else stale))
            sources = list(({source.key: source for source in unmoved} | found).values())

        added = []
        for source in sources:
            old = self._entries.get(source.key)
            entry = self._enter(source, old, restyled, reader)
            if entry is not old:
                self._entries[source.key] = entry
                added.append(entry)
                gone.update([old] if old else ())
        self._updated.clear()
        self._reshaped.clear()
        if added or gone:
            self._number(added)
            remaining = (batch.without(gone) for batch in self._batches)
            self._batches = [batch for batch in remaining if batch.copies]
            self._batches += make_batches(added)
            self._read([batch for batch in self._batches if batch.box is None], reader)

    def drop_guesses(self) -> bool:
        """Have the next `refresh` read in full what was only guessed. Tells if there was any."""
        guessed = [e for e in self._entries.values() if e.surfaces and e.surfaces[0].is_guessed]
        for entry in guessed:
            entry.surfaces, source = None, entry.source
            self._updated.update({source.key.obj: source.obj, source.key.owner: source.owner})
            self._reshaped.update(source.key[:2])
        return bool(guessed)

    def reveal(self, depsgraph: Any, placements: Sequence[Placement]) -> bool:
        """Read the occluders that may matter to these groups. Tells if there were any."""
        if not self._unread:
            return False
        needed = may_hide_placed(placements, self._unread_boxes).tolist()
        if not (batches := list(itertools.compress(self._unread, needed))):
            return False
        reader = self._reader = self._reader or Reader(
            depsgraph, self._stencils, self._culls_backfaces
        )
        for entry in (entry for batch in batches for entry in batch.copies):
            if entry.surfaces is None:
                self._read_surfaces(entry, reader)
        joined = join_light(batches)
        self._batches = [batch for batch in self._batches if batch not in batches] + joined
        self._read(joined, reader)
        return True

    def _visible_now(self, context: Any, updated: Sequence[Any]) -> set[bpy.types.Object]:
        """The same set as before if it is equal. Listing a large scene is too slow for playback."""
        known, space = self._visible, context.space_data
        if known is not None and not self._is_scene_edited:
            originals = (obj.original for obj in updated)
            if all(obj.visible_get(viewport=space) == (obj in known) for obj in originals):
                return known
        self._is_scene_edited = False
        visible = set(context.visible_objects)
        return known if known is not None and visible == known else visible

    def _affects_instances(self, obj: Any) -> bool:
        uid = obj.original.session_uid
        may_have_begun = obj.is_instancer or uid in self._reshaped
        return uid in self._instancing or (may_have_begun and instances.may_instance(obj))

    def _restyled_materials(self, updated: Sequence[Any], reader: Reader) -> set[int]:
        """Those that now cut or hide differently. Most edits to a material do neither."""
        restyled = set()
        for each in updated:
            uid = each.original.session_uid
            if uid in self._materials and self._materials[uid] != reader.rules.of_material(each):
                restyled.add(uid)
            elif isinstance(each, bpy.types.Image) and self._stencils.holds(uid):
                self._stencils.clear()
                restyled.update(k for k, s in self._materials.items() if Needs.IMAGE in s.needs)
        for uid in restyled:
            del self._materials[uid]
        return restyled

    def _enter(
        self, source: Source, old: Entry | None, restyled: set[int], reader: Reader
    ) -> Entry:
        """`old` itself if it still holds."""
        membership, visibility = self._ticks.of(source), reader.visibility(source)
        color = instances.owner_color(source, reader.depsgraph) if membership.groups else ()
        entry = Entry(source, membership, visibility, color)
        if old:
            is_reshaped = source.key.obj in self._reshaped or (
                source.made and source.key.owner in self._reshaped
            )
            if is_reshaped or old.must_split(membership, restyled):
                entry.earlier = old.surfaces or old.earlier
            elif entry.is_placed_like(old):
                entry = old
                entry.source = source  # reloading a library replaces its objects
            else:
                entry = replace(
                    old, source=source, membership=membership, visibility=visibility, color=color
                )
        if source.made and entry.surfaces is None:  # `made` will not outlast this evaluation
            self._read_surfaces(entry, reader)
        source.made = None
        return entry

    def _number(self, added: Sequence[Entry]) -> None:
        """Give each ticked copy an id. An entry keeps its ids, so playback allocates none."""
        subjects = [entry for entry in added if entry.groups]
        total = len(self.object_colors)
        for entry in subjects:
            key, count = entry.source.key[:3], len(entry.source.matrices)
            room = len(self._id_ranges.get(key, ()))
            if count > room:
                self._id_ranges[key] = range(total, total := total + max(count, 2 * room))
            entry.first_id = self._id_ranges[key].start
        colors = np.zeros((total, 3), np.float32)
        colors[: len(self.object_colors)] = self.object_colors
        for entry in subjects:
            colors[entry.first_id : entry.first_id + len(entry.source.matrices)] = entry.color
        if not np.array_equal(colors, self.object_colors):
            self.object_colors = colors

    def _read_surfaces(self, entry: Entry, reader: Reader) -> None:
        entry.surfaces = reader.surfaces(entry.source, entry.membership.detail, entry.earlier)
        entry.earlier = ()
        materials = {
            material.original.session_uid: reader.rules.of_material(material)
            for material in reader.materials(entry.source)
            if material
        }
        entry.materials = frozenset(materials)
        self._materials.update(materials)

    def _copies(self, batch: Batch, reader: Reader) -> Iterator[Copies]:
        for entry, chosen in batch.copies.items():
            if entry.surfaces is None:
                self._read_surfaces(entry, reader)
            ids = entry.first_id + chosen if entry.groups else np.zeros_like(chosen)
            matrices = entry.source.matrices[chosen]
            yield Copies(entry.surfaces or (), entry.visibility, entry.membership, matrices, ids)

    def _read(self, batches: Sequence[Batch], reader: Reader) -> None:
        for batch in batches:
            if batch.parts is None:
                batch.parts = merge_small(part for _, part in gather(self._copies(batch, reader)))
        self.parts = Cast(part for batch in self._batches for part in batch.parts or ())
        self._unread = [batch for batch in self._batches if batch.parts is None]
        self._unread_boxes = np.array([batch.box for batch in self._unread])


def existing(ids: Iterable[Any]) -> Iterator[Any]:
    """Those that have not been deleted since."""
    for each in ids:
        try:
            yield each.original
        except ReferenceError:
            continue
