"""Readers of what the compilers write about a core's program."""
