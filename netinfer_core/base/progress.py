"""Progress, reported from anywhere in the engine to whoever is listening."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[float, str], None]

_listener: ContextVar[Listener] = ContextVar("progress", default=lambda fraction, label: None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the block's progress to `listener(fraction, label)`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(fraction: float, label: str = "") -> None:
    """Say how much of the current stage is done."""
    _listener.get()(fraction, label)


@contextmanager
def stage(label: str, start: float, stop: float) -> Iterator[None]:
    """Make the block's progress fill the part of the enclosing stage from `start` to `stop`."""
    outer = _listener.get()
    outer(start, label)
    with listening(lambda done, inner: outer(start + done * (stop - start), inner or label)):
        yield
    outer(stop, label)


def tracked(items: Collection[Item], label: str = "") -> Iterator[Item]:
    """Iterate, reporting progress before each item."""
    for done, item in enumerate(items):
        report(done / len(items), label)
        yield item
