"""The lessons, one a file. Each is a run specification with a few dials on it."""
