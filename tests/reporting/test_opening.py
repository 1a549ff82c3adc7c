"""The opening and its cautions, on data that tempt it to say something false."""

import re
from datetime import date, timedelta
from itertools import product

import numpy as np
import polars as pl
import pytest

import askagain

BRAND, DATE, MODEL, PROMPT = map(pl.col, ("brand", "date", "model", "prompt"))
WEEKS = [date(2026, 1, 5) + timedelta(7 * week) for week in range(4)]


def grid(**levels):
    levels = {"brand": "ABC", "prompt": range(12), "model": ["m1", "m2"], "repeat": range(3)} | levels
    return pl.DataFrame(list(product(*levels.values())), list(levels), orient="row")


def study(chance, **levels):
    table = grid(**levels)
    return table.with_columns(mentioned=pl.Series(np.random.default_rng(0).random(table.height)) < chance)


def either(condition, then, otherwise):
    return pl.when(condition).then(then).otherwise(otherwise)


def said(table, **options):
    return " ".join(askagain.report(table, **options).blocks())


def failing(table, condition):
    return table.with_columns(status=either(condition, pl.lit("error"), pl.lit("ok")))


def test_a_lead_that_one_language_makes_names_the_others():
    chance = either(BRAND == "A", either(pl.col("language") == "en", 1.0, 0.2), 0.4)
    result = askagain.report(study(chance, language=["en", "pl"], prompt=range(30)))
    assert (result.leads[0].real, result.leads[0].behind_in) == (True, ("pl",))
    assert re.search("A leads overall.* In pl, though, a rival is ahead", result.blocks()[0])
    assert askagain.report(study(either(BRAND == "A", 0.9, 0.2))).leads[0].behind_in == ()


@pytest.mark.parametrize(
    ("gone", "caution"),
    [
        ((WEEKS[1] == DATE) & (MODEL == "m2"), "The latest round lacks the model m2."),
        ((WEEKS[0] == DATE) & (BRAND == "C"), "The latest round adds the brand C."),
        (either(WEEKS[0] == DATE, PROMPT < 2, PROMPT > 8), "The latest round lacks 3 prompts and adds 2 prompts."),
        (pl.lit(False), None),
    ],
    ids=["model", "brand", "prompts", "nothing"],
)
def test_a_round_that_asks_something_else_is_pointed_out(gone, caution):
    cautions = askagain.report(study(0.5, date=WEEKS[:2]).filter(~gone)).to_dict()["cautions"]
    assert [text[: len(caution or "")] for text in cautions] == [caution] * bool(caution)


def test_an_outage_is_pointed_out():
    weeks, last = study(0.5, date=WEEKS[:3]), WEEKS[2] == DATE
    partly = said(failing(weeks, last & (MODEL == "m2")))
    assert "taken together with the one before" in partly
    assert "About 25% of these calls gave no usable answer" in partly
    for table in (failing(weeks, last), weeks.with_columns(mentioned=either(last, None, "mentioned"))):
        assert re.search("From 2026-01-05 to 2026-01-12.* No call after 2026-01-12", said(table), re.S)


def test_new_prompts_do_not_turn_a_history_into_one_study():
    weeks = study(0.5, date=WEEKS).with_columns(prompt=either(WEEKS[3] == DATE, PROMPT + 100, PROMPT))
    result = askagain.report(weeks).to_dict()
    assert (result["dates"], result["opening"][1]["headline"]) == ("2026-01-26", "No change could be tested.")


@pytest.mark.parametrize("count", [3, 4])
def test_a_brand_that_fell_on_the_last_day_does_not_lead(count):
    days = [WEEKS[0] + timedelta(day) for day in range(count)]
    table = study(either(BRAND == "A", either(days[-1] == DATE, 0.0, 1.0), 0.3), date=days)
    result = askagain.report(table)
    assert (result.decomposition.scores[-1].name, result.decomposition.scores[-1].plain_mean) == ("A", 0)


def test_batches_in_no_known_order_are_still_ranked():
    result = askagain.report(study(either(BRAND == "B", 0.9, 0.2), batch=["north", "south"]))
    assert re.search("B leads.* No change could be tested", " ".join(result.blocks()))
    assert "--between batch=FIRST,SECOND" in result.html


def test_a_rank_says_how_few_answers_it_rests_on_and_is_never_below_one():
    table = grid(brand="AB").filter((BRAND == "B") | (pl.col("repeat") == 0))
    worse = (PROMPT + pl.col("repeat")) % 2 + either(MODEL == "m1", 1, 3)
    result = askagain.report(table.with_columns(rank=worse + (BRAND == "B")))
    assert "only the answers with a value: 24 and 72. Lower is better." in result.blocks()[0]
    assert result.decomposition.scores[0].lower < 0
    assert re.search(r">1\.0+ to \d", result.html)


