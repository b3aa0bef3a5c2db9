"""Each stage beside its fastest peer. `make bench` runs it; docs/performance.md has the method."""
