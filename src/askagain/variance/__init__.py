"""Variance components: arrays in, records out. Reads no files and prints nothing."""
