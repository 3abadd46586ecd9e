"""Finds the text that the add-on shows, in its source and its registered classes."""

import ast
from pathlib import Path

import bpy

import outline_glow

KEYWORDS = {"text", "heading", "description", "title", "message", "confirm_text"}
CONSTANTS = {"bl_label", "bl_description", "bl_category"}
# Calls, and which of their arguments are shown.
CALLS = {
    "OutlineError": slice(0, 1),
    "report": slice(1, 2),
    "poll_message_set": slice(0, 1),
    "pgettext_iface": slice(0, 1),
    "pgettext_tip": slice(0, 1),
    "pgettext_rpt": slice(0, 1),
}


def literals(node):
    if isinstance(node, ast.IfExp):
        yield from literals(node.body)
        yield from literals(node.orelse)
    elif isinstance(node, ast.Dict):
        yield from (text for value in node.values for text in literals(value))
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value


def shown_by(node):
    if isinstance(node, ast.Assign):
        name = getattr(node.targets[0], "id", "")
        if name in CONSTANTS or name.endswith(("_MESSAGE", "_MESSAGES")):
            yield node.value
    elif isinstance(node, ast.ClassDef) and node.name == "Status":
        yield from (member.value for member in node.body if isinstance(member, ast.Assign))
    elif isinstance(node, ast.Call):
        yield from (keyword.value for keyword in node.keywords if keyword.arg in KEYWORDS)
        name = getattr(node.func, "attr", getattr(node.func, "id", ""))
        yield from node.args[CALLS.get(name, slice(0))]


def source_text():
    package = Path(outline_glow.__file__).parent
    for path in sorted(package.rglob("*.py")):
        if path.parent.parent.name == "presets":
            yield path.stem.replace("_", " ")
        if "effect" in path.relative_to(package).parts:
            continue  # It knows nothing of Blender, and its errors go to the log.
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            for value in shown_by(node):
                yield from literals(value)


def registered(*bases):
    for cls in (cls for base in bases for cls in base.__subclasses__()):
        if cls.__module__.startswith(outline_glow.__name__) and cls.is_registered:
            yield cls


def operator_rna(cls):
    return getattr(bpy.ops.outline_glow, cls.bl_idname.partition(".")[2]).get_rna_type()


def declared(cls, rna):
    """The visible properties that a class declares, without those that Blender gives it."""
    names = {name for base in cls.__mro__ for name in vars(base).get("__annotations__", ())}
    # A `name` of ours is listed after the inherited one, and replaces it.
    found = {prop.identifier: prop for prop in rna.properties if prop.identifier in names}
    return [prop for prop in found.values() if not prop.is_hidden]


def controls():
    """Every property of ours that a user can see."""
    manager = bpy.types.WindowManager.bl_rna.properties
    properties = [prop for prop in manager if prop.identifier.startswith("outline_glow")]
    for cls in registered(bpy.types.PropertyGroup, bpy.types.UIList):
        properties += declared(cls, cls.bl_rna)
    for cls in registered(bpy.types.Operator):
        properties += declared(cls, operator_rna(cls))
    return properties


def all_text():
    found = list(source_text())
    for cls in registered(bpy.types.Operator):
        found += operator_rna(cls).name, operator_rna(cls).description
    for prop in controls():
        for shown in (prop, *getattr(prop, "enum_items", ())):
            found += shown.name, shown.description
    return [text for text in dict.fromkeys(found) if text]
