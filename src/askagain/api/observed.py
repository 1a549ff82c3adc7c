"""From panels to the arrays that the statistics of change take, and the names that their results need."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from askagain.api.options import Names, split_names
from askagain.change.observations import CITATION_SHARE, SHARE_OF_VOICE, VISIBILITY, Cited, Ints, Observations
from askagain.change.records import Group
from askagain.errors import AskAgainError, choices
from askagain.grouping import one_member
from askagain.tables import Labels, normalise, role_of
from askagain.tables.codes import combine, count
from askagain.tables.stack import Stack

_METRIC_WORDS = {"mentioned": VISIBILITY, "sov": SHARE_OF_VOICE, "citations": CITATION_SHARE}


@dataclass(frozen=True)
class Observed:
    seen: Observations
    subjects: dict[str, Sequence[str]]  # by kind
    facets: Sequence[Labels]  # what makes a cell
    by: Sequence[Labels]
    example: Ints  # an answer of each cell
    groups: list[Group]
    prompts: list[str]

    def cell(self, at: int) -> Group:
        return {facet.name: facet.levels[facet.codes[self.example[at]]] for facet in self.telling_facets}

    @property
    def telling_facets(self) -> list[Labels]:
        """A prompt's text adds nothing to its id."""
        return [f for at, f in enumerate(self.facets) if not f.role or f.role not in [e.role for e in self.facets[:at]]]


def observe(stack: Stack, occasion: Ints, facets: Sequence[Labels], by: Sequence[Labels]) -> Observed:
    facets = [*facets, *(labels for labels in by if all(labels.name != facet.name for facet in facets))]

    def codes_of(columns: Sequence[Labels], answers: Ints) -> Ints:
        return combine([np.zeros_like(answers), *(labels.codes[answers] for labels in columns)])

    def level(labels: Labels, answer: int) -> str:
        return labels.levels[int(labels.codes[answer])]

    cell = codes_of(facets, np.arange(len(occasion)))
    example = one_member(cell, count(cell))
    # Prompt ids may restart in each topic. A translation is the same prompt.
    asked = [facet for facet in facets if facet.role == "prompt"][:1]
    prompt = codes_of(asked + [facet for facet in facets if asked and facet.role == "topic"], example)
    group = codes_of(by, example)
    subjects: dict[str, Sequence[str]] = {"brand": stack.brand.levels}
    cited = {}
    if (citations := stack.citations) is not None:
        cited = {
            "domain": Cited(citations.position, citations.domain),
            "url": Cited(citations.position, citations.page),
        }
        subjects |= {"domain": citations.domains, "url": citations.pages}
    metrics = stack.metrics
    seen = Observations(
        cell=cell,
        occasion=np.where(stack.answered, occasion, -1),
        group=group,
        prompt=prompt,
        answer=stack.answer,
        brand=stack.brand.codes,
        successes=metrics.successes,
        trials=metrics.trials,
        means=metrics.means,
        linked=stack.linked,
        cited=cited,
    )
    groups: list[Group] = [
        {labels.name: level(labels, at) for labels in by} for at in example[one_member(group, count(group))].tolist()
    ]
    prompts = [level(asked[0], at) for at in example[one_member(prompt, count(prompt))].tolist()] if asked else []
    return Observed(seen, subjects, facets, by, example, groups, prompts)


def by_names(by: Names, object: str | None) -> list[str]:
    """Every brand has its own rows anyway."""
    names = dict.fromkeys(split_names(by))
    return [n for n in names if (normalise(n) != normalise(object) if object else role_of(n) != "brand")]


def chosen_metrics(metrics: Names, stack: Stack) -> tuple[str, ...] | None:
    available = [VISIBILITY] * (stack.metrics.successes is not None)
    available += [SHARE_OF_VOICE] * (bool(available) and len(stack.brand.levels) > 1)
    available += [*stack.metrics.means, *[CITATION_SHARE] * (stack.citations is not None)]
    if not available:
        raise AskAgainError("There is nothing to measure: no mentions, rank, sentiment or citations that are usable.")
    known = {normalise(name): name for name in available}
    known |= {word: name for word, name in _METRIC_WORDS.items() if name in available}
    for name in (names := split_names(metrics)):
        if normalise(name) not in known:
            raise AskAgainError(f"--metrics: the data gives no {name!r}. {choices(name, available)}")
    return tuple(known[normalise(name)] for name in names) or None


def version_changes(version: Labels | None, model: Labels | None, occasion: Ints) -> list[tuple[int, str]]:
    """Each occasion on which a model answers under other versions than on its last, with a phrase for it."""
    if version is None:
        return []
    models = np.zeros_like(occasion) if model is None else model.codes
    known = (occasion >= 0) & ((version.codes > 0) | (version.levels[0] != ""))
    codes = combine([models[known], occasion[known], version.codes[known]])
    versions: dict[int, dict[int, list[str]]] = {}
    for at in np.flatnonzero(known)[one_member(codes, count(codes))].tolist():
        versions.setdefault(int(models[at]), {}).setdefault(int(occasion[at]), []).append(
            version.levels[version.codes[at]]
        )
    changes = []
    for code, history in versions.items():
        name = "the model" if model is None else model.levels[code]
        for (_, old), (when, new) in zip(history.items(), list(history.items())[1:], strict=False):
            if old != new:
                changes.append((when, f"{name} went from {' and '.join(old[:3])} to {' and '.join(new[:3])}"))
    return sorted(changes)


def optional(values: Sequence[float]) -> list[float | None]:
    return [None if value != value else value for value in values]
