"""Why did it hang? From a status dump or hang message to who waits for whom."""
