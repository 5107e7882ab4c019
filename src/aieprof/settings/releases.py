"""Which keys and metric sets each release of XRT has.

Source: config_reader.h and the plug-ins' lists of sets at Xilinx/XRT's tags 202110.2.11.634 to
202610.2.23.244, and the branch 2026.1 of Xilinx/XDP.
"""

import re
from dataclasses import dataclass

from aieprof.arch.generations import Module
from aieprof.arch.metric_sets import BYTE_COUNT, LATENCY, Kind, find_metric_set, successor_of
from aieprof.errors import AieprofError
from aieprof.settings import keys
from aieprof.settings.entries import Scope
from aieprof.settings.keys import Key, profile_key, trace_key

RELEASES = (
    *("2021.1", "2021.2", "2022.1", "2022.2", "2023.1", "2023.2"),
    *("2024.1", "2024.2", "2025.1", "2025.2", "2026.1"),
)
"""Their names sort in order of age. The first is version 2.11, and each adds one."""
_FIRST_MINOR = 11
WITH_SECTIONS = "2022.2"
"""The first to have the two settings sections."""
WITHOUT_OLD_KEYS = "2023.1"
WITH_GMIO_COUNTERS = "2023.2"
WITH_PAIRED_SETS = "2024.1"
WITHOUT_STREAM_FILTER = ("2023.2", "2024.1")
"""In these, the number after an interface set does not pick a PLIO by its stream id."""

_KEYS_ADDED = {
    "2022.1": (keys.STATUS, keys.STATUS_INTERVAL, keys.DEVICE_TRACE, keys.HOST_TRACE),
    "2023.1": (
        *(key for key, (scope, _) in keys.METRIC_KEYS.items() if scope[1] is Module.MEMORY_TILE),
        trace_key("end_type"),
    ),
    "2023.2": (
        profile_key("graph_based_interface_tile_metrics"),
        trace_key("graph_based_interface_tile_metrics"),
        trace_key("tile_based_interface_tile_metrics"),
        trace_key("enable_system_timeline"),
        trace_key("poll_timers_interval_us"),
    ),
    "2024.2": (
        keys.LATENCY_KEY,
        profile_key("start_type"),
        profile_key("start_iteration"),
        trace_key("start_layer"),
        trace_key("trace_start_broadcast"),
    ),
    "2025.1": (keys.MICROCONTROLLER_KEY,),
    "2025.2": (profile_key("config_one_partition"), trace_key("config_one_partition")),
    "2026.1": (trace_key("max_timer_samples"), keys.JSON_FILE, keys.RUNTIME_CONFIG),
}
_KEY_SINCE = {key: name for name, added in _KEYS_ADDED.items() for key in added}
_OLD_KEYS_ADDED = {
    "2021.1": "aie_profile_interval_us aie_profile_core_metrics aie_profile_memory_metrics "
    "aie_trace_metrics aie_trace_buffer_size",
    "2022.1": "aie_profile_interface_metrics aie_trace_start_time aie_trace_periodic_offload "
    "aie_trace_counter_scheme aie_trace_file_dump_interval_s",
}
"""The retired keys that took the same values as their successors."""

