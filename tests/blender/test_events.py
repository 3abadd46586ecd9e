"""The table of handlers."""

from importlib import import_module
from itertools import chain

from outline_glow.host import events


def test_every_listener_exists():
    for listener in chain(
        *events.HANDLERS.values(), *events.LAST.values(), *events.OWN_EVENTS.values()
    ):
        module, _, function = listener.rpartition(".")
        assert callable(getattr(import_module(f"outline_glow.{module}"), function))
