"""The table of handlers."""

from importlib import import_module
from itertools import chain

from outline_glow.host import events, main_thread, messages
from outline_glow.render import lifecycle


def test_every_listener_exists():
    for listener in chain(
        *events.HANDLERS.values(), *events.LAST.values(), *events.OWN_EVENTS.values()
    ):
        module, _, function = listener.rpartition(".")
        assert callable(getattr(import_module(f"outline_glow.{module}"), function))


def test_a_window_that_does_not_answer_is_a_message_and_no_traceback(monkeypatch):
    def unanswered():
        raise main_thread.NoAnswerError

    monkeypatch.setattr(lifecycle, "on_overlay_scene", unanswered)
    messages.clear()
    events.fire("overlay_scene_rendering")
    assert "did not respond" in messages.latest.pop()
