import pytest

from askagain.scoring.audit import Audit, Form, NearMiss, UntrackedName
from askagain.scoring.brands import read_brands
from askagain.scoring.mentions import Matcher


def audited(names, texts, languages=None, chunk=2):
    brands = read_brands(names)
    matcher, audit = Matcher(brands), Audit(brands)
    for first in range(0, len(texts), chunk):
        part, labels = texts[first : first + chunk], languages and languages[first : first + chunk]
        audit.add(part, labels, matcher.find(part, labels))
    return audit.result()


def test_forms_are_counted_by_language_across_chunks():
    result = audited("InPost", ["InPost, InPostem", "InPost", "Wyślij InPostem."], ["pl", "en", "pl"])
    assert result.forms == (
        Form("InPost", "en", "InPost", 1),
        Form("InPost", "pl", "InPostem", 2),
        Form("InPost", "pl", "InPost", 1),
    )
    assert (result.answers, result.near_misses, result.complete) == (3, (), True)


@pytest.mark.parametrize(
    ("text", "form", "reason"),
    [
        ("Boltzmann wrote it.", "Boltzmann", "a longer word"),
        ("It is in Bolton and that is far.", "Bolton", "not an ending of this language"),
        ("Tighten the bolt.", "bolt", "in lower case"),
        ("Bolt the door.", "Bolt", "used as an ordinary word"),
        ("See https://example.org/Bolt", "Bolt", "in an address or a citation"),
        ("I know nothing about Bolt.", "Bolt", "the answer says it doesn't know the brand"),
        ("Read the Bolt Report.", "Bolt", "in an exclusion"),
        ("Try Bolt Food.", "Bolt", "part of another brand's name"),
    ],
)
def test_near_misses_say_why(text, form, reason):
    result = audited([{"name": "Bolt", "exclusions": ["Bolt Report"]}, "Bolt Food"], [text] * 3)
    assert result.near_misses == (NearMiss("Bolt", form, reason, 3),)


def test_untracked_names_leave_out_tracked_ones_headings_and_sources():
    text = "## Things to Consider\nMost people like Acme Pro, or else they choose Wizz Air ([Reuters](https://x.org))."
    result = audited("Acme", [text, text, text, "Some people like Hooli."])
    assert result.untracked == (UntrackedName("Wizz Air", 3, 0.75),)


def test_a_name_listed_after_a_tracked_one_is_reported():
    assert audited("Acme", ["**Acme**, **Kiwi.com**"] * 2).untracked == (UntrackedName("Kiwi.com", 2, 1.0),)


def test_a_sample_stands_for_all_answers_however_they_are_chunked():
    texts = ["Many people like Globex."] * 2000 + ["Many people like Hooli.", "No name."] * 3000
    result = audited("Acme", texts, chunk=777)
    assert result == audited("Acme", texts, chunk=8000)
    assert result.sampled_answers < 2500
    shares = {each.name: each.share for each in result.untracked}
    assert shares == pytest.approx({"Globex": 2 / 8, "Hooli": 3 / 8}, abs=0.03)


def test_rare_forms_are_forgotten_and_the_result_says_so(monkeypatch):
    monkeypatch.setattr("askagain.scoring.audit._MOST_KEYS", 10)
    result = audited("Acme", [f"Acmeville Acme{number}" for number in range(100)])
    assert not result.complete
    assert len(result.near_misses) <= 10
    assert result.near_misses[0] == NearMiss("Acme", "Acmeville", "a longer word", 100)


def test_no_answers():
    result = audited("Acme", [])
    assert (result.forms, result.untracked, result.answers) == ((), (), 0)
