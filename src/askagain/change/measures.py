"""Every metric as one kind of thing: a ratio of sums over answers, x / c.

| Metric | x | c |
|---|---|---|
| visibility | 1 if the brand is named | 1 |
| rank, sentiment | the value | 1, over the answers that have a value |
| share of voice | 1 if the brand is named | the brands named |
| citation share | citations of the source | all citations |

A *series* is one subject in one group. Its *frame* is the answers that it is measured on, which are split into
*strata*. A brand has its own frame, but all sources share one, and most are absent from most strata. So sums
of c are kept for each stratum, and sums of x only for the *pairs* of a series and a stratum that occur.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from askagain.change.observations import (
    SHARES,
    Floats,
    Ints,
    Numbers,
    joined,
    members_of,
    size_of,
    total,
)
from askagain.grouping import rank_within


class Sums(NamedTuple):
    n: Floats  # for each stratum
    c: Floats
    cc: Floats
    x: Floats  # for each pair
    xx: Floats
    xc: Floats

    def plus(self, other: "Sums") -> "Sums":
        return Sums(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


@dataclass(frozen=True)
class Layout:
    stratum_cell: Ints
    stratum_frame: Ints
    pair_stratum: Ints
    pair_series: Ints
    series_frame: Ints
    series_subject: Ints
    series_group: Ints

    def over_strata(self, values: Numbers) -> Floats:
        """For each series, the sum over the strata of its frame."""
        return total(self.stratum_frame, values, size_of(self.series_frame))[self.series_frame]

    def over_pairs(self, values: Floats) -> Floats:
        return total(self.pair_series, values, len(self.series_frame))

    def parts(self, cluster: Ints) -> tuple[Ints, Ints]:
        """With strata in clusters: each pair's combination of series and cluster, and one pair of each."""
        return joined(cluster[self.pair_stratum], self.pair_series)


class Units(NamedTuple):
    """Answers, or counts of them. `n` is None for single answers, and `c` is None where every c is 1."""

    stratum: Ints
    occasion: Ints
    n: Floats | None
    c: Floats | None
    cc: Floats | None


class Entries(NamedTuple):
    """The x that are not zero. `n` answers have each, or one if it is None."""

    pair: Ints
    occasion: Ints
    n: Floats | None
    x: Floats
    c: Floats | None

    def weighted(self, values: Floats) -> Floats:
        return values if self.n is None else values * self.n


