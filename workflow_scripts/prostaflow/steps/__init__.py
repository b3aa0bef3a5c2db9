"""One module a step. Planning imports them all, so `run` itself imports whatever is slow to load."""
