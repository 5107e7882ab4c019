"""Where the wall time went: the host's calls, the PL and the array beside them, and one launch."""
