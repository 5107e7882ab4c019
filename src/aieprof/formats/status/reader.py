"""The `Reader` of status dumps and hang messages."""

from collections.abc import Sequence
from contextlib import suppress

from aieprof.errors import InputError
from aieprof.formats.reading import Context, InputFile, read_each
from aieprof.formats.status.kinds import is_json_dump, may_hold_messages
from aieprof.notices import Notice
from aieprof.profile.merge import combine
from aieprof.profile.profile import Profile


def claims(file: InputFile) -> bool:
    if is_json_dump(file):
        return True
    if may_hold_messages(file):
        # The marks also occur in prose and in the logs of healthy runs.
        with suppress(InputError):
            return bool(_read_file(file, Context()).snapshots)
        return True
    return False


def read(files: Sequence[InputFile], context: Context) -> Profile:
    """The snapshots in the order of their files' names, which for XRT's is that of time."""
    notices: list[Notice] = []
    ordered = sorted(files, key=lambda file: (not is_json_dump(file), file.path))
    parts = read_each(ordered, lambda file: _read_file(file, context), notices)
    return combine([*parts, Profile(notices=tuple(notices))])


def _read_file(file: InputFile, context: Context) -> Profile:
    from aieprof.formats.status.messages import read_messages
    from aieprof.formats.status.xrt_json import read_json_dump

    return read_json_dump(file, context) if is_json_dump(file) else read_messages(file, context)
