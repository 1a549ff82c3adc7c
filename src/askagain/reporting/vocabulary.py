"""A study's own terms in a client's words."""

from dataclasses import dataclass

from askagain.reporting.words import Units, counted, listed, plural
from askagain.variance.records import Component, DesignSummary, Effect, Score
from askagain.variance.terms import RESIDUAL

TIMES = " \N{MULTIPLICATION SIGN} "


@dataclass(frozen=True)
class Vocabulary:
    design: DesignSummary
    object_column: str | None
    object: str  # the noun for what is measured
    measure: str  # "visibility", "sentiment", "rank", or the outcome's header
    units: Units
    absent: float | None  # the rank that stands for not being named, if any does

    @property
    def is_rate(self) -> bool:
        return self.design.binary

    @property
    def is_rank(self) -> bool:
        return self.measure == "rank"

    @property
    def factor(self) -> int:
        return 100 if self.units.in_points else 1

    @property
    def sign(self) -> str:
        return "%" * self.is_rate

    @property
    def unit_phrase(self) -> str:
        return " in %" if self.is_rate else " in points" * self.units.in_points

    @property
    def nouns(self) -> dict[str, str]:
        return nouns_of(self.design)

    @property
    def group(self) -> str:
        """What each object belongs to, if anything."""
        return listed(self.nouns[name] for name in self.design.objects_nested_in)

    @property
    def kinds(self) -> str:
        return kinds_of(self.design)

    @property
    def these(self) -> str:
        return these_of(self.design)

    def level(self, value: float) -> str:
        return self.units.number(value) + self.sign

    def possible(self, lower: float, upper: float) -> tuple[float, float]:
        """An interval of a score, without the ranks that nobody can have."""
        return max(lower, min(1, (lower + upper) / 2)) if self.is_rank else lower, upper

    def span(self, lower: float, upper: float) -> str:
        return " to ".join(map(self.level, self.possible(lower, upper)))

    def brief(self, value: float) -> str:
        return (
            f"{100 * value:z.0f}" if self.units.in_points and self.units.typical > 0.004 else self.units.number(value)
        )

    def is_signal(self, component: Component) -> bool:
        """The differences that the study is there to measure."""
        own = {self.object_column, *self.design.objects_nested_in}
        factors = set(component.factors[0]) if component.factors else set()
        return (
            self.design.objects > 1 and self.object_column in factors and factors <= own and component.term != RESIDUAL
        )

    def source(self, component: Component) -> str:
        """A variance term's name."""
        if component.term == RESIDUAL:
            return "Asking again" if self.design.replicated else "Asking again, and all that is left"
        if component.term == self.design.answer:
            return f"Asking again, for all {plural(self.object)} alike"
        if self.is_signal(component):
            return f"Real differences between {plural(self.object)}"
        name = TIMES.join(self._parts(component))
        return name[0].upper() + name[1:]

    def meaning(self, component: Component) -> str:
        """What it is for that term to be large."""
        if component.term == self.design.answer:
            return f"one answer comes out higher or lower for all {plural(self.object)} at once"
        if component.term == RESIDUAL:
            if self.design.replicated:
                return "the same question gets a different answer each time"
            return "no question was asked twice, so chance and a question's own quirks cannot be told apart"
        others = [noun for noun in self._parts(component) if noun != self.object]
        condition = others[0] if len(others) == 1 else f"combination of {listed(others)}"
        if self.design.objects < 2:
            return f"the result depends on the {condition}"
        if len(others) < len(self._parts(component)):
            return f"which {self.object} does well depends on the {condition}"
        return f"the {condition} lifts or lowers all {plural(self.object)} alike"

    def cause(self, component: Component) -> str:
        """What one does that brings in this noise."""
        if component.term in (RESIDUAL, self.design.answer):
            return "plain chance" if self.design.replicated else "chance, or the quirks of each question"
        return f"the choice of {listed(noun for noun in self._parts(component) if noun != self.object)}"

    def _parts(self, component: Component) -> list[str]:
        nouns = {self.object_column or "": self.object, **self.nouns}
        names = [component.term] if component.term in nouns else component.term.split(":")
        # A prompt of one topic, or a brand in one market, says which topic already.
        parents = {f.name: f.nested_in for f in self.design.facets} | {
            self.object_column: self.design.objects_nested_in
        }
        implied = {parent for name in names for parent in parents.get(name, ())}
        return [nouns.get(name, name) for name in names if name not in implied]


def nouns_of(design: DesignSummary) -> dict[str, str]:
    """By column. A role reads better than a header such as prompt_id, unless two facets share it."""
    roles = [facet.role for facet in design.facets]
    nouns = {f.name: f.role if f.role and roles.count(f.role) == 1 else f.name for f in design.facets}
    return {name: "search setting" if noun == "search" else noun for name, noun in nouns.items()}


def kinds_of(design: DesignSummary) -> str:
    """The short lists that a result may or may not reach beyond: "languages and models"."""
    return listed(plural(nouns_of(design)[facet.name]) for facet in design.listed_facets)


def these_of(design: DesignSummary) -> str:
    counts = [counted(facet.total, nouns_of(design)[facet.name]) for facet in design.listed_facets]
    return f"these {listed(counts)}" if counts else ""


def with_group(each: Score | Effect) -> str:
    return each.name + f" ({each.group})" * bool(each.group)


def rank_range(score: Score) -> str:
    return f"{score.best_rank}\N{EN DASH}{score.worst_rank}" if score.best_rank < score.worst_rank else str(score.rank)
