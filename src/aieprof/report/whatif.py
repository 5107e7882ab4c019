"""Predictions as text and JSON."""

import json
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from aieprof.analysis.conclusions import Limit
from aieprof.analysis.whatif.bottleneck import Bottleneck
from aieprof.analysis.whatif.inputs import Key, Origin, Setting
from aieprof.analysis.whatif.prediction import ChangedInput, Prediction
from aieprof.analysis.whatif.reproduction import Reproduction
from aieprof.analysis.whatif.study import StudyKind, WhatIf
from aieprof.notices import counted, listed
from aieprof.profile.profile import Source
from aieprof.report.terminal import notice_lines, printable
from aieprof.report.text.page import Page, number, with_gaps

SCHEMA = 1

_SOURCES = {
    Source.HARDWARE: "a run on hardware",
    Source.SIMULATOR: "a run of the simulator",
    Source.MODEL: "a run of the timing model itself",
    None: "a run",
}
_KERNEL_COLUMNS = (Key.CYCLES, Key.MEMORY_STALL, Key.BETWEEN_CALLS)


def render_text(result: WhatIf, page: Page, command: Sequence[str], saved: Path | None) -> str:
    """`command` is the words that would read the same run again, and `saved` the model's file."""
    page.say(f"Predictions of the TIMING MODEL, from {_SOURCES[result.source]}", "")
    page.lines += notice_lines(result.notices, page.width, "  ")
    reproduction = result.reproduction
    page.heading("Check", f"({'' if reproduction.reproduced else 'not '}reproduced)")
    page.say(check_sentence(reproduction))
    for doubt in reproduction.doubts:
        page.say(doubt, "  - ")
    if result.bottleneck:
        page.say(_present_limit(reproduction, result.bottleneck))
        _SECTIONS[result.question](result, page)
    _inputs(result, page)
    page.heading("Next")
    run = ["aieprof", "run", str(saved), "-o", "model-run"]
    words = run if saved else [*command, *_next_words(result)]
    page.lines.append(printable(f"  {shlex.join(words)}"))
    return page.text()


def check_sentence(reproduction: Reproduction) -> str:
    measured, model = reproduction.compared
    run = "deadlocked" if measured is None else f"has a period of {number(measured)} cycles"
    if reproduction.iterations == 1:
        run = f"has a latency of {number(measured)} cycles"
    elif reproduction.iterations:
        run = f"takes {number(measured)} cycles for its {reproduction.iterations:,} iterations"
    if model is None:
        sentence = f"The run {run}, and the unchanged model deadlocks."
    elif reproduction.error is None:
        sentence = f"The run {run}, but the unchanged model runs to its end."
    else:
        sentence = (
            f"The run {run}, and the unchanged model {number(model)} "
            f"({_signed(reproduction.error)})."
        )
    if reproduction.reproduced:
        return sentence
    beyond = "" if reproduction.error is None else f"That is beyond {reproduction.tolerance:.0%}. "
    return f"{sentence} {beyond}No prediction is made."


def render_json(result: WhatIf) -> str:
    reproduction = result.reproduction
    document = {
        "schema": SCHEMA,
        "source": Source.MODEL,
        "measured_on": result.source,
        "clock_mhz": result.clock_mhz,
        "question": result.question,
        "notices": [asdict(notice) for notice in result.notices],
        "reproduction": {
            "reproduced": reproduction.reproduced,
            "measured_period_cycles": reproduction.measured_period,
            "model_period_cycles": reproduction.model_period,
            "measured_latency_cycles": reproduction.measured_latency,
            "model_latency_cycles": reproduction.model_latency,
            "latency_iterations": reproduction.iterations,
            "error": reproduction.error,
            "tolerance": reproduction.tolerance,
            "doubts": reproduction.doubts,
        },
        "inputs": [asdict(setting) for setting in result.inputs],
        "assumptions": result.assumptions,
        "bottleneck": result.bottleneck and asdict(result.bottleneck),
        "predictions": [
            {
                "set": each.asked,
                "changes": [asdict(change) for change in each.changes],
                "period_cycles": each.period,
                "latency_cycles": each.latency,
                "gain": each.gain,
                "deadlock": _deadlocks(each),
                "bottleneck": each.bottleneck and asdict(each.bottleneck),
                "notices": [asdict(notice) for notice in each.notices],
            }
            for each in result.predictions
        ],
        "without_gain": result.without_gain,
    }
    return json.dumps(document, indent=2) + "\n"


