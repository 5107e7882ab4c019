"""A simulation of one or a few iterations: its latency, and the path that sets it."""
