"""Whatever is typed or stored, a parser gives a result or an AskAgainError. FUZZ_EXAMPLES=3000 searches longer."""

import json
import os
from contextlib import suppress

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import askagain
from askagain.errors import AskAgainError
from askagain.scoring.brands import read_brands
from askagain.scoring.links import links_in
from askagain.scoring.mentions import Matcher
from askagain.scoring.passages import brand_passages
from askagain.tables.citations import read_citations
from askagain.tables.dates import read_span, read_times
from askagain.tables.numbers import read_numbers
from askagain.tables.scored import read_scored
from askagain.tables.table import ListTable

fuzzed = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 30)),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)


def made_of(words, most=10):
    """Mostly the parser's own words, which random characters would never spell."""
    word = st.sampled_from([*words.split(), " ", "\n"])
    anything = st.sampled_from(["\0", "\ud83d", "²", "٣", "İ", "ß", "\u0301", "\u200b", "😀"]) | st.characters()
    return st.lists(st.one_of(word, word, word, word, anything), max_size=most).map("".join)


OPTIONS = made_of(
    "brand language model repeat residual all m3 y en b1 , , : : = = = * x 0 1 2 -1 1.0 1e3 999999999999", 7
)
LINKS = r"""https:// http:// www. a.com b.co.uk xn-- . / // ? # & = % %2 @ : :99999 , ; | [ ] ( ) { } ]( ![ " ' \ \u
    ` < > _ [1] [1]: "url": 'url': null array( google.com/url?q= bing.com/ck/a?u=a1 /.. [::1]"""
PROSE = r"""Acme acme ACME Apple apple H&M C++ Škoda Skod 华为 's y ego . , - ! : ** # | --- 1. ( ) [ ] ](
    https:// .com &amp; I don't know about nothing <br> ``` \n"""
BRANDS = read_brands([{"name": "Apple", "exclusions": ["apple pie"]}, "Acme", "H&M", "C++", "Škoda", "华为"])
STUDY = pl.DataFrame(
    [
        (f"b{b}", language, f"m{m}", (b * b + m + r) % 5)
        for b in range(3)
        for language in ("en", "pl")
        for m in (0, 1)
        for r in (0, 1)
    ],
    ["brand", "language", "model", "y"],
    orient="row",
)
TYPED = {"components": [{"term": term, "variance": 0.01} for term in ("brand", "language", "brand:model", "residual")]}


def column(cells):
    return ListTable({"cell": cells}, str), np.arange(len(cells))


@fuzzed
@given(OPTIONS)
def test_terms(text):
    with suppress(AskAgainError):
        components = askagain.decompose(STUDY, terms=text, intervals="none").to_dict()["components"]
        assert sum(component["share"] for component in components) == pytest.approx(1)


@fuzzed
@given(
    st.sampled_from(["design", "max", "universe", "fixed", "setup", "price"]),
    made_of("language= model= repeat= ", 1),
    OPTIONS,
)
def test_designs(option, start, text):
    with suppress(AskAgainError):
        plan = askagain.plan(TYPED, **{option: start + text}).to_dict()
        assert all(design["queries"] >= 1 and 0 <= design["g"] <= 1 for design in plan["designs"])
        json.dumps(plan, allow_nan=False)


@fuzzed
@given(st.sampled_from(["where", "column", "facets"]), st.sampled_from(["", "language=", "y="]), OPTIONS)
def test_choices_of_rows_and_columns(option, start, text):
    with suppress(AskAgainError):
        table = read_scored(STUDY, **{option: start + text})
        assert len(table.values) + sum(table.left_out.values()) == STUDY.height


@fuzzed
@given(st.lists(made_of(LINKS), min_size=1, max_size=8))
def test_citations_and_links(cells):
    table, rows = column(cells)
    for found in (read_citations(table, [0], rows, []), links_in(cells)):
        assert all(url.startswith("https://") and url.isascii() for url in found.urls())
        assert found.position.tolist() == sorted(found.position)


def test_endless_redirects_and_brackets():
    """The first overflowed the stack, and the second took minutes."""
    table, rows = column(["http://google.com/url?q=" * 2000, "https://a.com/" + ")" * 500_000])
    assert read_citations(table, [0], rows, []).domains == ["a.com"]


@fuzzed
@given(st.lists(made_of(PROSE, 20), min_size=1, max_size=8), st.sampled_from(["", "en", "pl", "zh"]))
def test_mentions_and_their_passages(texts, language):
    found = Matcher(BRANDS).find(texts, [language] * len(texts))
    for at, text in enumerate(texts):
        spans = np.column_stack([found.brand, found.start, found.end])[found.text == at].tolist()
        assert all(0 <= start < end <= len(text) for _, start, end in spans)
        assert set(brand_passages(text, spans)) == {brand for brand, _, _ in spans}


@fuzzed
@given(
    made_of(
        "2026 2026-01-05 1/5/2026 01 13 31 99999999999999999999 - / . , : T Z W jan 10:30 24:00 pm +01:00 UTC 46000"
    )
)
@example("\ud83d")
def test_dates(text):
    table, rows = column([text])
    with suppress(AskAgainError):
        (moment,) = read_times(table, 0, rows)
        assert np.isnat(moment) or np.datetime64("1899-12-31") <= moment < np.datetime64("2100-01-02")
    with suppress(AskAgainError):
        start, end = read_span(text, "--split")
        assert start < end


@fuzzed
@given(st.lists(made_of("0 1 234 000 . . , , ' - + e E999 % # yes nan inf ( )", 5), min_size=1, max_size=2))
def test_numbers(cells):
    table, rows = column(cells)
    with suppress(AskAgainError):
        assert not np.isinf(read_numbers(table, 0, rows)).any()


@fuzzed
@given(
    st.sampled_from(
        ["", "brand,model,y\na,m,1\n", '[{"brand":"a","model":"m","y":1},', "\ufeff", "PK\x03\x04", "PAR1"]
    ),
    made_of(r'brand model y text a 1 , , ; " " { } [ ] : "brand": "y": "\ud83d" null Total ``` = sep=', 16),
)
def test_files(tmp_path_factory, start, text):
    (path := tmp_path_factory.getbasetemp() / "fuzzed").write_bytes((start + text).encode(errors="surrogatepass"))
    with suppress(AskAgainError):
        table = read_scored(path)
        assert len(table.values) + sum(table.left_out.values()) == table.rows_read
