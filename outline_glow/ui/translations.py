"""One file in `locale` for each language, named by Blender's code for it.

Simplified Chinese (`zh_HANS`) is model-translated.
"""

import json
from pathlib import Path

import bpy

from ..data.style_properties import CONTEXT

FOLDER = Path(__file__).with_name("locale")


def tables() -> dict[str, dict[tuple[str, str], str]]:
    # Blender looks up the text of operator buttons in a context of its own.
    contexts = ("*", "Operator", CONTEXT)
    return {
        path.stem: {
            (context, english): translated
            for english, translated in json.loads(path.read_bytes()).items()
            for context in contexts
        }
        for path in FOLDER.glob("*.json")
    }


def register() -> None:
    bpy.app.translations.register(__name__, tables())


def unregister() -> None:
    bpy.app.translations.unregister(__name__)