_PROFILE_SETS_ADDED = {
    Module.CORE: {
        "2021.1": "heat_map stalls execution",
        "2021.2": "floating_point stream_put_get",
        "2022.1": "aie_trace events read_bandwidths write_bandwidths",
        "2023.1": "read_throughputs write_throughputs",
    },
    Module.MEMORY: {
        "2021.1": "conflicts dma_locks",
        "2021.2": "dma_stalls_s2mm dma_stalls_mm2s",
        "2022.1": "read_bandwidths write_bandwidths",
        "2023.1": "read_throughputs write_throughputs",
    },
    Module.MEMORY_TILE: {
        "2023.1": "input_channels input_channels_details output_channels "
        "output_channels_details memory_stats mem_trace",
    },
    Module.INTERFACE: {
        "2022.1": "input_bandwidths output_bandwidths input_stalls_idle output_stalls_idle",
        "2022.2": "packets",
        "2023.1": "input_throughputs output_throughputs",
        "2024.2": f"{BYTE_COUNT} {LATENCY}",
        "2025.1": "uc_dma_activity uc_axis_throughputs uc_core",
    },
}
_TRACE_SETS_ADDED = {
    Module.CORE: {
        "2021.1": "functions functions_partial_stalls functions_all_stalls",
        "2024.2": "execution",
    },
    Module.MEMORY_TILE: {
        "2023.1": "input_channels input_channels_stalls output_channels output_channels_stalls",
    },
    Module.INTERFACE: {
        "2023.2": "input_ports output_ports input_ports_stalls output_ports_stalls "
        "input_ports_details output_ports_details",
        "2025.1": "uc_dma uc_dma_dm2mm uc_dma_mm2dm uc_axis uc_program_flow",
    },
}
_SET_SINCE = {
    (Scope(kind, module), name): since
    for kind, table in ((Kind.PROFILE, _PROFILE_SETS_ADDED), (Kind.TRACE, _TRACE_SETS_ADDED))
    for module, added in table.items()
    for since, names in added.items()
    for name in names.split()
}
_OTHER_SETS_SINCE = "2024.1"
"""It added every name that the tables do not list."""
_FORMER_NAMES_DROPPED = {
    "2022.2": "input_stalls_idle output_stalls_idle",
    "2023.1": "read_bandwidths write_bandwidths input_bandwidths output_bandwidths",
    "2024.1": "read_throughputs write_throughputs",
    "2025.1": "functions_partial_stalls functions_all_stalls",
}
_FORMER_NAME_UNTIL = {
    name: until for until, names in _FORMER_NAMES_DROPPED.items() for name in names.split()
}


@dataclass(frozen=True, slots=True)
class Release:
    name: str = RELEASES[-1]
    origin: str | None = None
    """The file in which it was found."""
    certain: bool = True
    """False where it is the release of the Vitis that compiled the design."""

    def __str__(self) -> str:
        return f"XRT {self.name}"

    def has_key(self, key: Key) -> bool:
        return self.name >= first_with_key(key)

    def spelling_of_key(self, key: Key) -> Key | None:
        """The key itself, or the retired key that stands for it here, or None."""
        if self.has_key(key):
            return key
        older = (name for name in self.old_keys if keys.RETIRED_KEYS[name] == key)
        return next((Key(keys.DEBUG, name) for name in older), None)

    @property
    def old_keys(self) -> list[str]:
        """The retired keys that it still reads."""
        return [
            name
            for since, names in _OLD_KEYS_ADDED.items()
            if since <= self.name < WITHOUT_OLD_KEYS
            for name in names.split()
        ]

    def has_set(self, scope: Scope, name: str) -> bool:
        """Whether it takes a set by this very name."""
        if find_metric_set(*scope, name):
            return self.name >= first_with_set(scope, name)
        since = _SET_SINCE.get((scope, name))
        return since is not None and since <= self.name < _FORMER_NAME_UNTIL[name]

    def spelling_of_set(self, scope: Scope, name: str) -> str | None:
        """The name by which it knows this set, or None if it lacks the set."""
        found = find_metric_set(*scope, name) or successor_of(*scope, name)
        names = (name, found.name, *found.former_names) if found else ()
        return next((each for each in names if self.has_set(scope, each)), None)


NEWEST = Release()


def first_with_key(key: Key) -> str:
    return _KEY_SINCE.get(key, WITH_SECTIONS if keys.kind_of(key) else RELEASES[0])


def first_with_set(scope: Scope, name: str) -> str:
    return _SET_SINCE.get((scope, name), _OTHER_SETS_SINCE)


def release_name(text: str) -> str:
    """From `2023.2`, or from XRT's own number: `2.16`, `2.16.204` or `202320.2.16.204`.

    A release newer than any that is known is taken for the newest.
    """
    text = text.strip().lower().removeprefix("xrt").strip(" _v")
    if match := re.fullmatch(r"(?:20\d{4}\.)?2\.(\d{1,3})(?:\.\w+)?", text):
        index = int(match[1]) - _FIRST_MINOR
        name = RELEASES[min(index, len(RELEASES) - 1)] if index >= 0 else ""
    elif match := re.fullmatch(r"(20\d\d\.[12])(?:\.\d)?", text):
        name = min(match[1], RELEASES[-1])
    else:
        raise AieprofError(
            f"{text!r} is no release of XRT. Give one such as 2023.2, or the version that "
            "`xrt-smi examine` or `xbutil examine` prints, such as 2.16.204."
        )
    if name < RELEASES[0]:
        raise AieprofError(f"XRT {text} is older than {RELEASES[0]}, the first that aieprof knows.")
    return name
