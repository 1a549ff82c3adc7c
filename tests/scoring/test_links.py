import csv
import json
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askagain.errors import AskAgainError
from askagain.scoring.links import is_own, links_in
from askagain.tables.citations import read_citations
from askagain.tables.table import ListTable

A, B = "https://a.com/x", "https://b.org/y"
FILM = "https://en.wikipedia.org/wiki/Up_(2009_film)"
STYLES = [
    "[a guide]({})",
    '[see [1]]({} "On https://c.com")',
    "[https://c.com/label]({})",
    "[![logo](https://c.com/logo.png)]({})",
    "[guide](<{}>)",
    "([[1]]({}))",
    "Try it![[1]]({})",
    "<{}>",
    '<a href="{}">guide</a>',
    "See {}.",
    "(see {}), or",
    "({})",
    "[{}]",
    "**{}**!",
    "_{}_",
    "'{}'",
    "{}[2].",
    "| {}|cell |",
    "1. A guide: {}\r\n",
    '\n[1]: {} "On https://c.com"\n',
    "\n [Guide]: <{}>\r\n",
    "\n[^1]: {} is the source\n",
    "\n[3] {}\n",
    "详见{}。另见",
    "\uff08{}\uff09",
    "「{}」",
    "«{}»",
    "{}\u2014which",
    "{}?utm_source=chatgpt.com",
    "`code` and {} and `code`",
]


def cited(*texts):
    found = links_in(texts)
    assert found.pages == sorted({found.pages[code] for code in found.page if code >= 0})
    assert found.domains == sorted({found.domains[code] for code in found.domain})
    return list(zip(found.position.tolist(), found.urls(), strict=True))


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("url", [A, FILM, "https://a.com/router,review-1.html?id=7"])
def test_a_link_in_any_style(style, url):
    assert cited(style.replace("{}?", "{}&" if "?" in url else "{}?").format(url)) == [(0, url)]


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        (f"{A},{B}", [A, B]),
        (f"{A}({B})", [A, B]),
        (f"{A}、{B}\uff0c", [A, B]),
        (f"{A}에서 {B}を参照", [A, B]),
        ("https://ja.wikipedia.org/wiki/東京。", ["https://ja.wikipedia.org/wiki/%E6%9D%B1%E4%BA%AC"]),
        ("Go to www.a.com/x, or [B](b.org/y).", [A, B]),
        ("HTTPS://A.COM/x", [A]),
        ("https://www.a.comBest banks", ["https://a.com"]),
        (r"https://a.com/my\_page", ["https://a.com/my_page"]),
        ("https://youtube.com/watch?v=aB_.", ["https://youtube.com/watch?v=aB_"]),
        (f"https://www.google.com/url?q={A}", [A]),
        (f"[cut short]({A}", [A]),
        (f"```\n{B}\n```\n{A}", [A]),
        (f"Good ([A][1]), cheap ([A][1], [B][2]).\n\n[1]: {A}\n[2]: {B}", [A, B]),
        (f"Good ([A]({A})).\n\nSources: {A}#top, {B}", [A, B]),
        (f"![chart][c] [A][1]\n\n[C]: {B}\n[1]: {A}", [A]),
    ],
)
def test_where_a_link_starts_and_ends(text, urls):
    assert cited(text) == [(0, url) for url in urls]


@pytest.mark.parametrize(
    "text",
    [
        f"![photo]({A})",
        f'<img alt="photo" src="{A}">',
        f"Run `curl {A}`, or ``get `{A}` ``.",
        f"1. Run:\n   ```sh\n   curl {A}\n   ```",
        f"~~~\n[A]({A})",
        "Monday.com and Booking.com, or ann@www.a.com",
        "[Laptop]() [top](#top) [setup](setup.md) [docs](/docs) [mail](mailto:ann@a.com) [1] [2][3]",
        "http://localhost:3000/a https:// http://...",
        "[Shop](https://chatgpt.com/?hints=search&q=laptop)",
        "[a.com](https://vertexaisearch.cloud.google.com/grounding-api-redirect/AbC=)",
        "",
        "half an emoji \ud83d",
    ],
)
def test_what_is_no_citation(text):
    assert cited(text) == []


