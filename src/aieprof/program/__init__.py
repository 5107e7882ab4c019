"""A core's program as the compiler left it: bundles, loops and source lines."""
