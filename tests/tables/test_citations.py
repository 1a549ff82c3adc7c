import csv
import json
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askagain.tables.citations import read_citations
from askagain.tables.json_records import read_json
from askagain.tables.table import ListTable, PandasTable, PolarsTable
from askagain.tables.urls import NoSource, read_link

GEMINI = "https://vertexaisearch.cloud.google.com/grounding-api-redirect/AbC-123="
A, B = "https://a.com/x", "https://b.org/y"

LINKS = {
    "HTTP://WWW.Acme.COM.:80/Docs/#top": ("https://acme.com/Docs", "acme.com"),
    "https://ann:secret@acme.com:8443/a/../b": ("https://acme.com:8443/b", "acme.com"),
    "https://acme.com/?UTM_Medium=x&size=2&amp;gclid=1&id=7&srsltid=z": ("https://acme.com?id=7&size=2", "acme.com"),
    "https://acme.com/s?q=red+shoe&ref=main": ("https://acme.com/s?q=red%20shoe&ref=main", "acme.com"),
    "https://acme.com/s?q=c%2b%2b&ref=chatgpt.com": ("https://acme.com/s?q=c%2B%2B", "acme.com"),
    "https://acme.com/caf%c3%a9/%7Eann%2fb": ("https://acme.com/caf%C3%A9/~ann%2Fb", "acme.com"),
    "https://acme.com/café": ("https://acme.com/caf%C3%A9", "acme.com"),
    "https://shop.BÜCHER.de/a": ("https://shop.xn--bcher-kva.de/a", "xn--bcher-kva.de"),
    "xn--bcher-kva.de": (None, "xn--bcher-kva.de"),
    "a.b.xn--55qx5d.cn": (None, "b.xn--55qx5d.cn"),
    "www.Acme.co.jp": (None, "acme.co.jp"),
    "acme.com/pricing": ("https://acme.com/pricing", "acme.com"),
    "https://www.gov.uk/tax": ("https://gov.uk/tax", "gov.uk"),
    "https://ann.github.io": ("https://ann.github.io", "ann.github.io"),
    "docs.acme.example": (None, "acme.example"),
    "docs.acme.newsuffix": (None, "acme.newsuffix"),
    "http://192.0.2.7/a": ("https://192.0.2.7/a", "192.0.2.7"),
    "https://www.youtube.com/watch?t=9&v=aB1": ("https://youtube.com/watch?v=aB1", "youtube.com"),
    "https://en.wikipedia.org/wiki/Paris,_Texas_(film)": (
        "https://en.wikipedia.org/wiki/Paris,_Texas_(film)",
        "wikipedia.org",
    ),
    "https://www.google.com/maps/@48.8,2.3,17z": ("https://google.com/maps/@48.8,2.3,17z", "google.com"),
    "https://acme.com/router,review-1.html;v=2": ("https://acme.com/router,review-1.html;v=2", "acme.com"),
    "https://acme.com/vs?sites=a.com,b.com": ("https://acme.com/vs?sites=a.com,b.com", "acme.com"),
    "https://acme.com/ann's": ("https://acme.com/ann's", "acme.com"),
    "https://developers.google.com/search": ("https://developers.google.com/search", "google.com"),
    "https://www.google.co.uk/url?sa=t&q=https%3A%2F%2Fa.com%2Fx%3Futm_id%3D1": (A, "a.com"),
    "https://www.bing.com/ck/a?!&&p=1&u=a1aHR0cHM6Ly9hLmNvbS94&ntb=1": (A, "a.com"),
    "//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.com%2Fx": (A, "a.com"),
    "https://r.search.yahoo.com/_ylt=1/RU=https%3a%2f%2fa.com%2fx/RK=2": (A, "a.com"),
}


def read(table, columns=(0,), rows=None):
    rows, notes = np.arange(table.height) if rows is None else np.array(rows, np.intp), []
    found = read_citations(table, columns, rows, notes)
    pages = [found.pages[code] if code >= 0 else None for code in found.page]
    domains = [found.domains[code] for code in found.domain]
    assert (found.pages, found.domains) == (sorted(set(pages) - {None}), sorted(set(domains)))
    return list(zip(found.position.tolist(), pages, domains, strict=True)), notes


def table_of(*cells):
    return ListTable({"sources": list(cells)}, str)


@pytest.mark.parametrize(("text", "link"), LINKS.items())
def test_a_link_has_one_page_and_one_domain(text, link):
    assert read_link(text) == link


