"""What an object's name and type say about it."""

from bpy.types import Object

# An empty can still show what it instances.
WITHOUT_SURFACE = {"EMPTY", "CAMERA", "LIGHT", "LIGHT_PROBE", "SPEAKER", "ARMATURE", "LATTICE"}


def can_show(obj: Object) -> bool:
    return obj.type not in WITHOUT_SURFACE or obj.instance_type == "COLLECTION"


def stem(name: str) -> str:
    """The name without the number that Blender gives to copies."""
    start, dot, number = name.rpartition(".")
    return start if dot and number.isdigit() else name


def family_of(obj: Object) -> str | None:
    """Metaballs of one family melt into a single surface."""
    return stem(obj.name) if obj.type == "META" else None
