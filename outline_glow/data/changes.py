"""The main-thread signal that groups or styles may have changed."""

from collections.abc import Callable

_subscribers: list[Callable[[], None]] = []


def subscribe(callback: Callable[[], None]) -> None:
    _subscribers.append(callback)


def unsubscribe(callback: Callable[[], None]) -> None:
    _subscribers.remove(callback)


def notify() -> None:
    for callback in _subscribers:
        callback()
