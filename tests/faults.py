"""The add-on survives its own faults, so a test could get a right picture and miss one.

A fall-back from GLSL to numpy, or a printed traceback, fails every test that does not allow it.
"""

import re
import sys
import traceback

GPU_FAILED = "GPU failed"
TRACEBACK = "Traceback"


def assert_none(output, allow=()):
    """`output` is what a Blender printed, and `allow` holds any of the two names above."""
    for fault in {GPU_FAILED, TRACEBACK} - set(allow):
        found = re.search(f".*{fault}(?s:.{{,3000}})", output)
        assert not found, f"a fault that this test does not allow:\n{found[0]}"


def record(monkeypatch):
    """A list that collects this process's messages and tracebacks, whoever captures stderr."""
    from outline_glow.host import messages

    output = []

    def watch(owner, name, text):
        function = getattr(owner, name)

        def watched(*arguments, **keywords):
            output.append(text(*arguments))
            return function(*arguments, **keywords)

        monkeypatch.setattr(owner, name, watched)

    def formatted(*error):
        return f"{TRACEBACK}:\n" + "".join(traceback.format_exception(*error[:3]))

    watch(messages, "report", lambda message, *_: message)
    watch(traceback, "print_exception", formatted)
    watch(sys, "excepthook", formatted)  # Blender prints the errors of callbacks through it.
    monkeypatch.setattr(messages, "_said", set())  # "Once" must not mean once in the whole run.
    return output
