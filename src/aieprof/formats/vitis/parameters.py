"""The run-time parameters that a control config lists.

The members are those that Xilinx/XRT reads in `aie_parser.cpp`, `get_rtp`.
"""

from collections import defaultdict
from dataclasses import replace

from aieprof.design.structure import Design, Direction, Parameter
from aieprof.formats.json_tree import Node


def with_parameters(design: Design, config: Node) -> Design:
    """The design, with each kernel's parameters."""
    by_kernel: dict[str, list[Parameter]] = defaultdict(list)
    unmodelled = set(design.unmodelled)
    for entry in config["aie_metadata"]["RTPs"].each():
        kernel, _, port = entry["port_name"].text().rpartition(".")
        direction = Direction.INPUT if entry["is_input"].flag() else Direction.OUTPUT
        synchronous = not entry["is_asynchronous"].flag()
        size_bytes = entry["number_of_bytes"].maybe(Node.integer)
        by_kernel[kernel].append(Parameter(port, direction, synchronous, size_bytes))
        if synchronous and entry["is_connected"].flag():
            unmodelled.add("a synchronous run-time parameter from one kernel to another")
    kernels = (replace(each, parameters=tuple(by_kernel[each.name])) for each in design.kernels)
    return replace(design, kernels=tuple(kernels), unmodelled=tuple(sorted(unmodelled)))
