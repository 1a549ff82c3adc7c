"""Thresholds, comparisons and the monitor. Arrays in, records out."""
