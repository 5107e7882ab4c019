"""Says what the files are that no reader takes, so that none is passed over in silence."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from aieprof.errors import InputError
from aieprof.formats import console
from aieprof.formats.reading import InputFile
from aieprof.formats.vitis import archives
from aieprof.notices import Notice, counted, listed

_NO_PART_OF_A_VALUE = re.compile(r"[^-+\d.e\s,]")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_GRAPH_HEADER = re.compile(rb"#include *[<\"]adf\.h")
_COMPILERS_FOLDER = re.compile(
    r"(^|/)(Work[^/]*/(aie|arch|config|noc|options|ps|pthread|reports|temp)|_x|[^/]*\.prj)/"
)

_CORE_BUILD_FOLDER = re.compile(r"(^|/)Work[^/]*/aie/(\d+_\d+|ir)/")


@dataclass(frozen=True, slots=True)
class UnreadKind:
    what: str
    """Follows "it is"."""
    remedy: str
    matches: Callable[[InputFile], bool]


def _is_x86_output(file: InputFile) -> bool:
    from aieprof.formats.simulator.records import is_x86_summary

    in_its_folder = "x86simulator_output" in file.path.parts
    is_its_log = re.search(rb"Reading options file '[^']*x86sim\.options'", file.head)
    return (
        in_its_folder or is_x86_summary(file) or bool(is_its_log and console.may_be_console(file))
    )


def _is_unstamped_data(file: InputFile) -> bool:
    whole_lines = file.text.rpartition("\n")[0].lower().replace("tlast", "")
    is_text = b"\0" not in file.head and len(whole_lines.split()) > 1
    return is_text and not _NO_PART_OF_A_VALUE.search(whole_lines)


def _is_compiler_log(file: InputFile) -> bool:
    """A console may go on to a simulation."""
    from aieprof.formats.simulator.log import is_log

    compiles = re.search(rb"AI Engine Compiler|\[(aiecompiler|v\+\+) \d+-\d+\]", file.head)
    return bool(compiles) and not is_log(file)


def _is_failed_compilation(file: InputFile) -> bool:
    return _is_compiler_log(file) and console.holds(file, [b"Compilation Failed"])


def _is_graph_console(file: InputFile) -> bool:
    """The graph API prints this on a board as well as in the simulator."""
    from aieprof.formats.simulator.log import WAITING, is_log

    return WAITING in file.head and console.may_be_console(file) and not is_log(file)


def _has_suffix(*suffixes: str) -> Callable[[InputFile], bool]:
    return lambda file: file.path.suffix.lower() in suffixes


_SIMULATE = "Run aiesimulator --profile, and report on the folder that it was started in."
X86_OUTPUT = UnreadKind(
    "output of x86 simulation, which checks values and has no timing",
    "Compile with --target=hw, and run aiesimulator --profile.",
    _is_x86_output,
)
_FAILED_COMPILATION = UnreadKind(
    "the log of a compilation that failed",
    "Mend the error that the log gives and compile again. Then run aiesimulator --profile.",
    _is_failed_compilation,
)
_KINDS = (
    X86_OUTPUT,
    UnreadKind(
        "a Git LFS pointer in place of the file",
        "Run `git lfs pull` to get the content.",
        lambda file: file.head.startswith(_LFS_POINTER),
    ),
    _FAILED_COMPILATION,
    UnreadKind(
        "an xclbin without the AI Engine's metadata",
        "Give the Work folder or libadf.a or, for Ryzen AI, the design's MLIR.",
        archives.is_xclbin,
    ),
    UnreadKind(
        "port data without time stamps, such as an input or a reference",
        "The simulator stamps the copies that it writes under aiesimulator_output.",
        _is_unstamped_data,
    ),
    UnreadKind("a log of the compiler, which times no run", _SIMULATE, _is_compiler_log),
    UnreadKind("console output with none of the simulator's lines", _SIMULATE, _is_graph_console),
    UnreadKind(
        "a waveform database, whose format AMD does not publish",
        "Run aiesimulator --dump-vcd NAME for the same signals.",
        _has_suffix(".wdb"),
    ),
    UnreadKind(
        "a packed folder", "Unpack it first.", _has_suffix(".zip", ".tar", ".tgz", ".gz", ".7z")
    ),
    UnreadKind("source code", _SIMULATE, _has_suffix(".c", ".cc", ".cpp", ".h", ".hpp", ".py")),
)


def is_core_build_file(file: InputFile) -> bool:
    """Whether it is one of the thousands in a `Work` folder that can hold no measurement."""
    return not file.named and bool(_CORE_BUILD_FOLDER.search(file.path.as_posix()))


def kind_of(file: InputFile) -> UnreadKind | None:
    return next((kind for kind in _KINDS if kind.matches(file)), None)


def refusal(files: Sequence[InputFile]) -> InputError | None:
    """The error for input that gave nothing, if it is known what a named or x86 file is."""
    for file in files:
        kind = kind_of(file)
        if kind and file.named:
            return InputError(file.path, f"it is {kind.what}", kind.remedy)
        if kind is X86_OUTPUT:
            return InputError(file.path.parent, f"it holds {kind.what}", kind.remedy)
    return None


def contents(files: Sequence[InputFile]) -> str:
    """For the end of "it holds no design": what it holds instead, if that is known."""
    known = [text for kind, text in _described(files).items() if kind]
    return f", only {'; '.join(known)}" if known else ""


def remedy(files: Sequence[InputFile]) -> str:
    """What to do about a folder that gave nothing, going by these files in it."""
    if any(map(_is_failed_compilation, files)):
        return _FAILED_COMPILATION.remedy
    if any(_is_compiler_log(file) or _GRAPH_HEADER.search(file.head) for file in files):
        return (
            "Compile the graph with --target=hw, and run aiesimulator --profile, which writes "
            "profile_funct_C_R.txt and profile_instr_C_R.txt."
        )
    return "Name the folder that the run wrote to. `aieprof demo` makes an example."


def unread_notices(files: Sequence[InputFile]) -> list[Notice]:
    """One note that names the files by kind. The compiler's own folders are not listed."""
    own = [
        file for file in files if file.head and not _COMPILERS_FOLDER.search(file.path.as_posix())
    ]
    described = _described(own)
    if not any(described):
        return []
    return [Notice.info("files-not-read", f"Not read: {'; '.join(described.values())}.")]


def _described(files: Sequence[InputFile]) -> dict[UnreadKind | None, str]:
    names: dict[UnreadKind | None, list[str]] = defaultdict(list)
    for file in files:
        names[kind_of(file)].append(file.path.name)
    described: dict[UnreadKind | None, str] = {
        kind: f"{listed(names[kind], 3)} ({kind.what})" for kind in _KINDS if kind in names
    }
    if others := names.get(None):
        described[None] = f"{counted(len(others), 'other file')} ({listed(others, 3)})"
    return described
