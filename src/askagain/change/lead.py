"""Whether the best score is really the best: the leader against every rival, on the same questions."""

from dataclasses import dataclass
from math import ceil, log2

import numpy as np
from scipy.special import stdtr

from askagain.change.observations import Floats, Ints, Mask, joined, quotient, size_of, total


@dataclass(frozen=True)
class Lead:
    """`real` if the leader beats every rival in a two-sided paired test.

    The second side is what pays for picking the leader after looking, however many rivals there are.
    """

    group: str | None  # the topic, where each brand belongs to one
    leader: str
    score: float
    runner_up: str
    runner_up_score: float
    p_value: float  # the largest over the rivals, multiplied by the number of groups
    real: bool
    contenders: tuple[str, ...]  # the rivals that it does not beat, best first
    sampled: str | None  # the facet whose levels count as a sample; None if the verdict is for these alone
    units: int  # that the test counts as independent
    enough: bool  # whether so many units could have shown any lead
    behind_in: tuple[str, ...]  # the languages and models where, as counted, a rival is ahead of it


def units_needed(alpha: float) -> int:
    """With fewer, one side wins them all by chance more often than `alpha`."""
    return ceil(1 - log2(alpha))


def paired_gaps(values: Floats, subject: Ints, question: Ints, leads: Mask) -> tuple[Floats, Ints]:
    """The leader's advantage over each rival on each question that both have, and a row of that rival and question."""
    pair, row = joined(question, subject)
    mean = total(pair, values) / np.bincount(pair)
    subject, question = subject[row], question[row]
    of_leader = np.full(size_of(question), np.nan)
    of_leader[question[leads[subject]]] = mean[leads[subject]]
    shared = ~np.isnan(of_leader[question]) & ~leads[subject]
    return (of_leader[question] - mean)[shared], row[shared]


def paired_p_values(values: Floats, subject: Ints, question: Ints, unit: Ints, leads: Mask) -> Floats:
    """For each subject, the two-sided p-value of its leader's advantage; 1 if it has none.

    The first four have an element for each row. A question lies in one unit, and has at most one subject that `leads`.
    """
    subjects, (gaps, row) = len(leads), paired_gaps(values, subject, question, leads)
    if not len(gaps):
        return np.ones(subjects)
    subject, unit = subject[row], unit[row]

    cluster, member = joined(unit, subject)
    sums, sizes, subject = total(cluster, gaps), total(cluster, None), subject[member]
    units, gap = total(subject, None, subjects), total(subject, sums, subjects)
    residuals = sums - sizes * quotient(gap, total(subject, sizes, subjects))[subject]
    error = np.sqrt(total(subject, residuals**2, subjects) * quotient(units, units - 1))
    t = np.where(error > 0, quotient(gap, error), np.inf)
    # A t test trusts a few units that happen to agree; no test of their signs could.
    differing = total(subject, np.abs(sums) > 1e-12 * np.abs(values).max(), subjects)
    p_values = np.maximum(2 * stdtr(np.maximum(units - 1, 1), -t), 2.0 ** (1 - differing))
    return np.where(gap > 0, np.minimum(p_values, 1), 1.0)
