"""Volumes with geometry: reading, writing and resampling."""
