"""The hook by which Jupyter shows a summary of an object."""

from collections.abc import Callable
from typing import Any, ClassVar


class NotebookSummary:
    render_summary: ClassVar[Callable[[Any], str]]
    """Set by the package's top level, since `report` draws it and lies above its users."""

    def _repr_html_(self) -> str:
        return self.render_summary()
