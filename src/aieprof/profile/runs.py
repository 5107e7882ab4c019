"""The earlier name of `event_runs`."""

from aieprof.profile.event_runs import Cycles, EventRuns

__all__ = ["Cycles", "EventRuns"]
