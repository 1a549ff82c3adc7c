"""The public functions: they read the input, call the statistics and return a result."""