@pytest.mark.parametrize(
    "text", ["", "7", "4.5", "Acme", "e.g.", "Node.js", "notes.pdf", "ann@acme.com", "ftp://a.com", "https://", "a..b"]
)
def test_other_text_is_no_link(text):
    assert read_link(text) is NoSource.NOT_A_LINK


@pytest.mark.parametrize(
    "text",
    [GEMINI, "https://chatgpt.com/?hints=search&q=a.com", f"google.de/search?q={A}", "https://bing.com/ck/a?u=a1x"],
)
def test_a_provider_is_no_source(text):
    assert read_link(text) is NoSource.PROVIDER


@pytest.mark.parametrize(
    "cell",
    [
        f"[a.com]({A}), ([[2]]({B}))",
        f'1. [The "best", by c.com]({A} "On d.com")\n2. <{B}>.',
        f"[{A}, {B}]",
        f'"{A}","{B}"',
        "a.com/x,b.org/y",
        f"{A}?utm_source=chatgpt.com,www.b.org/y",
        f"https://ann:se,cr;et@a.com/x,{B}",
        f'["Best" tools]({A}) [More]({B})',
        f"{A}; NA ;{B}",
        f"array(['{A}',\n '{B}'], dtype='<U15')",
        f"[np.str_('{A}'), None, np.str_('{B}')]",
        f"[None, '{A}', '{B}', 'https://c.com/cut-sho",
        f"[{{'url': '{A}', 'n': 1}}\n {{'title': 'it\\'s \"c.com\"', 'url': '{B}'}}]",
        json.dumps([{"url": A, "icon": {"url": "https://c.com/i.png"}}, {"url": B}]),
        json.dumps([{"url": A}, {"url": B}], separators=(",", ":")),
        repr([{"url": A, "snippet": '"url": "https://c.com"'}, {"link": B}]),
        json.dumps([A, B]).replace("/", "\\/"),
        [{"URL": A, "snippet": "see https://c.com"}, {"url": None, "href": B, "domain": "c.com"}],
        [{"web": {"uri": A}}, {"type": "url_citation", "url_citation": {"url": B}}],
        [f"[c.com]({A})", None, "", f"Best of c.com: {B}", "Best of c.com", "\ud83d"],
    ],
)
def test_a_cell_is_split_into_its_links(cell):
    assert read(table_of(cell))[0] == [(0, A, "a.com"), (0, B, "b.org")]


@pytest.mark.parametrize("cell", ["a.com,b.org", "a.com;b.org|", "[a.com, b.org]", "{a.com,b.org}", ["a.com, b.org"]])
def test_bare_domains_have_no_page(cell):
    assert read(table_of(cell)) == ([(0, None, "a.com"), (0, None, "b.org")], [])


def test_a_member_of_a_list_is_not_split():
    found, _ = read(table_of(["https://a.com/my file,b.org"]))
    assert found == [(0, "https://a.com/my%20file,b.org", "a.com")]


def test_empty_cells_need_no_note():
    assert read(table_of(None, "", " ", "[]", "[ ]", [], "NA", "<NA>", "null", "[null]", float("nan"), {})) == ([], [])
    for empty in ([None], [[]], [[None]], [float("nan")]):
        assert read(PolarsTable(pl.DataFrame({"sources": empty}))) == ([], [])
    assert read(table_of(A), rows=[]) == read(PolarsTable(pl.DataFrame({"sources": [[A]]})), rows=[]) == ([], [])


def test_columns_are_joined_on_the_chosen_rows_and_repeats_count():
    table = PolarsTable(pl.DataFrame({"one": [A, "c.com", None], "two": [[A, B], ["junk"], [B]], "three": None}))
    expected = [(0, B, "b.org"), (1, A, "a.com"), (1, A, "a.com"), (1, B, "b.org")]
    assert read(table, (0, 1, 2), [2, 0]) == (expected, [])


@pytest.mark.parametrize(
    "store", [table_of, lambda cell: table_of(repr(cell)), lambda cell: PolarsTable(pl.DataFrame({"sources": [cell]}))]
)
def test_an_object_names_the_source_behind_a_redirect(store):
    cell = [
        {"uri": GEMINI, "title": "a.com", "domain": None},
        {"uri": GEMINI, "title": "A guide", "domain": "b.org"},
        {"uri": GEMINI, "title": "A guide", "domain": None},
        {"uri": None, "title": "c.com", "domain": None},
        {"uri": None, "title": "c.com", "domain": "d.com"},
    ]
    found, (other, provider) = read(store(cell))
    assert found == [(0, None, "a.com"), (0, None, "b.org"), (0, None, "d.com")]
    assert "1 item with no URL" in other
    assert "1 item with a provider's" in provider


