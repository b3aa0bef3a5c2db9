"""One module an architecture, each with `build(network, channels)`."""
