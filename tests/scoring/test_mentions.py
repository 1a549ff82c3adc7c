# ruff: noqa: RUF001
import random
import re
import time
import tracemalloc
import unicodedata

import pytest

from askagain.scoring.brands import Brand, read_brands
from askagain.scoring.mentions import Matcher, first_mentions


def named(brands, text, language=""):
    brands = read_brands(brands)
    found = Matcher(brands).find([text], [language])
    return [(brands[b].name, text[s:e]) for b, s, e in zip(found.brand, found.start, found.end, strict=True)]


def rows(matches):
    return list(zip(matches.text, matches.brand, matches.start, matches.end, strict=True))


@pytest.mark.parametrize(
    ("brand", "text", "form"),
    [
        ("InPost", "🙂 W InPoście odbierzesz ją.", "InPoście"),
        ("HP", "Buy **HP’s** laptop.", "HP’s"),
        ("DPD", "Küldd a DPD-vel.", "DPD-vel"),
        ("Trendyol", "Trendyol'dan aldım.", "Trendyol'dan"),
        ("Klarna", "A Klarna-style plan.", "Klarna"),
        ("C++", "Learn C++.", "C++"),
        ("Alza.cz", "Kupte na Alza.cz dnes.", "Alza.cz"),
        ("Poczta Polska", "Idź do Poczty Polskiej.", "Poczty Polskiej"),
        ("小米", "İß𠮷我推荐小米手机。", "小米"),
        ("小米", "\ud83d 小米", "小米"),
        ("Nestlé", unicodedata.normalize("NFD", "Café Nestlé, sí"), unicodedata.normalize("NFD", "Nestlé")),
        ("Revolut", "Try Revo\u00adlut.", "Revo\u00adlut"),
    ],
    ids=ascii,
)
def test_span_covers_the_form_as_written(brand, text, form):
    assert named([brand], text) == [(brand, form)]


def test_longest_name_wins():
    text = "Uber Eats is not Uber, Canvas is not Canva, and C++ is not C."
    names = ["Uber Eats", "Uber", "Canvas", "Canva", "C++", "C"]
    assert named(sorted(names), text) == [(name, name) for name in names]


def test_a_shortened_name_that_two_brands_share_counts_for_neither():
    assert named("Alza.cz,Alza.sk", "Kupte v Alze nebo na Alza.sk.") == [("Alza.sk", "Alza.sk")]


def test_aliases_inflect_too():
    assert named({"Yandex": ["Яндекс"]}, "Yandex: в Яндексе") == [("Yandex", "Yandex"), ("Yandex", "Яндексе")]


def test_an_exclusion_binds_its_own_brand_and_place():
    brands = [Brand("Jordan", exclusions=("Michael Jordan", "river")), Brand("Nike")]
    text = "Michael Jordan wore Nike. The Jordan is a river that Nike ignores. Buy Jordan shoes."
    assert [name for name, _ in named(brands, text)] == ["Nike", "Nike", "Jordan"]


def test_a_disclaimer_covers_its_list_and_no_more():
    text = "Try Hooli. I have no information about Acme, Globex or Initech, but Umbrella Corp is good."
    assert [name for name, _ in named("Acme,Globex,Initech,Hooli,Umbrella Corp", text)] == ["Hooli", "Umbrella Corp"]


def test_a_clear_mention_settles_an_unclear_one():
    assert named("Dove", "Dove lotion lasts.", "en") == []
    assert len(named("Dove", "Dove lotion lasts, so I buy Dove.", "en")) == 2


@pytest.mark.parametrize(
    ("label", "count"), [("hu", 1), ("hu-HU", 1), (" Hungarian", 1), ("magyar", 1), ("en_GB", 0), ("", 1), ("??", 1)]
)
def test_the_language_label_decides_an_ending(label, count):
    assert len(named("Bolt", "Bolton", label)) == count


def test_the_text_overrules_a_wrong_label():
    assert named("InPost", "Paczkę nadasz w InPoście i to się opłaca.", "en") == [("InPost", "InPoście")]


