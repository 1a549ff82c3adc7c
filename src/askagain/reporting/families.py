"""The binomial, ordinal and hurdle fits in words and tables."""

from collections.abc import Mapping, Sequence

from askagain.reporting.blocks import Block
from askagain.reporting.decomposition import component_blocks, component_table
from askagain.reporting.words import counted, listed, significant
from askagain.variance.records import Category, Component

LAPLACE = "With few repeats, Laplace can put the finest variances far too low or too high. Use it only to check R."


def family_blocks(
    family: str,
    components: Sequence[Component],
    categories: Sequence[Category],
    nonzero: Sequence[Component],
    outcome: str,
    absent: float | None,
) -> list[Block]:
    """The latent tables, then the observed one."""
    zero = "0" if absent is None else "absent"
    subject = f"whether {outcome} is {zero}" if family == "hurdle" else outcome
    blocks: list[Block] = [_categories(categories, absent)] * (family == "ordinal")
    blocks.append(component_table(f"Latent (logit) scale: the variance of {subject}", components))
    if nonzero:
        blocks.append(component_table(f"Where {outcome} is not {zero}: its variance there", nonzero))
    observed = [component.observed for component in components]
    title = f"Observed scale: where the variance of {outcome} comes from"
    blocks += component_blocks(title, observed, None, None, [*components, *nonzero])
    blocks.append(
        "On the latent scale one variance is the logistic's own, 3.29, and the rest are measured against it. "
        "The observed scale is that of the numbers you report, and the one that plan uses."
    )
    return blocks


def _categories(categories: Sequence[Category], absent: float | None) -> str:
    def name(category: Category) -> str:
        ends = dict.fromkeys(f"{value:.3g}" for value in (category.lowest, category.highest))
        return "absent" if category.lowest == absent else " to ".join(ends)

    listing = "; ".join(f"{name(category)} ({category.rows:,})" for category in categories)
    counted_as = f" On the observed scale, absent counts as {significant(absent, 1)}." if absent else ""
    return f"The categories, with their rows: {listing}.{counted_as}"


def never_differs(outcome: str, term: str) -> str:
    return (
        f"The category of {outcome} never differs inside a level of {term}, as when all repeats are identical. So each "
        "level counts as one answer, and that term takes the residual's place. If answers were cached, the repeats "
        "are not real."
    )


def no_repeats(term: str) -> str:
    return (
        f"With one answer a cell, {term} cannot be told from the residual. The latent variances are measured against "
        "both together, so they are smaller than a study with repeats would find. The observed ones are not affected."
    )


def separated(outcome: str) -> str:
    return (
        f"The terms all but settle {outcome}, so the latent variances have no upper end, and their total was stopped "
        "at a limit. Read the shares and the observed scale, not the latent variances."
    )


def uniform_levels(levels: Mapping[str, Sequence[str]]) -> str:
    found = "; ".join(f"{factor} {listed(names, 4)}" for factor, names in levels.items())
    return (
        f"Every answer falls in one category for {found}. The data bound such an effect on one side at most, and the "
        "normal distribution of the others supplies the rest, so the latent variances lean on that assumption."
    )


def extrapolates(family: str, outcome: str, excess: float) -> str:
    return (
        f"The {family} fit gives {outcome} {excess:.1f} times the variance that the data show: it reaches far beyond "
        "the few levels or the few unusual answers that were seen. Plan from --family gaussian."
    )


def differs_from_linear(term: str, share: float, linear: float) -> str:
    return (
        f"The hurdle gives {term} {share:.0%} of the observed variance, and the linear fit {linear:.0%}. The linear "
        "fit assumes less, so plan from --family gaussian."
    )


def thin_part(rows: int, lost: Sequence[str]) -> str:
    opening = f"The hurdle's second part has {counted(rows, 'row')}"
    if not lost:
        return f"{opening}, so its variances are rough. Read their intervals, or ask for fewer --terms."
    return f"{opening}, too few to tell {listed(lost, 4)} from the other terms, which take that variance there."
