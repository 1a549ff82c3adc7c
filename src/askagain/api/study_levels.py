"""A pilot's facets in a study's terms: how many levels the study offers, and which of them a design takes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from statistics import fmean

from askagain.collecting.study import Study
from askagain.collecting.study_prompts import Prompt
from askagain.collecting.study_schema import MOST_REPEATS
from askagain.collecting.study_writing import Choice
from askagain.errors import AskAgainError
from askagain.planning.pilot import REPEAT, Pilot
from askagain.reporting.words import plural


class StudyLevels:
    def __init__(self, study: Study, pilot: Pilot) -> None:
        self._study, self._pilot = study, pilot
        self._names: dict[str, str] = {}  # the pilot's facet for each kind that a study has
        for facet in pilot.facets:
            kind = facet.role or facet.name.casefold()
            self._names.setdefault("category" if kind == "topic" else kind, facet.name)
        self.model = self._names.get("model")
        parents = pilot.facet(self._names["prompt"]).parents if "prompt" in self._names else ()
        self._prompts_inside = [kind for kind in ("category", "language") if self._names.get(kind) in parents]
        self._categories = list(dict.fromkeys(prompt.category for prompt in study.prompts))
        self._offered = {
            "model": len(study.models),
            "language": len(study.languages) or 1,
            "search": max(len(respondent.searches) for respondent in study.respondents),
            "category": len(self._categories),
            "prompt": min(map(len, self._groups(study.prompts))),
        }

    @property
    def calls_a_prompt(self) -> float:
        return fmean(len(self._study.asked_about(prompt)) for prompt in self._study.prompts)

    def caps(self) -> dict[str, int]:
        """One batch has one level of any facet that a study does not know, such as the day."""
        offered = {self._names[kind]: count for kind, count in self._offered.items() if kind in self._names}
        return {f.name: offered.get(f.name, 1) if f.estimable else 1 for f in self._pilot.facets[:-1]}

    def unplanned(self) -> dict[str, float]:
        """The study's facets of which the pilot knows nothing, with their sizes."""
        sizes: dict[str, float] = {kind: self._offered[kind] for kind in ("model", "language", "prompt")}
        sizes["search"] = fmean(len(respondent.searches) for respondent in self._study.respondents)
        return {kind: size for kind, size in sizes.items() if size > 1 and kind not in self._names}

    def choose(self, design: Mapping[str, int], prices: Mapping[str, float]) -> Choice:
        """The cheapest models, as the plan assumed, the first languages, and prompts from each category in turn."""
        sizes = {kind: design[self._names[kind]] if kind in self._names else n for kind, n in self._offered.items()}
        offered = {self._names.get(kind): count for kind, count in self._offered.items()} | {REPEAT: MOST_REPEATS}
        for name, size in design.items():
            if size > (most := offered.get(name, 1)):
                raise AskAgainError(
                    f"Cannot write this design: it has {size:,} {plural(name)}, and the study allows {most:,}. "
                    f"Add to the study, or plan with --max {name}={most}."
                )
        study = self._study
        languages = study.languages[: sizes["language"]]
        usable = [
            prompt
            for prompt in study.prompts
            if prompt.category in self._categories[: sizes["category"]]
            and (not languages or prompt.texts.keys() & languages)
        ]
        return Choice(
            models=sorted((model.name for model in study.models), key=lambda n: prices.get(n, 0))[: sizes["model"]],
            languages=languages,
            prompts=[prompt.id for group in self._groups(usable) for prompt in _in_turn(group)[: sizes["prompt"]]],
            repeats=design[REPEAT],
            both_searches=sizes["search"] > 1,
        )

    def _groups(self, prompts: Sequence[Prompt]) -> list[list[Prompt]]:
        """A nested facet's size is its number inside each parent."""
        groups = defaultdict(list)
        for prompt in prompts:
            parents = {"category": prompt.category, "language": tuple(prompt.texts)}
            groups[tuple(parents[kind] for kind in self._prompts_inside)].append(prompt)
        return list(groups.values())


def _in_turn(prompts: Sequence[Prompt]) -> list[Prompt]:
    """So that the first few have the mix of the whole."""
    kinds = defaultdict(list)
    for prompt in prompts:
        kinds[prompt.category, prompt.for_each_brand].append(prompt)
    return [prompt for prompt in chain.from_iterable(zip_longest(*kinds.values())) if prompt]
