"""The reader of everything that XRT records around the array."""

from collections.abc import Sequence

from aieprof.formats import xrt_run
from aieprof.formats.host.kinds import kind_of
from aieprof.formats.reading import Context, InputFile
from aieprof.profile.merge import combine
from aieprof.profile.profile import Profile


def claims(file: InputFile) -> bool:
    return kind_of(file) is not None or xrt_run.claims(file)


def read(files: Sequence[InputFile], context: Context) -> Profile:
    from aieprof.formats.host.processes import read_processes

    parts = [read_processes(files)]
    if accounts := list(filter(xrt_run.claims, files)):
        parts.append(xrt_run.read(accounts, context))
    return combine(parts)
