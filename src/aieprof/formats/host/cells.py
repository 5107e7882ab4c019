"""The cells of XRT's CSV files, as it writes them or as a spreadsheet saves them again."""

import re
from datetime import datetime

_QUOTED = r' *"((?:[^"]|"")*)" *(?:{0}|$)|([^{0}]*)(?:{0}|$)'


def cells_of(line: str, separator: str) -> list[str]:
    """The line's cells, without the empty ones at its end.

    XRT quotes nothing, so a quote that does not enclose a whole cell is part of a name.
    """
    if '"' in line:
        found = re.findall(_QUOTED.format(re.escape(separator)), line.rstrip("\r\n"))
        cells = [quoted.replace('""', '"') or bare.strip() for quoted, bare in found]
    else:
        cells = [cell.strip() for cell in line.split(separator)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def separator_after(word: str, text: str) -> str | None:
    """The separator that follows a word which is known to end a cell."""
    match = re.search(rf'(?:{word})[" ]*([,;\t|])', text, re.IGNORECASE)
    return match and match[1]


def moment_of(text: str) -> datetime | None:
    """A `Generated on` value, which is the board's local time."""
    try:
        return datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        return None
