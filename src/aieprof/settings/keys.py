"""The keys of xrt.ini that concern the AI Engine array, with their old spellings.

Source: Xilinx/XRT 963c58ee22, config_reader.h, and its release tags from 2021.1.
"""

from typing import NamedTuple

from aieprof.arch.generations import Module
from aieprof.arch.metric_sets import LATENCY, Kind
from aieprof.settings.entries import AnyEntry, LatencyEntry, Scope

DEBUG = "Debug"
SECTIONS = {Kind.PROFILE: "AIE_profile_settings", Kind.TRACE: "AIE_trace_settings"}
UNRELATED_SECTIONS = ("AIE_debug_settings", "AIE_halt_settings", "AIE_dtrace_settings")
"""Other features of XRT, with like names and some like keys."""


class Key(NamedTuple):
    section: str
    name: str


def profile_key(name: str) -> Key:
    return Key(SECTIONS[Kind.PROFILE], name)


def trace_key(name: str) -> Key:
    return Key(SECTIONS[Kind.TRACE], name)


SWITCHES = {kind: Key(DEBUG, f"aie_{kind}") for kind in Kind}
JSON_FILE = Key(DEBUG, "profile_settings")
RUNTIME_CONFIG = Key(DEBUG, "profiling_runtime_config")
LATENCY_KEY = profile_key(LATENCY)
MICROCONTROLLER_KEY = profile_key("tile_based_microcontroller_metrics")
INTERVAL = profile_key("interval_us")

NATIVE_TRACE = Key(DEBUG, "native_xrt_trace")
OPENCL_TRACE = Key(DEBUG, "opencl_trace")
HAL_TRACE = Key(DEBUG, "xrt_trace")
HOST_TRACE = Key(DEBUG, "host_trace")
DEVICE_TRACE = Key(DEBUG, "device_trace")
STATUS = Key(DEBUG, "aie_status")
STATUS_INTERVAL = Key(DEBUG, "aie_status_interval_us")
RECORDER_FLAGS = (NATIVE_TRACE, OPENCL_TRACE, HAL_TRACE, HOST_TRACE, STATUS)
RECORDER_KEYS = (*RECORDER_FLAGS, DEVICE_TRACE, STATUS_INTERVAL)

SCOPE_WORDS = {
    Scope(Kind.PROFILE, Module.CORE): "aie",
    Scope(Kind.PROFILE, Module.MEMORY): "aie_memory",
    Scope(Kind.PROFILE, Module.MEMORY_TILE): "memory_tile",
    Scope(Kind.PROFILE, Module.INTERFACE): "interface_tile",
    Scope(Kind.TRACE, Module.CORE): "aie_tile",
    Scope(Kind.TRACE, Module.MEMORY_TILE): "memory_tile",
    Scope(Kind.TRACE, Module.INTERFACE): "interface_tile",
}


def metric_key(scope: Scope, *, by_graph: bool) -> Key:
    basis = "graph" if by_graph else "tile"
    return Key(SECTIONS[scope.kind], f"{basis}_based_{SCOPE_WORDS[scope]}_metrics")


METRIC_KEYS = {
    metric_key(scope, by_graph=by_graph): (scope, by_graph)
    for scope in SCOPE_WORDS
    for by_graph in (True, False)
}
SELECTOR_KEYS = (*METRIC_KEYS, LATENCY_KEY)

RETIRED_KEYS: dict[str, Key | None] = {
    "aie_profile_interval_us": INTERVAL,
    "aie_profile_core_metrics": profile_key("tile_based_aie_metrics"),
    "aie_profile_memory_metrics": profile_key("tile_based_aie_memory_metrics"),
    "aie_profile_interface_metrics": profile_key("tile_based_interface_tile_metrics"),
    "aie_trace_metrics": trace_key("tile_based_aie_tile_metrics"),
    "aie_trace_start_time": trace_key("start_time"),
    "aie_trace_periodic_offload": trace_key("periodic_offload"),
    "aie_trace_buffer_size": trace_key("buffer_size"),
    "aie_trace_counter_scheme": trace_key("counter_scheme"),
    "aie_trace_file_dump_interval_s": trace_key("file_dump_interval_s"),
    "aie_trace_buffer_offload_interval_ms": trace_key("buffer_offload_interval_us"),
    "aie_trace_buffer_offload_interval_us": trace_key("buffer_offload_interval_us"),
    "aie_trace_user_control": trace_key("start_type"),
    "aie_trace_flush": None,
}
"""Keys that lived in [Debug] until 2023.1, and what replaced each."""


def key_of(entry: AnyEntry) -> Key:
    if isinstance(entry, LatencyEntry):
        return LATENCY_KEY
    return metric_key(entry.scope, by_graph=entry.by_graph)


def kind_of(key: Key) -> Kind | None:
    """The feature whose section holds the key."""
    return next((kind for kind in Kind if SECTIONS[kind] == key.section), None)
