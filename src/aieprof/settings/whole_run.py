"""The settings for questions about a whole run: where its time went, and why it hung."""

from aieprof.arch.generations import Module
from aieprof.arch.metric_sets import Kind
from aieprof.design.structure import Design
from aieprof.notices import Notice
from aieprof.settings import keys
from aieprof.settings.entries import Entry, Everywhere, Reading, Scope
from aieprof.settings.passes import Passes, XrtPass
from aieprof.settings.releases import Release, first_with_key
from aieprof.settings.resources import is_npu
from aieprof.settings.source import Settings

_STATUS_INTERVAL_US = 10_000
"""Each poll rewrites the file, so a kill is less likely to cut it short than at XRT's 1,000."""


def plan_wall_time(design: Design | None, release: Release) -> Passes:
    """One pass. It has no array trace, whose set-up and offload would add to the wall time."""
    options = {keys.NATIVE_TRACE: "true"}
    entries = []
    if design is None or not is_npu(design.geometry):
        options[keys.OPENCL_TRACE] = "true"
        if release.has_key(keys.DEVICE_TRACE):
            options[keys.DEVICE_TRACE] = "fine"
        if design:
            entries.append(Entry(Scope(Kind.PROFILE, Module.CORE), Everywhere(), "heat_map"))
    message = "XRT writes the host's trace only if the host exits by itself."
    if keys.DEVICE_TRACE in options:
        message += " PL kernels appear only if they were linked with monitors (v++ --profile)."
    settings = Settings(Reading.INTENDED, options=options, release=release)
    return Passes([XrtPass.of(entries, settings)], [Notice.info("wall-time-needs", message)])


def plan_hang(design: Design | None, release: Release) -> Passes:
    """One pass that keeps a status dump up to date, where XRT can."""
    if design and is_npu(design.geometry):
        message = (
            "XRT's NPU build writes no status dump. Save the host's timeout message and the "
            "output of `dmesg`, and give them to `aieprof report`."
        )
    elif not release.has_key(keys.STATUS):
        message = (
            f"{release} writes no status dump; XRT {first_with_key(keys.STATUS)} does. While the "
            "run hangs, use `aiestatus examine` in XSDB."
        )
    else:
        options = {keys.STATUS: "true", keys.STATUS_INTERVAL: str(_STATUS_INTERVAL_US)}
        return Passes(
            [XrtPass.of([], Settings(Reading.INTENDED, options=options, release=release))], []
        )
    return Passes([], [Notice.warning("nothing-to-measure", message)])
