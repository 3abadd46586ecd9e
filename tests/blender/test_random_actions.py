"""Seeded random sequences of what a user does, against a model of what should be outlined."""

import copy
import random
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace

import bpy
import numpy as np
import pytest

from outline_glow.bake import record
from outline_glow.data.tags import BAKE_KEY

from . import kit, stage, subjects, truth
from .outlines import activate, evaluated, ops, outlined

SLOTS = 6
CELL = 32
WITH_UNDO = ("EXEC_DEFAULT", True)


@dataclass(eq=False)
class Group:
    name: str
    own_width: int
    slots: set = field(default_factory=set)
    leader: "Group | None" = None

    @property
    def chain(self):
        return [self, *(self.leader.chain if self.leader else ())]

    @property
    def width(self):
        return self.chain[-1].own_width


@dataclass
class Model:
    objects: dict = field(default_factory=dict)  # the name of the card in each slot of the frame
    groups: list = field(default_factory=list)
    active: int = 0
    last_edit: int = 0  # of a card's shape or place

    @property
    def widths(self):
        """Of the widest line in each slot."""
        groups = self.groups
        return {s: max((g.width for g in groups if s in g.slots), default=0) for s in range(SLOTS)}

    @property
    def picture(self):
        return self.widths, set(self.objects), self.last_edit


def separate():
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.duplicate()
    bpy.ops.mesh.separate()
    bpy.ops.object.mode_set(mode="OBJECT")


def paste():
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(area=area):
        bpy.ops.view3d.copybuffer()
        bpy.ops.view3d.pastebuffer()


def convert():
    bpy.ops.object.convert(target="MESH", keep_original=True)


def subdivide(card):
    card.modifiers.clear()
    card.modifiers.new("Smooth", "SUBSURF")


def nudge(card):
    card.location.y = CELL - card.location.y if card.location.y != CELL / 2 else CELL / 2 + 1


def pull_corner(card):
    card.data.vertices[0].co = (-3, -3, 0)


def dissolve(card):
    """As far as a property of the scene says."""

    def shown(tree):
        place = subjects.node(tree, "ShaderNodeTexCoord").outputs["Generated"]
        x = subjects.node(tree, "ShaderNodeSeparateXYZ", {0: place}).outputs[0]
        cut = subjects.node(tree, "ShaderNodeAttribute", attribute_type="VIEW_LAYER")
        cut.attribute_name, inputs = "cut", {0: x, 1: cut.outputs[2]}
        return subjects.node(tree, "ShaderNodeMath", inputs, operation="LESS_THAN").outputs[0]

    subjects.cut_out(card, shown)


@contextmanager
def handler(event, function):
    getattr(bpy.app.handlers, event).append(function)
    yield
    getattr(bpy.app.handlers, event).remove(function)


@contextmanager
def edit_mode(card):
    bpy.ops.object.mode_set(mode="EDIT")
    yield
    bpy.ops.object.mode_set(mode="OBJECT")


def stop_motion(card):
    return handler("frame_change_post", lambda *_: setattr(card.location, "y", CELL / 2 - 1))


@contextmanager
def late_resolution(card):
    render = bpy.context.scene.render
    with handler("render_pre", lambda *_: setattr(render, "resolution_percentage", 150)):
        yield
    render.resolution_percentage = 100


@contextmanager
def cleared_handlers(card):
    bpy.app.handlers.frame_change_post.clear()
    yield


