"""Results in words and tables. Computes nothing."""
