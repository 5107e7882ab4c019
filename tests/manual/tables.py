"""The manual's tables that come from the code. To renew them: python -m tests.manual.tables"""

import re
from pathlib import Path

from aieprof.analysis.metrics.counted import COUNTED
from aieprof.analysis.metrics.definitions import DERIVED, plain_metrics
from aieprof.arch.metric_sets import metric_sets
from aieprof.report.settings.metric_sets import keys_of, only_on, remarks_on, title_of
from aieprof.settings import keys
from aieprof.settings.options import OPTIONS
from aieprof.settings.questions import PURPOSES
from tests.manual.codes import notice_codes

DOCS = Path(__file__).parents[2] / "docs"


def totals_table():
    yield "| Metric | Event | Meaning |\n|---|---|---|"
    for counted in COUNTED:
        name, event, meaning = next(plain_metrics(counted)).name, counted.event, counted.meaning
        if event == "CONFLICT_DM_BANK_0":
            yield f"| `{name}` | `{event}` | {meaning}; likewise for banks 1 to 15 |"
        elif not event.startswith("CONFLICT_DM_BANK_"):
            where = f" ({counted.modules[0].label})" if len(counted.modules) == 1 else ""
            yield f"| `{name}` | `{event}`{where} | {meaning} |"


def derived_table():
    yield "| Metric | Unit | From | Formula |\n|---|---|---|---|"
    for each in DERIVED:
        yield f"| `{each.name}` | {each.unit} | `{each.events[0]}` | {each.formula} |"


def sets_tables():
    for scope in keys.SCOPE_WORDS:
        yield f"## {title_of(scope)}\n\nThe key is `{keys_of(scope)[0]}`.\n"
        yield "| Set | Measures |\n|---|---|"
        for each in metric_sets(*scope, None):
            about = " ".join([f"{each.summary}{only_on(each, None)}.", *remarks_on(each)])
            yield f"| `{each.name}` | {about} |"
        yield ""


def questions_table():
    yield "| Question | Measures |\n|---|---|"
    yield from (f"| `{question}` | {purpose} |" for question, purpose in PURPOSES.items())


def options_tables():
    for section in keys.SECTIONS.values():
        yield f"| In `[{section}]` | Takes | Default |\n|---|---|---|"
        for key, option in OPTIONS.items():
            if key.section == section:
                yield f"| `{key.name}` | {option.expected} | {option.default} |"
        yield ""


def retired_table():
    yield "| Old key | Now |\n|---|---|"
    for old, key in keys.RETIRED_KEYS.items():
        yield f"| `{old}` | {f'`{key.name}`' if key else 'None'} |"


# A code stands under the first topic whose source files name it.
NOTICE_TOPICS = {
    "Any input": ("formats/reading", "formats/walking", "formats/unread", "profile/"),
    "Run folders and recording": (
        "formats/run",
        "formats/new_run",
        "record/",
        "device/",
        "xsdb/",
        "cli/",
    ),
    "Trace buffers": ("formats/trace",),
    "Ryzen AI designs": ("formats/mlir", "formats/npu"),
    "XRT's traces": ("formats/xrt_trace",),
    "Counters": ("formats/counters", "analysis/metrics"),
    "Vitis builds": ("formats/vitis",),
    "Simulations": ("formats/simulator", "analysis/simulation", "analysis/transfers"),
    "Kernels": ("formats/kernels", "analysis/kernels"),
    "Host and PL traces": ("formats/host", "formats/xrt_run", "analysis/wall"),
    "Settings, in `check` and `plan`": ("settings/", "formats/xrt_"),
    "The model and its predictions": ("model/", "analysis/whatif", "analysis/estimate"),
    "Analysis, `diff` and `export`": ("",),
}


def notices_table():
    yield "| About | Codes |\n|---|---|"
    left = dict(sorted(notice_codes().items()))
    for topic, places in NOTICE_TOPICS.items():
        codes = [c for c, files in left.items() if any(f.startswith(places) for f in files)]
        left = {code: files for code, files in left.items() if code not in codes}
        yield f"| {topic} | {', '.join(f'`{code}`' for code in codes)} |"


TABLES = {
    "notices": notices_table,
    "totals": totals_table,
    "derived": derived_table,
    "sets": sets_tables,
    "questions": questions_table,
    "options": options_tables,
    "retired": retired_table,
}


def renewed(text):
    def table(match):
        return "\n".join([f"<!-- {match[1]} -->", *TABLES[match[1]](), f"<!-- /{match[1]} -->"])

    return re.sub(r"<!-- (\w+) -->.*?<!-- /\1 -->", table, text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(renewed(page.read_text()))
