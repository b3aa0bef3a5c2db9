"""One module a step, each with `run(inputs, settings, out)`."""
