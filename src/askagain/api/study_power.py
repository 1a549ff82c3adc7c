"""The change in visibility that two batches of a study could show."""

from collections import Counter
from math import ceil, sqrt

from askagain.change.binomial import MOST_RUNS, Batches
from askagain.collecting.study import Study
from askagain.report.words import counted
from askagain.scoring.mentions import Matcher

_POWER = 0.8


def detectable_change(study: Study) -> str:
    """In a sentence or two, for a dry run."""
    each_way = _unprompted_answers(study)
    if not any(each_way.values()):
        return (
            "Every prompt names the brand, so this design measures what is said about a brand and not its visibility. "
            "For visibility, add a prompt that names none."
        )
    answers = min(count for count in each_way.values() if count)
    ways = [len(respondent.searches) for respondent in study.respondents]
    total, least = answers * sum(ways), answers * min(ways)
    one_model = f", and {_change(least)} for one model ({least:,})" if len(ways) > 1 else ""
    whose = "a brand's" if len(set(each_way.values())) == 1 else "the least measured brand's"
    return (
        f"With 80% power, two batches could show {_change(total)} in {whose} visibility "
        f"({counted(total, 'answer')} a batch whose prompt does not name it){one_model}. That is for a brand at 50%, "
        "the worst case, with no gain from comparing prompt by prompt and no correction for testing several brands."
    )


def _unprompted_answers(study: Study) -> dict[str, int]:
    """For each brand, in one batch of one model. An answer about one brand is not scored for the others."""
    asked = [(text, p.repeats) for p in study.prompts if not p.for_each_brand for text in p.texts.values()]
    found = Matcher(study.brands).find([text for text, _ in asked])
    named: Counter[int] = Counter()
    for text, brand in set(zip(found.text.tolist(), found.brand.tolist(), strict=True)):
        named[brand] += asked[text][1]
    total = sum(repeats for _, repeats in asked)
    return {brand.name: total - named[n] for n, brand in enumerate(study.brands)}


def _change(answers: int) -> str:
    runs = min(answers, MOST_RUNS)
    change = Batches(0.5, runs, runs).detectable(_POWER, direction=1)
    if change is None:
        return "no change of any size"
    points = 100 * change * sqrt(runs / answers)
    # Rounded up, so that the power holds for the figure shown.
    return f"a change of {ceil(points) if points >= 10 else ceil(points * 10) / 10:g} points"