@dataclass(frozen=True)
class Measure:
    metric: str
    kind: str  # of subject: "brand", "domain" or "url"
    layout: Layout
    units: Units
    entries: Entries
    shared: Ints | None = None  # where strata are copies: the stratum of the units that each one has

    @property
    def is_share(self) -> bool:
        return self.metric in SHARES

    def sums(self, occasions: int) -> list[Sums]:
        units, entries = self.units, self.entries

        def totals(index: Ints, occasion: Ints, size: int, *columns: Floats | None) -> list[Floats]:
            index = index + size * occasion if occasions > 1 else index
            return [total(index, values, occasions * size).reshape(occasions, size) for values in columns]

        strata = len(self.layout.stratum_cell) if self.shared is None else size_of(self.shared)
        pairs, x = len(self.layout.pair_series), entries.weighted(entries.x)
        if units.c is None or entries.c is None:
            of_units = totals(units.stratum, units.occasion, strata, units.n) * 3
            of_entries = totals(entries.pair, entries.occasion, pairs, x, x * entries.x)
            of_entries.append(of_entries[0])
        else:
            of_units = totals(units.stratum, units.occasion, strata, units.n, units.c, units.cc)
            of_entries = totals(entries.pair, entries.occasion, pairs, x, x * entries.x, x * entries.c)
        if self.shared is not None:
            of_units = [values[:, self.shared] for values in of_units]
        return [Sums(*columns) for columns in zip(*of_units, *of_entries, strict=True)]

    def sums_in_turn(self, occasions: int) -> Iterator[tuple[Ints, Layout, Sums]]:
        """For each occasion, only the strata that it has. Every stratum must be one pair, as in own frames."""
        turns = members_of(self.units.occasion, occasions), members_of(self.entries.occasion, occasions)
        old, position = self.layout, np.empty(len(self.layout.stratum_cell), np.intp)
        for own_units, own_entries in zip(*turns, strict=True):
            units, entries = Units(*_take(self.units, own_units)), Entries(*_take(self.entries, own_entries))
            strata, local = np.unique(units.stratum, return_inverse=True)
            shared = None
            if self.shared is not None:
                copies = np.flatnonzero(np.isin(self.shared, strata))
                strata, shared = copies, np.searchsorted(strata, self.shared[copies])
            position[strata] = np.arange(len(strata))
            owner = old.stratum_frame[strata]
            about = old.series_frame, old.series_subject, old.series_group
            layout = Layout(old.stratum_cell[strata], owner, np.arange(len(strata)), owner, *about)
            units, entries = units._replace(stratum=local), entries._replace(pair=position[entries.pair])
            yield strata, layout, Measure(self.metric, self.kind, layout, units, entries, shared).sums(1)[0]

    def in_parts(self, size: int) -> Iterator[tuple[slice, "Measure"]]:
        """This many series at a time. Every stratum must be one pair, as in own frames."""
        old, count = self.layout, len(self.layout.series_frame)
        if count <= size:
            yield slice(0, count), self
            return
        part, position = old.stratum_frame // size, np.empty(len(old.stratum_frame), np.intp)
        parts = size_of(part)
        of_entries = members_of(part[self.entries.pair], parts)
        of_units = members_of(part[self.units.stratum], parts) if self.shared is None else []
        for at, strata in enumerate(members_of(part, parts)):
            series, owner = slice(at * size, (at + 1) * size), old.stratum_frame[strata] - at * size
            position[strata] = np.arange(len(strata))
            about = np.arange(size_of(owner)), old.series_subject[series], old.series_group[series]
            layout = Layout(old.stratum_cell[strata], owner, position[strata], owner, *about)
            entries = Entries(*_take(self.entries, of_entries[at]))
            own = replace(self, layout=layout, entries=entries._replace(pair=position[entries.pair]))
            if self.shared is None:
                units = Units(*_take(self.units, of_units[at]))
                yield series, replace(own, units=units._replace(stratum=position[units.stratum]))
            else:
                yield series, replace(own, units=self._units_of(self.shared[strata]), shared=self.shared[strata])

    def with_own_frames(self, series: Ints) -> "Measure":
        """Only these sources, each with a copy of every stratum of its frame."""
        old = self.layout
        frames = members_of(old.stratum_frame, size_of(old.stratum_frame))
        copies = [frames[frame] for frame in old.series_frame[series].tolist()]
        shared, sizes = np.concatenate(copies), np.array([len(strata) for strata in copies])
        owner, start = np.repeat(np.arange(len(series)), sizes), np.full(len(old.series_frame), -1)
        start[series] = sizes.cumsum() - sizes
        kept = np.flatnonzero(start[old.pair_series[self.entries.pair]] >= 0)
        entries = Entries(*_take(self.entries, kept))
        pair = (start[old.pair_series] + rank_within(old.stratum_frame)[old.pair_stratum])[entries.pair]
        units = self._units_of(shared)
        about = np.arange(len(series)), old.series_subject[series], old.series_group[series]
        layout = Layout(old.stratum_cell[shared], owner, np.arange(len(owner)), owner, *about)
        return replace(self, layout=layout, units=units, entries=entries._replace(pair=pair), shared=shared)

    def _units_of(self, strata: Ints) -> Units:
        return Units(*_take(self.units, np.flatnonzero(np.isin(self.units.stratum, strata))))


def _take(records: Units | Entries, chosen: Ints) -> list[Any]:
    return [None if values is None else values[chosen] for values in records]
