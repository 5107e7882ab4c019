"""aieprof: the open profiler for AMD AI Engine arrays.

>>> profile = aieprof.load("trace.txt", design="aie.mlir")
>>> aieprof.analyze(profile).functions
"""

from importlib import import_module
from typing import TYPE_CHECKING

from aieprof.notebook import draw_summaries_with

if TYPE_CHECKING:
    from aieprof import event
    from aieprof.analysis.analyze import Analysis, analyze
    from aieprof.analysis.estimate.estimate import Estimate
    from aieprof.analysis.whatif.study import WhatIf, whatif
    from aieprof.annotating import annotate
    from aieprof.errors import AieprofError
    from aieprof.estimating import estimate
    from aieprof.formats.loading import load
    from aieprof.model.host import Graph
    from aieprof.profile.profile import Profile
    from aieprof.report.regressions import regressions

__all__ = [
    "AieprofError",
    "Analysis",
    "Estimate",
    "Graph",
    "Profile",
    "WhatIf",
    "analyze",
    "annotate",
    "estimate",
    "event",
    "load",
    "regressions",
    "whatif",
]

# Imported on first use, so that each command loads only what it needs.
_HOMES = {
    "AieprofError": "errors",
    "Analysis": "analysis.analyze",
    "Estimate": "analysis.estimate.estimate",
    "Graph": "model.host",
    "Profile": "profile.profile",
    "WhatIf": "analysis.whatif.study",
    "analyze": "analysis.analyze",
    "annotate": "annotating",
    "estimate": "estimating",
    "load": "formats.loading",
    "regressions": "report.regressions",
    "whatif": "analysis.whatif.study",
}


def __getattr__(name: str) -> object:
    if name == "event":
        return import_module("aieprof.event")
    if name not in _HOMES:
        raise AttributeError(f"module 'aieprof' has no attribute {name!r}")
    return getattr(import_module(f"aieprof.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def _summary_html(shown: "Analysis | Profile") -> str:
    from aieprof.report.html.summary import summary_html

    return summary_html(shown)


draw_summaries_with(_summary_html)
