"""Metrics and their summaries, as pure functions."""
