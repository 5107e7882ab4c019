"""The start-up and exit code that a compiler adds to a core's program."""

import re

_RUNTIME = re.compile(r"main_init|cxa_finalize|fini|start|GLOBAL__sub_I.*")


def is_runtime(name: str) -> bool:
    """Whether the function is the start-up or exit code that runs around `main`."""
    return name.startswith("_") and _RUNTIME.fullmatch(name.lstrip("_")) is not None
