"""Tells MLIR and instruction streams from other files, without loading the parser."""

import re

from aieprof.formats.mlir.transactions import is_transactions
from aieprof.formats.quoting import only_quotes
from aieprof.formats.reading import InputFile

_DEVICE = re.compile(r'^[ \t]*"?aie\.device"?\s*\(', re.IGNORECASE | re.MULTILINE)


def claims(file: InputFile) -> bool:
    if only_quotes(file) and not file.named:
        return False
    device = file.mentions(b"aie.device") and _DEVICE.search(file.text)
    # A long comment or list of locations may push the device past the file's head.
    return bool(device) or file.path.suffix.lower() == ".mlir" or is_transactions(file)
