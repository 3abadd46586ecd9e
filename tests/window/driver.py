"""Inside Blender: steps a script's generator from a timer, so that the window runs in between."""

import importlib
import os
import traceback
from multiprocessing.connection import Connection

import bpy

from .. import addon
from ..blender import kit
from . import screen


def steps(script, arguments):
    addon.install(screen.FOLDER / "outline_glow.zip")
    addon.alias()
    addon.enable()
    kit.new_file()
    yield from screen.redraw()
    module, function = script.rsplit(".", 1)
    is_brought = (screen.FOLDER / f"{module.replace('.', '/')}.py").exists()
    module = importlib.import_module(module if is_brought else f"{__package__}.scripts.{module}")
    return (yield from getattr(module, function)(*arguments))


def start(descriptor):
    screen.connection = Connection(descriptor)
    script, arguments, screen.size = screen.connection.recv()
    generator = steps(script, arguments)

    def step():
        try:
            try:
                return next(generator) or 0.01
            except StopIteration as stop:
                screen.connection.send(("result", stop.value))
        except BaseException:
            screen.connection.send(("error", traceback.format_exc()))
        # After a render with a Python engine, 4.3 can be stuck in a state that forbids quitting.
        os._exit(0)

    bpy.context.preferences.view.show_splash = False
    bpy.app.timers.register(step, first_interval=0.1, persistent=True)
