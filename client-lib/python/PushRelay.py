"""PyGObject's override for libpush-relay: a handler that raises keeps its entry.

PyGObject prints a handler's exception and returns to C, which would acknowledge the message.
"""

from collections.abc import Callable
from typing import Any

from gi.module import get_introspection_module
from gi.overrides import override

PushRelay = get_introspection_module("PushRelay")

__all__ = ["Client"]

Handler = Callable[..., object]


class Guard:
    """Equals its handler, so that `disconnect_by_func` and the like still find that."""

    def __init__(self, client: Any, handler: Handler) -> None:
        # Weak, since dropping the client must end its receiving.
        self.client = client.weak_ref()
        self.handler = handler

    def __call__(self, source: object, message: object, *data: object) -> object:
        try:
            return self.handler(source, message, *data)
        except BaseException:
            self.client().decline(message)
            raise

    def __eq__(self, other: object) -> bool:
        return self.handler == other

    def __hash__(self) -> int:
        return hash(self.handler)


def guarded(connect: Handler) -> Handler:
    def wrapper(self: object, signal: str, handler: Handler, *data: object) -> object:
        if signal.partition("::")[0] in ("message", "opened", "pressed") and callable(handler):
            handler = Guard(self, handler)
        return connect(self, signal, handler, *data)

    return wrapper


@override
class Client(PushRelay.Client):  # type: ignore[name-defined]
    connect = guarded(PushRelay.Client.connect)
    connect_after = guarded(PushRelay.Client.connect_after)
    connect_object = guarded(PushRelay.Client.connect_object)
    connect_object_after = guarded(PushRelay.Client.connect_object_after)
