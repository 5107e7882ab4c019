"""The static estimate: a walk over the bundles that follows constants, and runs no data."""
