import re

import numpy as np
import pytest

from askagain.api.study_power import detectable_change
from askagain.collecting.study import read_study


def sentence(*texts, repeats=100, brands=("Acme", "Globex", "Initech"), searches=(False,)):
    models = [{"name": f"m{n}", "provider": "simulated", "search": search} for n, search in enumerate(searches)]
    prompts = [{"id": f"p{n}", "text": text} for n, text in enumerate(texts)]
    return detectable_change(read_study({"brands": brands, "repeats": repeats, "models": models, "prompts": prompts}))


def test_the_changes_have_their_power_in_simulation():
    text = sentence("Who?", repeats=150, searches=("both", False, True))
    assert "600 answers" in text
    assert "one model's 150" in text
    generator = np.random.default_rng(0)
    for runs, points in zip((600, 150), re.findall(r"([\d.]+) points", text), strict=True):
        before, same, after = (generator.binomial(runs, 0.5 + move, 50_000) for move in (0, 0, float(points) / 100))
        power = np.mean(abs(after - before) > np.quantile(abs(same - before), 0.95))
        assert 0.79 < power < 0.86  # the change is rounded up


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        (["Who?", "Is {brand} good?"], "300 answers"),
        (["Is {brand} good?"], "200 answers a batch about other brands"),
        (["Who?", "Who is better than Acme?"], "least measured brand's visibility, from 100 answers"),
    ],
)
def test_prompts_that_name_a_brand_do_not_count_for_it(texts, words):
    assert words in sentence(*texts)


def test_the_smallest_and_largest_designs():
    assert "not its visibility" in sentence("Is {brand} good?", brands=["Acme"])
    assert "no change" in sentence("Who?", repeats=2)
    # 2.8 x sqrt(2 x 0.25 / 2,000,000) is 0.14 points.
    assert "0.2 points" in sentence(*"abcdefghijklmnopqrst", repeats=100_000)
