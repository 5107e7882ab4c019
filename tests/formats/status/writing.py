"""Writes status reports in the layouts of XRT's own writers."""

import json

EMPTY_LOCKS = dict.fromkeys(range(4), "released_for_write")


def tile(column, row, status, *, pc=0x1CA, locks=None, s2mm="idle", events="1, 35, 36, 44", **more):
    """A graph's tile. `memory_row=None` makes it one that only lends its DMA."""
    channel = {"id": "0", "queue_size": "0", "queue_status": "okay", "current_bd": "0"}
    members = {
        "column": str(column),
        "row": str(row),
        "memory_column": str(column),
        "memory_row": str(row),
        "core": {"status": status, "program_counter": f"{pc:#010x}"},
        "dma": {
            "mm2s": {"channel": [{**channel, "channel_status": "idle"}]},
            "s2mm": {"channel": [{**channel, "channel_status": s2mm}]},
        },
        "locks": [{"name": str(n), "value": str(v)} for n, v in (locks or EMPTY_LOCKS).items()],
        "events": [{"name": "core", "value": events}, {"name": "memory", "value": "1"}],
    }
    return {key: value for key, value in (members | more).items() if value is not None}


def bare_json(tiles):
    """As XRT 2022.1 to 2023.1 write it."""
    graph = {"id": "0", "name": "gr", "status": "running", "tile": tiles, "pl_kernel": ""}
    return json.dumps({"description": "Aie_Metadata", "graphs": [graph], "rtps": ""}, indent=4)


def device_json(tiles, **reports):
    """As later releases and `xrt-smi examine -f json` write it."""
    device = {**reports, "aie_metadata": json.loads(bare_json(tiles))}
    return json.dumps({"schema_version": {"creation_date": "now"}, "devices": [device]}, indent=4)


def text(tiles):
    """As `xbutil examine -r aie` prints it."""

    def line(indent, label, value):
        return f"{' ' * indent}{label:<22}: {value}"

    lines = ["Aie", "  Aie_Metadata", "  GRAPH[ 0] Name      : gr", "            Status    : end"]
    lines.append("    SNo.  Core [C:R]          Iteration_Memory [C:R]")
    for index, each in enumerate(each for each in tiles if "memory_row" in each):
        core, memory = f"{each['column']}:{each['row']}", f"{each['column']}:{each['memory_row']}"
        lines.append(f"    [{index:2}]   {core:20}{memory:30}8324")
    for index, each in enumerate(tiles):
        lines += [f"Core [{index:2}]", line(4, "Column", each["column"])]
        lines += [line(4, "Row", each["row"]), "    Core:"]
        lines.append(line(8, "Status", each["core"]["status"]))
        lines += [line(8, "Program Counter", each["core"]["program_counter"]), "    DMA:"]
        for direction in ("mm2s", "s2mm"):
            lines += [f"        {direction.upper()}:", "            Channel:"]
            for channel in each["dma"][direction]["channel"]:
                lines.append(line(16, "Id", channel["id"]))
                lines.append(line(16, "Channel Status", channel["channel_status"]))
                lines += [line(16, "Queue Status", "okay"), line(16, "Current BD", 0), ""]
        for section in ("locks", "events"):
            lines.append(f"    {section.title()}:")
            lines += (line(8, item["name"], item["value"]) for item in each[section])
        for descriptor in each.get("bd_info", ()):
            lines += ["    BDs:", line(8, "bd_num: ", descriptor["bd_num"])]
            lines += (line(8, item["name"], item["value"]) for item in descriptor["bd_details"])
    return "\n".join(lines) + "\n"


def descriptor(acquires, releases):
    fields = {"lock_id": acquires, "lock_acq_enable": 1, "lock_rel_id": releases}
    details = [{"name": name, "value": str(value)} for name, value in fields.items()]
    return [{"bd_num": "0", "bd_details": details}]


def _each_line(prefix):
    return lambda printed: "".join(prefix + line for line in printed.splitlines(keepends=True))


def _wrapped(printed, width=60):
    lines = printed.splitlines()
    return "".join(
        line[start : start + width] + "\n" for line in lines for start in range(0, len(line), width)
    )


PASTINGS = {
    "as printed": lambda printed: printed,
    "fenced": lambda printed: f"It hangs, see:\n\n```text\n{printed}```\n\nAny idea?\n",
    "quoted": _each_line("> "),
    "indented": _each_line("\t  "),
    "kernel time": _each_line("[  812.004417] "),
    "terminal time": _each_line("[2025-03-04 10:11:12.345] "),
    "job time": _each_line("2025-03-04T10:11:12.3456789Z "),
    "job name": _each_line("board-1  | "),
    "coloured": _each_line("\x1b[0;33m"),
    "from a web page": lambda printed: printed.replace(">", "&gt;").replace("'", "&#39;"),
    "no-break spaces": lambda printed: printed.replace(" ", "\xa0"),
    "windows": lambda printed: "\ufeff" + printed.replace("\n", "\r\n"),
    "wrapped": _wrapped,
    "spaces lost": lambda printed: "\n".join(" ".join(x.split()) for x in printed.splitlines()),
    "far down": lambda printed: "starting the graph now\n" * 1000 + printed,
}
"""What happens to console text on its way into a file."""
