"""Reading a study's results back: status, trace, audit and export. Nothing here changes a result."""
