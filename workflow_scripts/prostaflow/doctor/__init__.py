"""`doctor`: a few real training steps for each backend, where the jobs will run."""