def test_an_adjusted_score_is_not_passed_off_as_a_count():
    table = study(either(PROMPT < 6, 0.9, 0.1), brand="AB")
    assert "allowing for gaps in the data" in said(table.filter((BRAND == "A") | (PROMPT < 10)))
    assert "gaps" not in said(table)


def test_an_evaluation_is_tested_over_its_items_and_has_no_brands():
    table = study(either(MODEL == "m2", 0.9, 0.3), brand="A", prompt="xyz", item=range(20), repeat=[0])
    table = table.select("model", "prompt", "item", correct="mentioned")
    result = askagain.report(table, object="model", facets="prompt,item", outcome="correct")
    assert (result.leads[0].sampled, result.leads[0].units) == ("item", 20)
    assert "Higher is taken to be better" in result.blocks()[0]
    unaided = askagain.report(table, outcome="correct").to_dict()
    assert (unaided["title"], "--object" in unaided["opening"][0]["text"]) == ("Correct in AI answers", True)
    assert "could be a facet: item" in unaided["cautions"][0]


def test_one_answer_has_no_source_of_noise_and_equal_rounds_are_not_too_few():
    one = pl.DataFrame({"prompt": ["p"], "text": ["Acme is good"]})
    assert "come from? These data cannot say." in said(one, brands="Acme,Globex")
    assert "What changed? Nothing moved." in said(study(2, date=WEEKS[:2]))


def test_a_brand_in_two_markets_is_one_brand():
    rivals = {"cars": "Acme Globex", "banks": "Acme Initech", "shoes": "Hooli Umbrella", "tea": "Stark Wayne"}
    generator = np.random.default_rng(0)
    rows = [
        (
            topic,
            f"{topic} {prompt}",
            repeat,
            " and ".join(["Some", *(n for n in names.split() if generator.random() < 0.7)]),
        )
        for (topic, names), prompt, repeat in product(rivals.items(), range(4), range(4))
    ]
    answers = pl.DataFrame(rows, ["topic", "prompt_id", "repeat", "text"], orient="row")
    result = askagain.report(answers, brands=["Nobody", *sorted(set(" ".join(rivals.values()).split()))])
    assert "7 brands (counted in each topic where they compete, which makes 8)" in result.decomposition.description
    assert "(64 queries in all for 4 topics)" in result.plan.advice
    assert "<b>7</b> brands" in result.html
    assert "Not ranked, because no topic's answers name them: Nobody." in result.blocks()
    assert "Each topic is a market of its own" in result.blocks()[0]
    assert "topic \N{MULTIPLICATION SIGN}" not in result.html.lower()
    assert not [note for note in result.notes if "--outcome" in note]


def test_the_plan_is_in_money_if_the_study_has_prices(tmp_path):
    models = "".join(
        f'[[models]]\nname = "{name}"\nprovider = "simulated"\nprice = {{ input = {price}, output = {price} }}\n'
        for name, price in (("dear", 50), ("cheap", 1))
    )
    prompts = "".join(f'[[prompts]]\nid = "p{n}"\ntext = "Which carrier is best for job {n}?"\n' for n in range(6))
    (path := tmp_path / "study.toml").write_text(f'brands = ["Acme", "Globex"]\nrepeats = 2\n{models}{prompts}')
    askagain.collect(path)
    result = askagain.report(path)
    assert result.plan.today.cost == pytest.approx(askagain.plan(path, study=path).today.cost)
    assert 0 < result.plan.designs[0].cost <= result.plan.today.cost
    assert "cost, in dollars" in result.html


def test_a_skipped_sensitivity_check_says_how_to_get_it(crowded_report):
    assert re.search("slow at this size. To get it, run askagain decompose FILE --sensitivity", crowded_report.html)


def test_the_figures_are_those_of_the_other_commands_or_a_note_says_why_not():
    rows = askagain.simulate_panel(visibility=(0.6, 0.3), prompts=8, repeats=2, weeks=1)
    result = askagain.report(rows)
    assert result.plan.designs == askagain.plan(rows, shared_answers=True).designs != askagain.plan(rows).designs
    assert "--shared-answers" in result.html
    unranked = askagain.report(rows.drop("rank"))
    assert (unranked.plan.designs, unranked.notes) == (askagain.plan(rows.drop("rank")).designs, ())