@pytest.mark.parametrize(
    "cell",
    [
        [{"url": A, "cited": True}, {"url": B, "cited": False}],
        [{"url": A, "isCited": None}, {"url": B, "isCited": 0}],
        [{"url": A, "retrieved_only": False}, {"url": B, "retrieved_only": True}],
        [{"url": A, "type": "web_search_result_location"}, {"url": B, "type": "web_search_result"}],
        [{"url": A, "kind": "retrieved", "cited": "yes"}, {"url": B, "kind": "retrieved", "cited": None}],
        {"cited": [A], "retrieved": [A, B]},
    ],
)
def test_a_page_that_was_only_retrieved_is_not_cited(cell):
    texts = [table_of(write(cell)) for write in (json.dumps, repr)]
    for table in (table_of(cell), *texts, PolarsTable(pl.DataFrame({"sources": [cell]}))):
        assert read(table) == ([(0, A, "a.com")], [])


def test_other_items_are_counted_without_showing_a_password():
    _, notes = read(table_of([A, "ftp://ann:secret@a.com"], ["A guide"], ["A guide"]))
    assert notes == ["In sources, left out 3 items with no URL or domain, such as 'ftp://a.com'."]


@pytest.mark.parametrize("counts", [[3, 0], [3.0, None], ["3", "0"]])
def test_counts_are_not_citations(counts):
    note = "No citations were read: sources holds no URL or domain, but values such as '3'."
    assert read(PolarsTable(pl.DataFrame({"sources": counts}))) == ([], [note])


def every_table(lists):
    objects = [[{"title": "On c.com, d.com", "url": url} for url in urls] for urls in lists]
    for cells in (lists, objects):
        yield table_of(*cells)
        yield PolarsTable(pl.DataFrame(pa.table({"sources": cells})))
        yield PandasTable(pa.table({"sources": cells}).to_pandas(types_mapper=pd.ArrowDtype))
        for write in (tuple, np.array, json.dumps, repr, lambda cell: str(np.array(cell))):
            yield PandasTable(pd.DataFrame({"sources": pd.Series(map(write, cells))}))
    for separator in (", ", "; ", " | ", " ", "\r\n"):
        yield PolarsTable(pl.DataFrame({"sources": [separator.join(urls) for urls in lists]}))
    yield table_of(*[",".join(f"[c.com, too]({url})" for url in urls) for urls in lists])
    # With no space, a domain after a query could be a part of it.
    if all(url.lower().startswith("http") for urls in lists for url in urls):
        yield from (table_of(*map(separator.join, lists)) for separator in ",;|")


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from(list(LINKS)), max_size=4), min_size=1, max_size=4))
def test_every_way_of_writing_the_lists_gives_the_same_citations(lists):
    expected = [(row, *LINKS[url]) for row, urls in enumerate(lists) for url in urls]
    for table in every_table(lists):
        assert read(table) == (expected, [])


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"[]{}()'\",:;|\\/ %@?.\né", "https://", "a.com", "url", "xn--"])).map("".join))
def test_any_text_can_be_read(text):
    read(table_of(text, [text]))


def test_shared_pairs(shared_data):
    with shared_data("../cases/citations.tsv").open(encoding="utf-8") as file:
        for case in csv.DictReader(file, delimiter="\t"):
            same = [one == other for one, other in zip(*map(read_link, (case["first"], case["second"])), strict=True)]
            assert same == [case["same_page"] == "1", case["same_domain"] == "1"], case


@pytest.mark.parametrize("name", ["project-tools", "consumer-products"])
def test_real_answers_keep_every_source(shared_data, name):
    text = shared_data(f"{name}/answers.jsonl").read_text(encoding="utf-8")
    cells = [json.loads(line)["citations"] for line in text.split("\n") if line]
    hosts = [(row, urlsplit(url).hostname) for row, cell in enumerate(cells) for url in cell]
    sources = [(row, host) for row, host in hosts if host not in ("chatgpt.com", "images.openai.com")]
    table = read_json(text)
    found, _ = read(table, [table.names.index("citations")])
    assert [row for row, _, _ in found] == [row for row, _ in sources]
    assert all(f".{host}".endswith(f".{domain}") for (_, host), (_, _, domain) in zip(sources, found, strict=True))
