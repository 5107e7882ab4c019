"""`Graph`: a design on the timing model, as a host program sees a graph on a board."""

import atexit
import logging
import os
import sys
import time
from pathlib import Path
from typing import Self

from aieprof.device.ini_search import find_ini
from aieprof.device.ports import DevicePort
from aieprof.device.protocol import Device
from aieprof.device.run_folder import write_pass
from aieprof.errors import AieprofError
from aieprof.formats.manifest import write_manifest
from aieprof.formats.xrt_ini import read_ini
from aieprof.model.activity import RunOutcome
from aieprof.model.caveats import caveats, without_undeclared
from aieprof.model.engine.array import Engine
from aieprof.model.hardware.array import ModelArray
from aieprof.model.recorder import HUNG, Recorder, last_cycle
from aieprof.model.run import find_design
from aieprof.model.run_folder import manifest_of
from aieprof.model.spec.loading import load_spec
from aieprof.settings.entries import Reading
from aieprof.settings.planning import plan_from_ini

_log = logging.getLogger("aieprof")


class Graph:
    """Loads a `design.toml`, or a packaged design by name. Its ports are its attributes.

    As under XRT, an `xrt.ini` turns profiling and trace on from here until the graph or the
    program ends, and the files go to the working directory.
    """

    def __init__(self, design: str | os.PathLike[str]) -> None:
        self._spec = load_spec(find_design(design))
        self._engine = Engine(self._spec)
        self._array = ModelArray(self._engine)
        self._ports = {
            port.name.removeprefix(f"{self._spec.graph}."): DevicePort(self._array, port)
            for port in self._engine.design.ports
        }
        self._outcome: RunOutcome | None = None
        self._ended = False
        self._folder = Path.cwd()
        self._recorder = self._start_recording()
        if self._recorder:
            atexit.register(self._write_recording)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        if error is None:
            self.end()
        self._write_recording()

    def __getitem__(self, name: str) -> DevicePort:
        """A port by any name, such as `graph["in"]` or `graph["din[0]"]`."""
        if name not in self._ports:
            known = ", ".join(self._ports) or "none"
            raise AieprofError(f"The graph has no port {name!r}. Its ports are: {known}.")
        return self._ports[name]

    def __getattr__(self, name: str) -> DevicePort:
        """A port. One that is named after a Python keyword takes an underscore: `graph.in_`."""
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name if name in self._ports else name.removesuffix("_")]
        except AieprofError as error:
            raise AttributeError(str(error)) from None

    @property
    def device(self) -> Device:
        return self._array

    def run(self, iterations: int | None = None) -> None:
        """Start the graph and return at once. The default is the design's own `iterations`."""
        iterations = self._spec.iterations if iterations is None else iterations
        self._outcome = self._engine.run(iterations, at=self._array.now)
        self._array.extend_horizon(last_cycle(self._outcome))

    def wait(self) -> None:
        """Let time pass until the run is over. Where a board would hang, this raises."""
        if self._outcome is None:
            return
        self._pass_time(last_cycle(self._outcome))
        if self._outcome.deadlock:
            raise AieprofError(f"The graph is deadlocked: {self._outcome.deadlock}.")

    def end(self) -> None:
        """Wait, let each core's `main` return, and write what `xrt.ini` asked for."""
        if self._ended:
            return
        self._ended = True
        try:
            self.wait()
            if self._outcome:
                self._outcome = self._engine.end(self._array.now)
                self._array.extend_horizon(self._outcome.end)
                self.wait()
        finally:
            self._write_recording()

    def _pass_time(self, cycle: int) -> None:
        if self._recorder:
            self._recorder.run_until(cycle)
        self._array.wait_until(cycle)

    def _start_recording(self) -> Recorder | None:
        path = find_ini(Path(sys.executable).resolve().parent)
        if path is None:
            return None
        design, ini = self._engine.design, read_ini(path)
        if ini.discarded:
            _log.warning("XRT discards %s. `aieprof check` tells why.", path)
        plan, _ = plan_from_ini(ini, design, Reading.XRT)
        plan = without_undeclared(plan, self._engine.layout)
        return Recorder(self._array, design, plan) if plan.modules else None

    def _write_recording(self) -> None:
        if self._recorder is None:
            return
        atexit.unregister(self._write_recording)
        recording, self._recorder = self._recorder.finish(), None
        name = f"aie_profile_edge_0_{time.strftime('%Y_%m_%d_%H%M%S')}.csv"
        # XRT overwrites its files without asking, and so does this.
        write_pass(self._folder, recording, force=True, counters_name=name)
        hung = self._outcome and self._outcome.deadlock and self._array.now > self._outcome.end
        notices = [*caveats(self._engine, [recording.plan]), *recording.notices]
        manifest = manifest_of(recording.design, [HUNG, *notices] if hung else notices)
        write_manifest(self._folder, manifest, force=True)
