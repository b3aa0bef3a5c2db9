"""The ways to get a run's predictions, one module each."""
