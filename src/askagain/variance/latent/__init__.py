"""Cumulative logit models, of which the binomial is the one with two categories."""
