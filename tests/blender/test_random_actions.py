"""Seeded random sequences of what a user does, against a model of what should be outlined."""

import copy
import random
from dataclasses import dataclass, field

import bpy
import pytest

from . import kit
from .outlines import activate, evaluated, ops, outlined

SLOTS = 6
CELL = 32
WITH_UNDO = ("EXEC_DEFAULT", True)


@dataclass
class Group:
    name: str
    width: int
    slots: set = field(default_factory=set)


@dataclass
class Model:
    objects: dict = field(default_factory=dict)  # the name of the card in each slot of the frame
    groups: list = field(default_factory=list)
    active: int = 0


class User:
    """Each action is done to Blender and to the model. One that does not apply is skipped."""

    def __init__(self, seed, folder):
        self.random = random.Random(seed)
        self.path = folder / "file.blend"
        self.model, self.saved, self.counter = Model(), None, 0
        kit.pixel_camera((SLOTS * CELL, CELL))
        bpy.context.scene.cycles.samples = 1
        bpy.context.scene.outline_glow.device = "CPU"
        for _ in range(SLOTS - 2):
            self.add_object()
        self.start_history()

    def start_history(self):
        bpy.ops.ed.undo_push()
        self.past, self.future = [copy.deepcopy(self.model)], []

    def done(self, push=True):
        if push:
            bpy.ops.ed.undo_push()
        self.past.append(copy.deepcopy(self.model))
        self.future.clear()

    def new_name(self):
        self.counter += 1
        return f"{self.random.choice(['Part', 'a/b', '零件', chr(34)])} {self.counter}"

    def free_slot(self):
        return next((slot for slot in range(SLOTS) if slot not in self.model.objects), None)

    def select(self, count):
        slots = self.random.sample(sorted(self.model.objects), min(count, len(self.model.objects)))
        kit.select(*(bpy.data.objects[self.model.objects[slot]] for slot in slots))
        return slots

    @property
    def group(self):
        return self.model.groups[self.model.active]

    def add_object(self):
        slot = self.free_slot()
        card = kit.card(((slot + 0.5) * CELL, CELL / 2, 0), (8, 8), name=self.new_name())
        self.model.objects[slot] = card.name

    def add(self):
        if self.free_slot() is not None:
            self.add_object()
            self.done()

    def tick(self, state=True):
        if not self.model.groups:
            return self.add_group()
        slots = self.select(2)
        ops.tick(*WITH_UNDO, state=state)
        (self.group.slots.update if state else self.group.slots.difference_update)(slots)
        self.done(push=False)

    def untick(self):
        self.tick(False)

    def add_group(self):
        self.model.groups.append(Group(self.new_name(), self.random.randint(2, 9)))
        self.model.active = len(self.model.groups) - 1
        added = kit.group(width=self.group.width, glow_radius=0, color=(1, 0, 0, 1))
        added.name = self.group.name
        added.style.keyframe_insert("width", frame=1)
        added.style.width = 0  # so that only the keyframe gives the right width
        self.done()

    def remove_group(self):
        if self.model.groups:
            ops.group_remove(*WITH_UNDO)
            del self.model.groups[self.model.active]
            self.model.active = min(self.model.active, len(self.model.groups) - 1)
            self.done(push=False)

    def choose_group(self):
        if self.model.groups:
            self.model.active = self.random.randrange(len(self.model.groups))
            activate(self.model.active)
            self.done()

    def move_group(self):
        if self.model.active > 0:
            ops.group_move(*WITH_UNDO, direction="UP")
            self.model.groups.insert(
                self.model.active - 1, self.model.groups.pop(self.model.active)
            )
            self.model.active -= 1
            self.done(push=False)

    def duplicate_group(self):
        if self.model.groups:
            ops.group_duplicate()
            self.model.groups.insert(self.model.active + 1, copy.deepcopy(self.group))
            self.model.active += 1
            self.rename_group()

    def rename_group(self):
        if self.model.groups:
            bpy.context.view_layer.outline_glow.active.name = self.group.name = self.new_name()
            self.done()

    def rename_object(self):
        for slot in self.select(1):
            bpy.context.object.name = self.model.objects[slot] = self.new_name()
            self.done()

    def delete_object(self):
        for slot in self.select(1):
            bpy.ops.object.delete(*WITH_UNDO)
            del self.model.objects[slot]
            for group in self.model.groups:
                group.slots.discard(slot)
            self.done(push=False)

    def duplicate_object(self):
        target = self.free_slot()
        for slot in self.select(1) if target is not None else ():
            bpy.ops.object.duplicate()
            bpy.context.object.location.x = (target + 0.5) * CELL
            self.model.objects[target] = bpy.context.object.name
            for group in self.model.groups:
                if slot in group.slots:
                    group.slots.add(target)
            self.done()

    def undo(self):
        if len(self.past) > 1:
            bpy.ops.ed.undo()
            self.future.append(self.past.pop())
            self.model = copy.deepcopy(self.past[-1])

    def redo(self):
        if self.future:
            bpy.ops.ed.redo()
            self.past.append(self.future.pop())
            self.model = copy.deepcopy(self.past[-1])

    def save(self):
        bpy.ops.wm.save_as_mainfile(filepath=str(self.path))
        self.saved = copy.deepcopy(self.model)

    def load(self):
        if self.saved:
            bpy.ops.wm.open_mainfile(filepath=str(self.path))
            self.model = copy.deepcopy(self.saved)
            cards = {obj.name for obj in bpy.data.objects if obj.type == "MESH"}
            assert cards == set(self.model.objects.values())
            self.start_history()

    def render(self):
        """Left of each card, a row crosses the widest of its lines."""
        red = kit.render()[CELL // 2, :, 0].reshape(SLOTS, CELL)[:, : CELL // 2 - 4]
        groups = self.model.groups
        widths = [max((g.width for g in groups if s in g.slots), default=0) for s in range(SLOTS)]
        assert (red > 0.75).sum(axis=1).tolist() == widths

    def check(self):
        drawn = [group for group in self.model.groups if group.slots]
        expected = [(g.name, {self.model.objects[slot] for slot in g.slots}) for g in drawn]
        assert list(outlined().items()) == expected
        assert evaluated("width", 1) == {group.name: group.width for group in drawn}


WEIGHTS = {
    User.tick: 5,
    User.untick: 2,
    User.add: 1,
    User.add_group: 2,
    User.remove_group: 2,
    User.choose_group: 2,
    User.move_group: 1,
    User.duplicate_group: 1,
    User.rename_group: 1,
    User.rename_object: 1,
    User.delete_object: 2,
    User.duplicate_object: 2,
    User.undo: 5,
    User.redo: 3,
    User.save: 1,
    User.load: 1,
    User.render: 1.5,
}


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.main_path), *range(1, 8)])
def test_what_is_outlined_follows_the_model(seed, tmp_path):
    user = User(seed, tmp_path)
    for action in user.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=120):
        print(action.__name__)
        action(user)
        user.check()
    user.render()
