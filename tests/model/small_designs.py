"""Designs written in a line or two, and what the engine makes of them."""

import numpy as np

from aieprof.model.activity import CoreSignal
from aieprof.model.engine.array import Engine
from aieprof.model.spec.layout import lay_out
from aieprof.model.spec.schema import Spec

FAST = {"width_bits": 128}
FAST_DDR = {"ddr_mb_per_s": 10**6}


def link(source, to, size=1024, **keys):
    return {"from": source, "to": to, "bytes": size, **keys}


def design(kernels, *links, device="vc1902", ports=None, iterations=12, **keys):
    """A kernel may be just its cycles. Connections are `c0`.. and `in*` and `out*` are ports."""
    named = [end for each in links for end in (each["from"], each["to"]) if isinstance(end, str)]
    plain = {} if device.startswith("npu") else FAST
    return Spec(
        device=device,
        iterations=iterations,
        kernels={n: k if isinstance(k, dict) else {"cycles": k} for n, k in kernels.items()},
        ports={name: plain for name in named if name.startswith(("in", "out"))} | (ports or {}),
        connections={f"c{number}": each for number, each in enumerate(links)},
        **keys,
    )


def between_ports(kernel, size=1024, *, each=None, **keys):
    each = each or {}
    return design(
        {"k": kernel}, link("in", "k", size, **each), link("k", "out", size, **each), **keys
    )


class Run:
    def __init__(self, spec):
        self.layout, self.engine = lay_out(spec), Engine(spec)
        self.outcome = self.engine.run(spec.iterations)
        self.tiles = {name: tile for tile, names in self.layout.cores.items() for name in names}

    def core(self, kernel, signal):
        return self.engine.core(self.tiles[kernel], CoreSignal(signal))

    def port(self, node, number=0):
        end = self.layout.terminals[node][number]
        return self.engine.port(end.tile, end.switch_port)

    def calls(self, kernel, function=None):
        """The starts and the ends."""
        tile = self.tiles[kernel]
        names = [symbol.name for symbol in self.engine.design.programs[tile].symbols]
        calls = self.engine.calls(tile)
        kept = calls.symbol == names.index(function or kernel)
        return calls.start[kept], calls.end[kept]

    def late_iteration(self, kernel):
        """Two matching cycles, one iteration apart and clear of warm-up and wind-down."""
        starts = self.calls(kernel)[0][:: self.layout.spec.kernels[kernel].repetition]
        return starts[len(starts) // 2 :][:2]

    def period(self, kernel="k"):
        return np.diff(self.late_iteration(kernel)).item()

    def each_iteration(self, kernel, signal):
        return self.core(kernel, signal).count(*self.late_iteration(kernel))
