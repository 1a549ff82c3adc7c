"""Simulated panels for the error rates of `compare` and `monitor`, and the three tests that they are set against."""

import numpy as np
from scipy.stats import norm

from askagain.api.simulate_panel import moved_to
from askagain.change.binomial import off_the_edge, thresholds
from askagain.change.observations import Observations

Z = norm.ppf(0.975)


def prompt_rates(generator, studies, prompts, mean, between_share):
    """(studies, prompts): Beta rates, whose variance is `between_share` of a mention's."""
    evenness = 1 / between_share - 1
    return generator.beta(mean * evenness, (1 - mean) * evenness, (studies, prompts))


def shifted(rates, shifts):
    """(occasions, studies, prompts), with each study's mean moved by (occasions, studies) `shifts`."""
    return moved_to(rates.T, rates.mean(axis=1) + shifts).transpose(0, 2, 1)


def as_observations(successes, trials):
    """Counts of (occasions, studies, prompts). Each study is a group, so that one pass tests them all."""
    _, studies, prompts = successes.shape
    trials = np.broadcast_to(trials, successes.shape)
    occasion, study, prompt = np.nonzero(trials)
    return Observations(
        cell=study * prompts + prompt,
        occasion=occasion,
        group=np.repeat(np.arange(studies), prompts),
        prompt=np.tile(np.arange(prompts), studies),
        answer=np.arange(len(study)),
        brand=np.zeros(len(study), np.intp),
        successes=successes[trials > 0].astype(float),
        trials=trials[trials > 0].astype(float),
        means={},
        linked=False,
        cited={},
    )


def papers_threshold(successes, trials):
    """The pooled rates differ by more than the bootstrap threshold at the rate of both batches together."""
    x, n = successes.sum(axis=2), np.broadcast_to(trials, successes.shape).sum(axis=2)
    rate, limit = off_the_edge(x.sum(axis=0) / n.sum(axis=0), n.sum(axis=0)), np.empty(x.shape[1])
    for first, second in np.unique(n, axis=1).T.tolist():
        same = (n[0] == first) & (n[1] == second)
        limit[same] = thresholds(rate[same], first, second)
    return np.abs(x[1] / n[1] - x[0] / n[0]) > limit + 1e-12


def wilson_intervals_apart(successes, trials):
    x, n = successes.sum(axis=2), np.broadcast_to(trials, successes.shape).sum(axis=2)
    centre, half = (x + Z**2 / 2) / (n + Z**2), Z * np.sqrt(x * (n - x) / n + Z**2 / 4) / (n + Z**2)
    return np.abs(centre[1] - centre[0]) > half.sum(axis=0)


def sign_flip(successes, trials, generator, flips=1999):
    """On the differences of the prompts that both batches have."""
    trials = np.broadcast_to(trials, successes.shape)
    rates = successes / np.maximum(trials, 1)
    differences = (rates[1] - rates[0]) * (trials > 0).all(axis=0)
    flipped = differences @ generator.choice([-1.0, 1.0], (differences.shape[1], flips))
    as_large = (np.abs(flipped) >= np.abs(differences.sum(axis=1, keepdims=True)) - 1e-9).sum(axis=1)
    return (1 + as_large) / (1 + flips) <= 0.05