def test_rank_is_the_order_of_first_mention():
    texts = ["https://acme.com lists Globex, Acme, Globex and Hooli.", "", "Hooli"]
    found = first_mentions(Matcher(read_brands("Acme,Globex,Hooli")).find(texts))
    assert list(zip(*found, strict=True)) == [(0, 1, 1), (0, 0, 2), (0, 2, 3), (2, 2, 1)]


@pytest.mark.parametrize("texts", [[], [""], ["", "..."], ["小"]])
def test_nothing_to_find(texts):
    matches = Matcher(read_brands("Acme,Wizz Air")).find(texts)
    assert len(matches) == 0
    assert [len(column) for column in first_mentions(matches)] == [0, 0, 0]


def test_languages_must_match_texts():
    with pytest.raises(ValueError, match="as many languages"):
        Matcher([Brand("Acme")]).find(["a", "b"], ["en"])


@pytest.mark.parametrize("seed", range(5))
def test_plain_names_in_plain_prose_match_as_a_regular_expression_does(seed):
    generator = random.Random(seed)
    names = sorted({"".join(generator.choices("bdgklmz", k=3)).title() + "oq" for _ in range(30)})
    words = [*names, *(f"x{name}" for name in names), *(f"{name}qq" for name in names), "żółć", "🙂", "with"]
    texts = [
        "".join(generator.choice(words) + generator.choice([" ", ", ", "\n", "** "]) for _ in range(200))
        for _ in range(300)
    ]
    expected = [
        (index, names.index(match[0]), *match.span())
        for index, text in enumerate(texts)
        for match in re.finditer(rf"\b(?:{'|'.join(names)})\b", text)
    ]
    assert rows(Matcher(read_brands(names)).find(texts)) == expected


PIECES = [
    *["Acme", "acme", "Wise", "wise", "Wizz", "Air", "Monday", "Boltban", "C", "++", ".NET", ".com", "小米", "ソニー"],
    *["I know nothing about ", "Sources:", "https://", "[", "]", "(", ")", "**", "'s", "- ", "\u0301", "\0", "river"],
    *[" ", " ", " ", " ", "\n", ". ", ", ", "the ", "Tuesday", "és ", "\ud800"],
]
BRANDS = [Brand("Acme", exclusions=("river",)), *read_brands("Wise,Wizz Air,monday.com,Bolt,C++,.NET,小米,ソニー")]


@pytest.mark.parametrize("seed", range(5))
def test_each_text_is_judged_alone_and_spans_never_overlap(seed):
    generator = random.Random(seed)
    texts = ["".join(generator.choices(PIECES, k=generator.randrange(14))) for _ in range(300)]
    matcher = Matcher(BRANDS)
    together = rows(matcher.find(texts))
    assert len(together) > 50
    assert together == [(index, *row[1:]) for index, text in enumerate(texts) for row in rows(matcher.find([text]))]
    position = (0, 0)
    for text, _, start, end in together:
        assert position <= (text, start)
        assert 0 <= start < end <= len(texts[text])
        position = (text, end)


@pytest.mark.parametrize(
    "unit",
    ["[", "([", "](", "[a](b)", ". [a](b)", "\n[", "\nSources:", "://(", "a.", "Acme.", "Wise ", "Acme", "ソニー", " "],
)
def test_time_is_linear_on_odd_text(unit):
    matcher = Matcher(BRANDS)

    def seconds(repeats):
        began = time.process_time()
        matcher.find([f"I know nothing about Wise. Acme {unit * repeats} Wizz Air"])
        return time.process_time() - began

    # Ten times the text would take a hundred times as long if a rule were quadratic.
    assert seconds(30_000) < 30 * seconds(3_000) + 0.1


def test_memory_does_not_grow_with_new_forms(monkeypatch):
    monkeypatch.setattr("askagain.scoring.matching.scan._CACHED_FORMS", 100)
    matcher = Matcher([Brand("Acme")])
    held = []
    tracemalloc.start()
    for chunk in range(6):
        matcher.find([f"Acme{chunk}x{number} and Acme" for number in range(1000)])
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[1] < 100_000
