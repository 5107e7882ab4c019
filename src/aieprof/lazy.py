"""Modules that a public class names only in its annotations, and most commands never need."""

from importlib import import_module


class LazyModule:
    """Stands for a module, so that `typing.get_type_hints` can import it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, member: str) -> object:
        if member.startswith("_"):
            raise AttributeError(member)
        return getattr(import_module(self._name), member)
