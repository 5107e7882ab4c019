"""What the timing model expects of a design that has not run."""