def cryptomatte(names):
    """The fine samples that Cycles gives to these objects, in a scene with no outlines."""
    scene, other = bpy.context.scene, bpy.data.scenes.new("Matte")
    for obj in scene.objects:
        other.collection.objects.link(obj)
    other.camera, other["cut"] = scene.camera, scene["cut"]
    kit.assign(other.cycles, samples=1, use_denoising=False, pixel_filter_type="BOX")
    size = {
        "resolution_x": SLOTS * CELL,
        "resolution_y": CELL,
        "resolution_percentage": 100 * truth.FINE,
    }
    kit.assign(other.render, engine="CYCLES", compositor_device="CPU", **size)
    other.view_layers[0].use_pass_cryptomatte_object = True
    other.view_layers[0].update()
    tree, _, output = stage.new_compositor(other)
    matte = tree.nodes.new("CompositorNodeCryptomatteV2")
    matte.scene, matte.matte_id = other, ",".join(names)
    tree.links.new(matte.outputs["Matte"], output)
    inside = kit.render(scene=other.name)[..., 0] > 0.5
    bpy.data.scenes.remove(other)
    return inside


def is_baked():
    return record.status(bpy.context.scene) == record.Status.IN_USE


class User:
    """Each action is done to Blender and to the model. One that does not apply is skipped."""

    def __init__(self, seed, folder):
        self.random = random.Random(seed)
        self.path = folder / "file.blend"
        self.model, self.saved, self.counter = Model(), None, 0
        kit.pixel_camera((SLOTS * CELL, CELL))
        bpy.context.scene.frame_end = 1
        bpy.context.scene.cycles.samples, bpy.context.scene["cut"] = 1, 0.75
        self.bakes = {}  # what the picture of each was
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
        card.rotation_euler.z = 0.5  # The truth has hard edges, which shows most along pixels.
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
            removed = self.model.groups.pop(self.model.active)
            heir = removed.leader
            for group in [group for group in self.model.groups if group.leader is removed]:
                group.own_width, group.leader, heir = removed.width, heir, heir or group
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
            self.model.groups.insert(
                self.model.active + 1, replace(self.group, slots=set(self.group.slots))
            )
            self.model.active += 1
            self.rename_group()

    def rename_group(self):
        if self.model.groups:
            bpy.context.view_layer.outline_glow.active.name = self.group.name = self.new_name()
            self.done()

    def follow(self):
        if self.model.groups:
            leader = self.random.choice([None, *self.model.groups])
            bpy.context.view_layer.outline_glow.active.follows = leader.name if leader else ""
            if leader is None or self.group not in leader.chain:
                self.group.own_width, self.group.leader = self.group.width, leader
            self.done()

    def switch_units(self):
        if self.model.groups:
            units = self.random.choice(["PIXELS", "RELATIVE"])
            bpy.context.view_layer.outline_glow.active.converting_units = units
            self.done()

    def fail_a_preset(self):
        if self.model.groups:
            with pytest.raises(RuntimeError, match="nothing was changed"):
                ops.preset_apply(filepath=str(self.path.with_name("missing.py")))

    def pick_collection(self):
        if self.model.groups:
            collection = bpy.data.collections.new(self.new_name())
            bpy.context.scene.collection.children.link(collection)
            self.group.slots = set(self.select(2))
            for obj in bpy.context.selected_objects:
                collection.objects.link(obj)
            bpy.context.view_layer.outline_glow.active.collection = collection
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

    def copy_object(self):
        target = self.free_slot()
        for slot in self.select(1) if target is not None else ():
            old = set(bpy.data.objects)
            self.random.choice([bpy.ops.object.duplicate, separate, paste, convert])()
            (made,) = set(bpy.data.objects) - old
            made.location.x = (target + 0.5) * CELL
            self.model.objects[target] = made.name
            for group in self.model.groups:
                if slot in group.slots:
                    group.slots.add(target)
            self.done()

    def edit_card(self):
        for _ in self.select(1):
            self.random.choice([subdivide, nudge, pull_corner, dissolve])(bpy.context.object)
            self.note_edit()

    def note_edit(self):
        self.model.last_edit = self.counter = self.counter + 1
        self.done()

    def purge(self):
        bpy.data.orphans_purge(do_recursive=True)
        self.done()

    def bake(self):
        if self.model.groups:
            ops.bake(directory=str(self.path.with_name("baked")))
            self.bakes[bpy.context.scene[BAKE_KEY]["digest"]] = self.model.picture
            assert is_baked()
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

    def rendered_line(self):
        return truth.line()

    def flipped_line(self):
        """Afterwards the compositor is there, but switched off."""
        scene = bpy.context.scene
        for effect in list(getattr(scene, "compositor_effects", ())):
            scene.compositor_effects.remove(effect)
        tree, layers, output = stage.new_compositor()
        flip = subjects.node(tree, "CompositorNodeFlip", {0: layers.outputs[0]})
        if hasattr(flip, "axis"):
            flip.axis = "X"
        else:
            flip.inputs["Flip X"].default_value = True
        tree.links.new(flip.outputs[0], output)
        scene.render.use_compositing = True
        red = truth.line()[:, ::-1]
        scene.render.use_compositing = False
        return red

    def exported_line(self):
        ops.export(directory=str(self.path.parent), file_format="OPEN_EXR")
        return kit.read_image(self.path.with_name("outline_0001.exr"))[..., 0]

    def render(self):
        """Each card has the widest of its lines, around Cryptomatte's matte."""
        ways = [self.rendered_line, self.flipped_line] + [self.exported_line] * bool(
            self.model.groups
        )
        mishaps = [edit_mode, stop_motion, late_resolution, cleared_handlers]
        chosen = self.random.sample(mishaps, self.random.randint(0, 2)) if self.select(1) else []
        way = self.random.choice(ways)
        print(way.__name__, *(each.__name__ for each in chosen))
        with ExitStack() as stack:
            for mishap in sorted(chosen, key=lambda each: each != cleared_handlers):
                stack.enter_context(mishap(bpy.context.object))
            red = way()
        if stop_motion in chosen:
            self.note_edit()
        widths = self.model.widths
        if not any(widths.values()):
            assert red.max() == 0
            return
        inside = cryptomatte({name for slot, name in self.model.objects.items() if widths[slot]})
        cells = zip(np.hsplit(inside, SLOTS), widths.values(), strict=True)
        expected = [truth.ring(cell, width) if width else cell for cell, width in cells]
        # The matte loses the tips of the corners. A width that is off by one gives 0.5.
        truth.assert_line(red, np.hstack(expected), within=0.35)

    def check(self):
        drawn = [group for group in self.model.groups if group.slots]
        expected = [(g.name, {self.model.objects[slot] for slot in g.slots}) for g in drawn]
        assert list(outlined().items()) == expected
        pixels = {"PIXELS": 1, "RELATIVE": CELL / 100}
        units, widths = evaluated("units", 1), evaluated("width", 1)
        found = {name: width * pixels[units[name]] for name, width in widths.items()}
        assert found == pytest.approx({group.name: group.width for group in drawn}, rel=1e-4)
        if is_baked():
            assert self.bakes[bpy.context.scene[BAKE_KEY]["digest"]] == self.model.picture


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
    User.copy_object: 4,
    User.follow: 2,
    User.switch_units: 1,
    User.fail_a_preset: 0.5,
    User.pick_collection: 1,
    User.edit_card: 2,
    User.purge: 0.5,
    User.bake: 3,
    User.undo: 5,
    User.redo: 3,
    User.save: 1,
    User.load: 1,
    User.render: 1.5,
}
HARMLESS = (User.choose_group, User.rename_group, User.rename_object, User.purge, User.save)


@pytest.mark.parametrize(
    "seed", [pytest.param(0, marks=pytest.mark.main_path), 10, 27, 31, *range(1, 4)]
)
def test_what_is_outlined_follows_the_model(seed, tmp_path):
    user = User(seed, tmp_path)
    for action in user.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=120):
        print(action.__name__)
        was_baked = is_baked()
        action(user)
        user.check()
        if was_baked and action in HARMLESS:
            assert is_baked()
    user.render()
