"""Checks and timings of each recipe at full size, which need only prepared arrays and a framework."""
