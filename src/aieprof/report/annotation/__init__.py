"""The output of `aieprof annotate`."""