def test_positions_count_every_text():
    assert cited() == []
    assert cited(*[""] * 12_000, A, "none", f"{B} {A}") == [(12_000, A), (12_002, B), (12_002, A)]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from(STYLES), max_size=5), max_size=3))
def test_links_do_not_disturb_each_other(answers):
    texts = [" ".join(style.format(f"{A}{at}") for at, style in enumerate(styles)) for styles in answers]
    assert cited(*texts) == [(row, f"{A}{at}") for row, styles in enumerate(answers) for at in range(len(styles))]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"[]()<>!`'\"\\:_ \n東.", "https://", "www.", "a.com", "```"])).map("".join))
def test_no_text_spills_into_the_next(text):
    assert [url for row, url in cited(text, B) if row == 1] == [B]


@pytest.mark.parametrize(
    "unit", ["[", "![a]", "[a](", '[a](x "', "[`a` ", "``x`a`", "<img ", "http://a(", f"{A}[1]", "_"]
)
def test_unclosed_marks_take_linear_time(unit):
    start = time.process_time()
    links_in([f"{A} " + unit * (400_000 // len(unit))])
    assert time.process_time() - start < 5  # well under a second, where a quadratic search would take minutes


def test_shared_pairs(shared_data):
    with shared_data("../cases/citations.tsv").open(encoding="utf-8") as file:
        for case in csv.DictReader(file, delimiter="\t"):
            found = links_in([f"See [this]({case['first']}).", f"See {case['second']}."])
            assert found.position.tolist() == [0, 1]
            same = [len(found.pages) == 1, len(found.domains) == 1]
            assert same == [case["same_page"] == "1", case["same_domain"] == "1"], case


def test_real_answers_link_to_the_pages_that_their_collector_listed(shared_data):
    with shared_data("consumer-products/answers.jsonl").open(encoding="utf-8") as file:
        answers = [answer for answer in map(json.loads, file) if answer["model"] == "chatgpt"]
    table = ListTable({"citations": [answer["citations"] for answer in answers]}, str)
    listed = read_citations(table, [0], np.arange(len(answers)), [])
    expected = set(zip(listed.position.tolist(), listed.urls(), strict=True))
    found = set(cited(*(answer["text"] for answer in answers)))
    assert expected <= found
    assert len(found) < 1.01 * len(expected)  # the collector missed a few


SITES = [
    "https://www.acme.com/a",
    "https://shop.acme.com:8443",
    "acme.com",
    "https://notacme.com/acme.com",
    "https://acme.com.example.org/?site=.acme.com",
    "https://acme.example.org/a",
    "example.org",
    "https://github.com/Acme/tool",
    "https://github.com/acmeville",
    "https://xn--bcher-kva.de/a",
]


@pytest.mark.parametrize(
    ("domains", "own"),
    [
        *(([typed], [0, 1, 2]) for typed in ("acme.com", "WWW.Acme.com", " https://acme.com/ ", "*.acme.com")),
        (["acme.example.org"], [5]),
        (["shop.acme.com", "github.com/acme"], [1, 7]),
        (["bücher.de"], [9]),
        ([], []),
    ],
)
def test_own_citations(domains, own):
    found = read_citations(ListTable({"citations": SITES}, str), [0], np.arange(len(SITES)), [])
    assert np.flatnonzero(is_own(found, domains)).tolist() == own
    assert is_own(links_in([]), domains).tolist() == []


@pytest.mark.parametrize("typed", ["Acme", "", "acme corp.com"])
def test_a_name_is_no_domain(typed):
    with pytest.raises(AskAgainError, match="is not a domain"):
        is_own(links_in([A]), [typed])