def _one_change(result: WhatIf, page: Page) -> None:
    (prediction,) = result.predictions
    page.heading("Prediction", "(by the model)")
    rows = _change_rows(prediction.changes)
    shown = page.first_of(rows)
    page.table(("change", "from", "to"), list(shown), names=(0,))
    page.count_rest(rows, shown)
    figures = {
        "Latency": (result.reproduction.model_latency, prediction.latency),
        "Period": (result.reproduction.model_period, prediction.period),
    }
    for title, (before, after) in figures.items():
        if before is not None and after is not None:
            page.say(f"{title}: {_from_to(before, after, result.clock_mhz)}.")
    if prediction.bottleneck:
        page.say(_limit_sentence("The limit then", prediction.bottleneck))
    else:
        page.say("The deadlock ends. No period is given, as the run had none to check.")
    page.lines += notice_lines(prediction.notices, page.width, "  ")


def _change_rows(changes: Sequence[ChangedInput]) -> list[list[str]]:
    """One for all that change alike, as the cores of a class do."""
    alike: dict[tuple[Key, str, str], list[str]] = defaultdict(list)
    for each in changes:
        cells = each.key, number(each.before) or "-", number(each.after)
        alike[cells].append(f"{each.name}.{each.key}")
    return [[listed(names, 2), before, after] for (_, before, after), names in alike.items()]


def _from_to(before: float, after: float, clock_mhz: float | None) -> str:
    time = f" ({number(after * 1000 / clock_mhz)} ns)" if clock_mhz else ""
    ratio = after / before
    size = _signed(ratio - 1) if ratio < 2 else f"{ratio:,.1f} times as long"
    change = "as now" if number(before) == number(after) else f"from {number(before)} ({size})"
    return f"{number(after)} cycles{time}, {change}"


def _sweep(result: WhatIf, page: Page) -> None:
    page.heading("Sweep", _units(result))
    _table(result.predictions, page)


def _ranking(result: WhatIf, page: Page) -> None:
    page.heading("Changes by gain", _units(result))
    if result.predictions:
        _table(result.predictions, page)
    elif result.bottleneck and result.bottleneck.kind is Limit.TRANSFER:
        page.say("None gains. Move fewer bytes, or spread them over more streams.")
    elif result.bottleneck and result.bottleneck.kind is Limit.OUTSIDE:
        page.say("None gains, since the limit lies outside the array.")
    else:
        page.say("None gains on its own. Try several together, by repeating --set.")
    if idle := result.without_gain:
        most = len(idle) if page.everything else 4
        page.say(f"No gain from {counted(len(idle), 'change')}: {listed(idle, most)}.")


def _safe_depths(result: WhatIf, page: Page) -> None:
    page.heading("Smallest safe depths", "(by the model)")
    for index, prediction in enumerate(result.predictions):
        changes = [
            f"{c.name}.{c.key} from {number(c.before)} to {number(c.after)}"
            for c in prediction.changes
        ]
        page.say(f"{'Or raise' if index else 'Raise'} {listed(changes, len(changes))}.", "  - ")
        page.lines += notice_lines(page.first_of(prediction.notices, 3), page.width, "    ")
    if not result.predictions:
        page.say("No depth or count ends it. The graph's structure must change.")


_SECTIONS = {
    StudyKind.CHANGE: _one_change,
    StudyKind.SWEEP: _sweep,
    StudyKind.RANKING: _ranking,
    StudyKind.SAFE_DEPTH: _safe_depths,
}


