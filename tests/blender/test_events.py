"""The table of handlers."""

import sys
import time
from importlib import import_module
from itertools import chain
from threading import Thread

from outline_glow import host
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


def test_a_listener_waits_for_a_module_that_the_render_thread_is_importing(tmp_path, monkeypatch):
    source = "import time\ntime.sleep(0.2)\nheard = []\nlisten = heard.append\n"
    (tmp_path / "slow.py").write_text(source)
    monkeypatch.setattr(host, "__path__", [*host.__path__, str(tmp_path)])
    monkeypatch.setitem(events.OWN_EVENTS, "test", ("host.slow.listen",))
    name = f"{host.__name__}.slow"
    thread = Thread(target=import_module, args=[name])
    thread.start()
    while thread.is_alive() and name not in sys.modules:
        time.sleep(0.001)
    events.fire("test", 1)
    thread.join()
    assert sys.modules.pop(name).heard == [1]
