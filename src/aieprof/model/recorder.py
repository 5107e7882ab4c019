"""One pass on the modelled array: a `Session` that is sampled as the model's time passes."""

from aieprof.design.structure import Design
from aieprof.device.session import Recording, Session
from aieprof.errors import AieprofError
from aieprof.model.activity import RunOutcome
from aieprof.model.hardware.array import ModelArray
from aieprof.notices import Notice
from aieprof.settings.plan import Plan

MAX_READINGS = 5_000_000

# The wait that AMD's hang-analysis tutorial gives a graph (Vitis-Tutorials, aie_hang_analysis.md).
_SHORTEST_HANG = 10_000

HUNG = Notice.error(
    "deadlock", "The graph never finished its iterations, so the recording was ended for it."
)


def last_cycle(outcome: RunOutcome) -> int:
    """A host cannot tell that a graph has stopped, so it waits on for longer than the graph ran."""
    if outcome.deadlock is None:
        return outcome.end
    return outcome.end + max(_SHORTEST_HANG, 2 * (outcome.end - outcome.start))


class Recorder:
    def __init__(self, array: ModelArray, design: Design, plan: Plan) -> None:
        self.array = array
        self.interval_cycles = max(1, round(plan.interval_us * array.clock_mhz))
        self.counters = len(plan.probes)
        self._session = Session(array, design, plan)
        self._sample()

    def run_until(self, cycle: int) -> None:
        if self.counters:
            due = range(self._sampled + self.interval_cycles, cycle + 1, self.interval_cycles)
            self._check_readings(self._session.samples + len(due))
            for each in due:
                if each >= self.array.now:
                    self.array.wait_until(each)
                    self._sample()
        self.array.wait_until(cycle)

    def finish(self) -> Recording:
        if self._sampled < self.array.now:
            self._sample()
        return self._session.collect()  # The array ends here, so nothing needs restoring.

    def _sample(self) -> None:
        self._session.sample()
        self._sampled = self.array.now

    def _check_readings(self, samples: int) -> None:
        if samples * self.counters > MAX_READINGS:
            raise AieprofError(
                f"{samples:,} samples of {self.counters:,} counters are more than the model's "
                f"limit of {MAX_READINGS:,} readings. Raise interval_us, or run fewer iterations."
            )
