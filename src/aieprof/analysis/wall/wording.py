"""Times and shares in sentences."""


def in_ms(ms: float) -> str:
    """To three figures or the whole millisecond, and never with an exponent."""
    if ms >= 100:
        return f"{ms:,.0f} ms"
    return f"{ms:.3g} ms" if ms >= 0.001 or not ms else f"{ms:.6f}".rstrip("0") + " ms"


def as_percent(share: float) -> str:
    """A percentage, with two significant digits where it is small."""
    if share < 0.0001:
        return "0.01%" if share else "0%"
    return f"{share:.0%}" if share >= 0.0995 else f"{100 * share:.2g}%"
