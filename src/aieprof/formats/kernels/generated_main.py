"""The `main` that the compiler writes for a core, `Work/aie/C_R/src/C_R.cc`."""

import re
from collections import Counter

_KERNEL_CALL = re.compile(r"// Kernel call : \w+:(\S.*)")
_LOCK = re.compile(r"#define (LOCK_\w+) (\d{1,4})\b")
_WINDOW = re.compile(r"\bwindow_(buf[a-z0-9]+)")


def called_kernels(text: str) -> Counter[str]:
    return Counter(name.strip() for name in _KERNEL_CALL.findall(text))


def lock_buffers(text: str) -> dict[int, str]:
    """For each lock number, the first of the buffers that take turns under it."""
    numbers = {name: int(number) for name, number in _LOCK.findall(text)}
    return {
        numbers[name]: window[1]
        for line in text.splitlines()
        if (window := _WINDOW.search(line))
        for name in re.findall(r"LOCK_\w+", line)
        if name in numbers
    }