def _table(predictions: Sequence[Prediction], page: Page) -> None:
    shown, rows = page.first_of(predictions), []
    for each in shown:
        then = _limit_cell(each.bottleneck)
        gain = "" if each.gain is None else f"{round(each.gain, 3) + 0:.1%}"
        *others, last = page.first_of(each.asked, 8)
        more = len(each.asked) - len(others) - 1
        rows += [[f"{text} and", "", "", "", ""] for text in others]
        if more:
            last += f" and {more:,} more"
        if each.notices:
            last += " *"
        rows.append([last, number(each.latency), number(each.period), gain, then])
    page.table(("--set", "latency", "period", "gain", "the limit then"), rows, names=(0, 4))
    page.count_rest(predictions, shown)
    if any(each.notices for each in shown):
        page.say("Its buffers no longer fit in memory, so it may not compile.", "  * ")


def _limit_cell(limit: Bottleneck | None) -> str:
    if limit is None:
        return "no deadlock"
    return f"{limit.kind}: {listed(limit.subjects, 2)}" if limit.subjects else limit.kind


def _inputs(result: WhatIf, page: Page) -> None:
    page.heading("Inputs", "(a kernel's are cycles per call, and hold no waiting)")
    kernels: dict[str, dict[Key, Setting]] = defaultdict(dict)
    others = []
    for setting in result.inputs:
        if setting.key in _KERNEL_COLUMNS:
            kernels[setting.name][setting.key] = setting
        else:
            others.append([f"{setting.name}.{setting.key}", number(setting.value), setting.origin])
    rows = _kernel_rows(kernels)
    tables = (("kernel", *_KERNEL_COLUMNS, "from"), rows), (("input", "value", "from"), others)
    for header, body in tables:
        if shown := page.first_of(body, 8):
            page.table(header, with_gaps(list(shown)), names=(0, len(header) - 1))
            page.count_rest(body, shown)
    for assumption in result.assumptions:
        page.say(assumption, "  Assumed: ")


def _kernel_rows(kernels: Mapping[str, Mapping[Key, Setting]]) -> list[list[str]]:
    """One for each measured kernel, and then one for each group that borrows the same times."""
    measured = []
    borrowing: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, own in kernels.items():
        origins = [setting.origin for setting in own.values()]
        times = (number(own[key].value) if key in own else "" for key in _KERNEL_COLUMNS)
        if {*origins} == {Origin.SAME_FUNCTION}:
            borrowing[*times, "same function"].append(name)
        else:
            measured.append([name, *times, listed(origins)])
    return [*measured, *([_borrowers(names), *cells] for cells, names in borrowing.items())]


def _borrowers(names: Sequence[str]) -> str:
    return f"{names[0]} +{len(names) - 1}" if len(names) > 1 else names[0]


def _next_words(result: WhatIf) -> list[str]:
    chosen = result.question in (StudyKind.RANKING, StudyKind.SAFE_DEPTH)
    best = min(
        result.predictions, key=lambda each: (_deadlocks(each), -(each.gain or 0)), default=None
    )
    asked = best.asked if best else ()
    words = [word for text in asked for word in ("--set", text)]
    return words if words and chosen else [*words, "--emit", "design.toml"]


def _units(result: WhatIf) -> str:
    if result.reproduction.is_single_pass:
        return "(by the model, in cycles; the gain is of the latency, the limit of the period)"
    return "(by the model; the period is in cycles)"


def _present_limit(reproduction: Reproduction, bottleneck: Bottleneck) -> str:
    if reproduction.measured_latency is None or reproduction.model_period is None:
        return _limit_sentence("The limit now", bottleneck)
    period = f"The model's period is {number(reproduction.model_period)} cycles."
    return f"{period} {_limit_sentence('Its limit', bottleneck)}"


def _limit_sentence(opening: str, bottleneck: Bottleneck) -> str:
    return f"{opening} is {bottleneck.kind}. {bottleneck.message}"


def _deadlocks(prediction: Prediction) -> bool:
    return prediction.bottleneck is not None and prediction.bottleneck.kind is Limit.DEADLOCK


def _signed(share: float) -> str:
    return f"{round(share, 3) + 0:+.1%}"
