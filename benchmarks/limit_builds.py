"""For `benchmarks.limits`: the files of a build, at any size."""

import json
import re
from itertools import count
from pathlib import Path

from aieprof.formats.kernels import limits, sources
from aieprof.formats.vitis import archives, symbols
from aieprof.model.spec.loading import MAX_FILE_BYTES
from benchmarks import model
from benchmarks.limit_files import Arguments, Limit, filled
from tests.formats.vitis import work
from tests.formats.vitis.test_archives import host_object, libadf, xclbin
from tests.kernels import fir
from tests.kernels.programs import log, log_block

_SLACK = 10_000
"""Bytes, for the headers around what fills a file."""
_CORES = 400
_SYMBOL_BYTES = 32
"""In an ELF file, with a name of 15 letters."""


def _core_file(folder: Path, kind: str) -> Path:
    return fir.project(folder) / fir.FILES[kind][0]


def archive(folder: Path, size: int) -> Arguments:
    """Nearly all of a real one is the cores' programs."""
    head = libadf()
    each = (size - len(head)) // _CORES - 200
    content = host_object({f".aie.core{n}.bin": bytes(each) for n in range(_CORES)})
    path = folder / "libadf.a"
    path.write_bytes(head + f"{'hw.o/':48}{len(content):<10}`\n".encode() + content)
    return ["report", path]


def bitstream(folder: Path, size: int) -> Arguments:
    path = folder / "a.xclbin"
    config = json.dumps(work.control_config()).encode()
    path.write_bytes(xclbin({25: config, 0: bytes(size - len(config) - _SLACK)}))
    return ["report", path]


def linker_map(folder: Path, size: int) -> Arguments:
    work.whole(folder / "Work")
    head, mark, tail = work.LINKER_MAP.partition("Section summary")
    line = "    0x{0:08x}..0x{0:08x} (         1 items) : a.o::_Z8f{0:07}v (Function, Global)\n"
    lines = map(line.format, count(1024))
    return ["report", folder, filled(next(folder.rglob("*.map")), size, head, lines, mark + tail)]


def program(folder: Path, size: int) -> Arguments:
    """An ELF file that is all symbols."""
    path = _core_file(folder, "elf")
    data = [(f"table{n:010}", 4096, 4) for n in range((size - _SLACK) // _SYMBOL_BYTES)]
    path.write_bytes(fir.PROGRAM.elf(fir.INLINED, data))
    return ["annotate", folder, path]


def listing(folder: Path, size: int) -> Arguments:
    labels = (f".label data{n}\n" for n in count())
    return [
        "annotate",
        folder,
        filled(_core_file(folder, "listing"), size, fir.PROGRAM.listing(), labels),
    ]


def compiler_log(folder: Path, size: int) -> Arguments:
    blocks = ("".join(log_block(n, 9, 8, 1, id=n)) for n in count(1))
    return ["annotate", folder, filled(_core_file(folder, "log"), size, log(), blocks)]


def source(folder: Path, size: int) -> Arguments:
    lines = (f"{n % 100},\n" for n in count())
    return ["annotate", folder, filled(_core_file(folder, "source"), size, fir.SOURCE, lines)]


def design_file(folder: Path, size: int) -> Arguments:
    """The array holds 400 kernels, so only long lists of steps make a file large."""
    text = model.design(model.SHAPES["steady"], 512)
    step = "{ cycles = 100 },\n"
    steps = step * ((size - len(text)) // (len(step) * model.KERNELS))
    path = folder / "design.toml"
    path.write_text(re.sub(r"cycles = \d+, vector = \d+", f"steps = [{steps}]", text))
    return ["estimate", path]


BUILD_FILES = {
    "libadf": Limit(archives.LIBADF_LIMIT_BYTES, archive),
    "xclbin": Limit(archives.XCLBIN_LIMIT_BYTES, bitstream),
    "map": Limit(symbols.LIMIT_BYTES, linker_map),
    "elf": Limit(limits.ELF_BYTES, program),
    "listing": Limit(limits.TEXT_BYTES, listing),
    "compiler-log": Limit(limits.TEXT_BYTES, compiler_log),
    "source": Limit(sources.LIMIT_BYTES, source),
    "design-file": Limit(MAX_FILE_BYTES, design_file),
}
