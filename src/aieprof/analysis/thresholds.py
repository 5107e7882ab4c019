"""The thresholds that several rules share. Unless stated, they are shares of the period."""

FULL = 0.985
"""No chain of stages can need noticeably more than a resource with this load."""
SATURATED = 0.95
"""A resource with this load sets the period. The rest goes to locks and to starting transfers."""
DOMINANT = 0.92
"""Beside a stage with this load, more room could gain less than a tenth."""
AT_TOP_SPEED = 0.9
"""A port this near its peak rate is itself the limit, and not what lies behind it."""
NEARLY_SATURATED = 0.88
"""Hardware leaves a few cycles between transfers, and stalls briefly even on a free lock."""
MOSTLY = 0.5
"""What takes more than this outweighs everything else together."""
COSTLY_CONFLICTS = 1 / 11
"""Of a core's load. Conflicts that make it a tenth slower are the first thing to mend."""
OUTSIDE_CALLS = 0.1
"""Of a core's work. With this much between its calls, the kernels are not the whole story."""
ATTRIBUTED = 0.9
"""Of a core's cycles. An instruction profile that accounts for fewer misses a long wait."""
HELD_BACK = 0.05
"""A channel or core that stalls for this share is clearly held up."""
TIE = 0.01
"""Loads that differ by less cannot be ranked: one call more in the window moves them as far."""
NEVER = 0.01
"""A port or core that stalls for less is never held up."""
