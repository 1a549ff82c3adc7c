"""The paper's Tables 5 and 6, and the worked examples of Brennan's Generalizability Theory (2001)."""

import json

import pytest
from planning.brute_force import FACETS, TABLE_4, typed

from askagain import decompose, plan


def evaluate(*sizes, **options):
    return plan(typed(TABLE_4), design=dict(zip(FACETS, sizes, strict=True)), **options)


@pytest.mark.parametrize(
    ("sizes", "extra", "after", "reduction", "per_query"),
    [
        ((1, 1, 5, 10), 25, 0.005866, 0.00030, 1.19e-5),
        ((1, 1, 10, 5), 25, 0.004914, 0.00125, 5.00e-5),
        ((1, 3, 5, 5), 50, 0.004497, 0.00167, 3.33e-5),
        ((4, 1, 5, 5), 75, 0.001541, 0.00462, 6.16e-5),
    ],
)
def test_table_5(sizes, extra, after, reduction, per_query):
    base, larger = evaluate(1, 1, 5, 5).designs[0], evaluate(*sizes).designs[0]
    removed = base.relative_error - larger.relative_error
    assert (base.queries, round(base.relative_error, 6)) == (25, 0.006163)
    assert larger.queries - base.queries == extra
    assert (round(larger.relative_error, 6), round(removed, 5)) == (after, reduction)
    assert round(removed / extra, 7) == per_query


@pytest.mark.parametrize(
    ("sizes", "queries", "g", "phi"),
    [
        ((1, 1, 1, 1), 1, 0.010, 0.007),
        ((1, 1, 1, 20), 20, 0.020, 0.010),
        ((1, 1, 5, 5), 25, 0.043, 0.013),
        ((1, 3, 5, 5), 75, 0.059, 0.015),
        ((8, 1, 1, 10), 80, 0.132, 0.060),
        ((8, 3, 15, 1), 360, 0.347, 0.102),
        ((8, 3, 5, 5), 600, 0.332, 0.100),
        ((8, 3, 15, 5), 1800, 0.362, 0.103),
        ((8, 3, 15, 10), 3600, 0.364, 0.103),
        ((8, 3, 15, 20), 7200, 0.365, 0.103),
    ],
)
def test_table_6(sizes, queries, g, phi):
    design = evaluate(*sizes).designs[0]
    # Half a printed digit, and a little for Table 4's own rounding: it gives 0.01351 where the paper has 0.013.
    assert [design.queries, design.g, design.phi] == pytest.approx([queries, g, phi], abs=0.00052)


def test_the_next_query_is_best_spent_on_a_language_and_worst_on_a_repeat():
    steps = evaluate(1, 1, 5, 5).next_levels
    assert (steps[0].facet, steps[-1].facet) == ("language", "repeat")
    assert steps[0].error_reduction == pytest.approx(0.006163 / 2, abs=1e-6)
    assert steps[-1].reduction_per_query == pytest.approx((0.014873 / 25 - 0.014873 / 30) / 5)


def test_any_language_and_these_eight():
    sampled, fixed = evaluate(8, 3, 15, 1), evaluate(8, 3, 15, 1, fixed="language")
    assert (round(sampled.designs[0].g, 2), round(fixed.designs[0].g, 2)) == (0.35, 0.92)
    for result in (sampled, fixed):
        text = " ".join(str(result).split())
        assert "its reliability is 0.35" in text
        assert "it is 0.92" in text


# The book's name for each term, and the options that describe the set.
BOOK = {
    "1": ({"person": "person", "item": "item", "residual": "person x item"}, {"facets": "item"}),
    "2": ({"person": "person", "residual": "item:person"}, {"facets": "item", "nested": "item=person"}),
    "3": (
        {
            "person": "person",
            "item": "i",
            "occasion": "o",
            "person:item": "person x i",
            "person:occasion": "person x o",
            "item:occasion": "i x o",
            "residual": "person x i x o",
        },
        {"facets": "item,occasion"},
    ),
    "4": (
        {
            "person": "person",
            "task": "t",
            "task:rater": "r:t",
            "person:task": "person x t",
            "residual": "person x (r:t)",
        },
        {"facets": "task,rater"},
    ),
}


@pytest.fixture
def book(shared_data):
    def read(key):
        expected = json.loads(shared_data("gtheory-classics/expected.json").read_text())[key]
        path = shared_data(f"gtheory-classics/{expected['file']}")
        return decompose(path, object="person", intervals="none", **BOOK[key[0]][1]), expected

    return read


@pytest.mark.parametrize("key", BOOK)
def test_the_books_components(book, key):
    result, expected = book(key)
    found = {BOOK[key][0][component.term]: component.variance for component in result.components}
    # The book works from mean squares rounded to four places.
    assert found == pytest.approx(expected["variance_components"], abs=1e-4)


@pytest.mark.parametrize(
    ("key", "design", "fixed"),
    [
        ("1", "item=12", None),
        ("2", "item=8", None),
        ("3", "item=4,occasion=2", None),
        ("3_fixed", "item=4,occasion=2", "item"),
        ("4", "task=3,rater=4", None),
        ("4_fixed", "task=3,rater=4", "task"),
    ],
)
def test_the_books_decision_studies(book, key, design, fixed):
    result, expected = book(key)
    stripped = typed({component.term: component.variance for component in result.components}, "person")
    # Typed components cannot name a facet that only the residual holds.
    for source in [result] if key == "2" else [result, stripped]:
        found = plan(source, design=design, fixed=fixed).designs[0]
        assert [found.g, found.phi] == pytest.approx([expected["E_rho2"], expected["Phi"]], abs=0.005)


@pytest.mark.parametrize("items", ["5", "10", "15", "20"])
def test_the_books_test_lengths(book, items):
    result, expected = book("1")
    found = plan(result, design={"item": items}).designs[0]
    assert [found.g, found.phi] == pytest.approx(expected["d_study"][items], abs=0.001)
