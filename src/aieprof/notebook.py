"""The hook by which Jupyter shows a summary of an object."""

from collections.abc import Callable
from typing import Any, ClassVar


class NotebookSummary:
    _draw: ClassVar[Callable[[Any], str]]

    def _repr_html_(self) -> str:
        return self._draw()


def draw_summaries_with(draw: Callable[[Any], str]) -> None:
    """Called by the package's top level, since `report` draws them and lies above their classes."""
    NotebookSummary._draw = draw
