"""Why XRT might have written nothing."""

from collections.abc import Collection
from pathlib import Path

from aieprof.arch.metric_sets import Kind
from aieprof.design.structure import Design
from aieprof.notices import Notice
from aieprof.record.host import Ending, Host, Outcome
from aieprof.record.install_ini import ignores_environment, xrt_version
from aieprof.settings.resources import is_npu

_LAST_TO_SAVE_TRACE_EARLY = (2, 19)
"""XRT 2025.1. Xilinx/XRT a9577bd6e6 removed the thread that wrote trace while the host ran."""

# On an NPU, XRT reads the design from one of these files alone (Xilinx/XDP a251813,
# static_info_database.cpp), and programs the tiles through a kernel (client/aie_profile.cpp).
_NPU_METADATA = ("aie_trace_config.json", "aie_control_config.json")
_NPU_NEEDS = (
    f"On Ryzen AI, XRT measures only with {' or '.join(_NPU_METADATA)} in the host's working "
    "folder, and a kernel named XDP_KERNEL in the xclbin. mlir-aie makes neither: use its own "
    "trace, and give that to `aieprof report`."
)


def unmet_needs(design: Design, working: Collection[Path]) -> list[Notice]:
    """A warning if it is plain beforehand that XRT will measure nothing."""
    compiled = design.origin is not None  # and not a design of the timing model
    has_metadata = any((folder / name).is_file() for folder in working for name in _NPU_METADATA)
    if compiled and is_npu(design.geometry) and not has_metadata:
        return [Notice.warning("npu-metadata-missing", f"Expect no data. {_NPU_NEEDS}")]
    return []


def why_no_data(
    host: Host, outcome: Outcome, design: Design, missing: Collection[Kind], *, partly: bool
) -> str:
    """The likeliest cause and its remedy, in whole sentences. `partly`: other data did come."""
    if outcome.ending is Ending.FAILED:
        return "XRT writes its files when the host exits cleanly, so mend the host's failure first."
    if is_npu(design.geometry) and not partly:
        return _NPU_NEEDS
    version = xrt_version()
    if outcome.ending is not Ending.FINISHED:
        remedy = "XRT writes its files when the host exits by itself. Have the host leave on SIGINT"
        saves_early = version and version <= _LAST_TO_SAVE_TRACE_EARLY
        if not saves_early or is_npu(design.geometry):
            return f"{remedy}."
        if Kind.PROFILE in missing:
            return f"{remedy}, or record a trace, which this XRT also saves while the host runs."
        return f"{remedy}, or let it run for longer than file_dump_interval_s seconds."
    if Kind.TRACE in missing and design.event_trace != "runtime":
        return "Compile the design with --event-trace=runtime."
    if partly:
        return (
            "Look for XRT's warnings in the host's output, and check that --design is the design "
            "that the host runs."
        )
    if version is None:
        return (
            "No XRT library was found on this machine. Run this on the board, after sourcing "
            f"XRT's setup.sh, and check that {host.executable.name} runs the graph through XRT."
        )
    as_root = ""
    if ignores_environment(host):
        as_root = (
            "As root, XRT reads xrt.ini only beside the program that loads it. If "
            f"{host.executable.name} starts that program, give the program itself as the host. "
        )
    return (
        f"{as_root}Check that {host.executable.name} loads an xclbin with this design through XRT, "
        "that it does not change its working folder, and that XRT's libxdp_aie plug-ins are "
        "installed. `verbosity = 7` under [Runtime] in xrt.ini makes XRT say more."
    )
