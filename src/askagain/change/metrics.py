"""From observations to the measure of each metric that they support."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from askagain.change.measures import Entries, Layout, Measure, Units
from askagain.change.observations import (
    CITATION_SHARE,
    RANK,
    SHARE_OF_VOICE,
    SHARES,
    VISIBILITY,
    Cited,
    Floats,
    Ints,
    Mask,
    Observations,
    joined,
    quotient,
    size_of,
    total,
)

_COMMON = 10  # answers on one occasion; beside none on the next, that is no chance


def measures_of(seen: Observations, metrics: tuple[str, ...] | None = None) -> Iterator[Measure]:
    """The metrics that the observations support, or only these of them."""

    def wanted(metric: str) -> bool:
        return metrics is None or metric in metrics

    used = seen.occasion[seen.answer] >= 0
    scored = used if seen.successes is None else used & ~np.isnan(seen.successes)
    if seen.successes is not None and wanted(VISIBILITY) and scored.any():
        yield _brand_measure(VISIBILITY, seen, seen.cell, scored, seen.successes)
    has_rivals = size_of(seen.brand) > 1 and seen.lists_absent_brands and (wanted(SHARE_OF_VOICE) or wanted(RANK))
    rivals = _with_rosters(seen, scored) if has_rivals else seen.cell
    if size_of(seen.brand) > 1 and not seen.lists_absent_brands and wanted(RANK) and seen.occasion.max() > 1:
        rivals = _with_eras(seen, used)
    if seen.successes is not None and has_rivals and wanted(SHARE_OF_VOICE):
        contested = scored & (np.bincount(seen.answer, scored) > 1)[seen.answer]
        if contested.any():
            yield _share_of_voice(seen, rivals, contested, seen.successes)
    for metric, values in seen.means.items():
        present = (scored if metric == RANK else used) & ~np.isnan(values)
        if wanted(metric) and present.any():
            yield _brand_measure(metric, seen, rivals if metric == RANK else seen.cell, present, values)
    for kind, cited in seen.cited.items():
        if wanted(CITATION_SHARE) and ((cited.source >= 0) & (seen.occasion[cited.answer] >= 0)).any():
            yield _citation_share(kind, seen, cited)


def _with_rosters(seen: Observations, scored: Mask) -> Ints:
    """Each answer's cell, split by the set of brands scored: a new rival must not look like a lost share."""
    marks = np.random.default_rng(0).integers(0, 2**40, size_of(seen.brand)).astype(np.float64)
    rosters = total(seen.answer, marks[seen.brand] * scored, len(seen.cell))
    return joined(seen.cell, np.unique(rosters, return_inverse=True)[1])[0]


def _with_eras(seen: Observations, used: Mask) -> Ints:
    """Where only the named brands are listed, a common one that appears or vanishes has joined or left the roster."""
    occasions, brands = size_of(seen.occasion), size_of(seen.brand)
    named = total(seen.occasion[seen.answer[used]] * brands + seen.brand[used], None, occasions * brands)
    named = named.reshape(occasions, brands)
    sudden = (np.minimum(named[1:], named[:-1]) == 0) & (np.maximum(named[1:], named[:-1]) >= _COMMON)
    return joined(seen.cell, np.append(0, sudden.any(axis=1).cumsum())[seen.occasion])[0]


def _brand_measure(metric: str, seen: Observations, strata: Ints, chosen: Mask, values: Floats) -> Measure:
    rows = slice(None) if chosen.all() else np.flatnonzero(chosen)
    answer, brand, values = seen.answer[rows], seen.brand[rows], values[rows]
    stratum, member = joined(strata[answer], brand)
    cell, subject = seen.cell[answer[member]], brand[member]
    series, example = joined(seen.group[cell], subject)
    layout = Layout(
        cell, series, np.arange(len(cell)), series, np.arange(len(example)), subject[example], seen.group[cell[example]]
    )
    occasion, hit = seen.occasion[answer], np.flatnonzero(values != 0)
    trials = None if seen.trials is None or metric not in SHARES else seen.trials[rows]
    n, x = (None, values[hit]) if trials is None else (values[hit], np.ones(len(hit)))
    units = Units(stratum, occasion, trials, None, None)
    return Measure(metric, "brand", layout, units, Entries(stratum[hit], occasion[hit], n, x, None))


def _share_of_voice(seen: Observations, strata: Ints, chosen: Mask, successes: Floats) -> Measure:
    measure = _brand_measure(SHARE_OF_VOICE, seen, strata, chosen, successes)
    units, entries = measure.units, measure.entries
    answer, successes = seen.answer[chosen], successes[chosen]
    if seen.linked:
        named = total(answer, successes)[answer]
        entries = entries._replace(c=named[successes != 0])
        return replace(measure, units=units._replace(c=named, cc=named * named), entries=entries)

    # Counts do not say which brands were named together. Assume the noisiest case: never this one with a rival.
    tally, member = joined(units.stratum, units.occasion)
    n, x = total(tally, units.n, len(member)), total(tally, successes)
    stratum, occasion, rate = units.stratum[member], units.occasion[member], x / n
    asked = joined(strata[answer[member]], occasion)[0]
    spread = np.sqrt(rate * (1 - rate))
    rivals, their_spread = np.bincount(asked, rate)[asked] - rate, np.bincount(asked, spread)[asked] - spread
    xc = x + n * (rate * rivals - spread * their_spread)
    cc = 2 * xc - x + n * (rivals**2 + their_spread**2)
    hit = x > 0
    return replace(
        measure,
        units=Units(stratum, occasion, n, x + n * rivals, cc),
        entries=Entries(stratum[hit], occasion[hit], x[hit], np.ones(hit.sum()), quotient(xc, x)[hit]),
    )


def _citation_share(kind: str, seen: Observations, cited: Cited) -> Measure:
    citations = total(cited.answer, None, len(seen.cell))
    counted = (cited.source >= 0) & (seen.occasion[cited.answer] >= 0)
    answer, source = cited.answer[counted], cited.source[counted]
    entry, member = joined(answer, source)
    answer, source = answer[member], source[member]
    pair, member = joined(seen.cell[answer], source)
    cell, source = seen.cell[answer[member]], source[member]
    series, member = joined(seen.group[cell], source)
    group = seen.group[cell[member]]
    used = seen.occasion >= 0
    return Measure(
        CITATION_SHARE,
        kind,
        Layout(np.arange(len(seen.group)), seen.group, cell, series, group, source[member], group),
        Units(seen.cell[used], seen.occasion[used], None, citations[used], citations[used] ** 2),
        Entries(pair, seen.occasion[answer], None, total(entry, None, len(pair)), citations[answer]),
    )
