"""The change in visibility that two batches of a study could show."""

from math import ceil, sqrt

from askagain.change.binomial import MOST_RUNS, Batches
from askagain.collecting.study import Study
from askagain.reporting.words import counted
from askagain.scoring.mentions import Matcher

_POWER = 0.8


def detectable_change(study: Study) -> str:
    """In a sentence or two, for a dry run."""
    counts = {count for count in _unprompted_answers(study) if count}
    if not counts:
        return (
            "Every prompt names the brand, so this design measures what is said about it and not its visibility. "
            "For visibility, add a prompt that names none."
        )
    ways = [len(respondent.searches) for respondent in study.respondents]
    total, one_model = min(counts) * sum(ways), min(counts) * min(ways)
    whose = "a brand's" if len(counts) == 1 else "the least measured brand's"
    which = "about other brands" if all(p.for_each_brand for p in study.prompts) else "whose prompts do not name it"
    basis = f"{counted(total, 'answer')} a batch {which}"
    if (change := _change(total)) is None:
        return f"With {basis}, no change in {whose} visibility from 50% would show with 80% power. Raise repeats."
    if len(ways) > 1:
        alone = _change(one_model) or "no change"
        basis += f", or {alone} from one model's {one_model:,}"
    return (
        f"With 80% power, two batches could show a change of {change} in {whose} visibility, from {basis}. "
        "That is for a brand at 50%, the worst case, with no gain from comparing prompt by prompt "
        "and no correction for testing several brands."
    )


def _unprompted_answers(study: Study) -> list[int]:
    """For each brand, the answers of one model in one batch whose prompt does not name it."""
    asked = [(text, prompt) for prompt in study.prompts for text in prompt.texts.values()]
    answers = [prompt.repeats * (len(study.brands) - 1 if prompt.for_each_brand else 1) for _, prompt in asked]
    counts = [sum(answers)] * len(study.brands)
    found = Matcher(study.brands).find([text.replace("{brand}", " ") for text, _ in asked])
    for text, brand in set(zip(found.text.tolist(), found.brand.tolist(), strict=True)):
        counts[brand] -= answers[text]
    return counts


def _change(answers: int) -> str | None:
    runs = min(answers, MOST_RUNS)
    change = Batches(0.5, runs, runs).detectable(_POWER, direction=1)
    if change is None:
        return None
    points = 100 * change * sqrt(runs / answers)
    # Rounded up, so that the power holds for the figure shown.
    return f"{ceil(points) if points >= 10 else ceil(points * 10) / 10:.{0 if points >= 10 else 1}f} points"
