"""Reads the counter CSVs of XRT (2021.1 on, Versal and NPU) and XSDB. Each file is one pass."""

import re
from collections.abc import Sequence

from aieprof.formats.counters.header import COLUMN_NAMES
from aieprof.formats.reading import Context, InputFile, read_each
from aieprof.notices import Notice
from aieprof.profile.merge import in_sequence
from aieprof.profile.profile import Profile

# The set list of a large array can push the column names beyond the head of the file.
_SET_LIST = re.compile(r'^[ ,;\t"]*METRIC_SETS\b', re.IGNORECASE | re.MULTILINE)


def claims(file: InputFile) -> bool:
    text = file.text.replace("\r", "\n")
    return bool(
        (file.mentions(b"timestamp") and COLUMN_NAMES.search(text))
        or (file.mentions(b"metric_sets") and _SET_LIST.search(text))
        or file.path.match("aie_profile*.csv")
    )


def read(files: Sequence[InputFile], context: Context) -> Profile:
    # Every file of every folder is offered to `claims`, so the parser is imported only here.
    from aieprof.formats.counters.one_pass import read_pass

    errors: list[Notice] = []
    passes = read_each(files, lambda file: read_pass(file.path, context), errors)
    return in_sequence([Profile(notices=tuple(errors)), *passes])
