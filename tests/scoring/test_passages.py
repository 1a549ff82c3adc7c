"""Which words of an answer count for a brand. The cases are model-labelled."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askagain.scoring.passages import brand_passages, whole_answer


def passages(text, name="Acme", other="Globex"):
    found = re.finditer(f"({re.escape(name)})|{re.escape(other)}", text)
    return brand_passages(text, [(0 if match[1] else 1, *match.span()) for match in found])[0]


@pytest.mark.parametrize(
    ("before", "sentence", "after"),
    [
        ("Globex is bad. ", "Acme is good!", " Buy now."),
        ("Hm. ", "Dr. Lee of the U.S. Army likes Acme, e.g. Version 2.5 vs. Version 3.", " Fine."),
        ("Gut. ", "Acme liefert z. B. Pakete am 3. Mai.", " Globex nicht."),
        ("It costs $10. ", "Acme is No. 1 here.", " I say no."),
        ("Tak. ", "Acme ma m.in. Paczkomaty.", " Globex nie."),
        ("Globex很差。", "Acme很好\uff01", "再见。"),
        ("「悪い。」", "Acmeは良い。", "以上。"),
        ("यह बुरा है। ", "Acme अच्छा है।", " बस।"),
        ("هل هو جيد؟ ", "Acme ممتاز.", " شكرا."),
        ("나쁘다. ", "Acme는 좋다.", " 끝."),
        ("It suits most platforms.", "Acme is cheap.", "Others are not."),
    ],
)
def test_a_sentence(before, sentence, after):
    assert passages(before + sentence + after) == [sentence]


@pytest.mark.parametrize("name", ["Monday.com", "monday.com", "Yahoo!", "St. Louis Co. Bread", "E*TRADE", "C#"])
def test_marks_in_a_name_end_nothing(name):
    assert passages(f"Take care. {name} Pro is fine. Bye.", name) == [f"{name} Pro is fine."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- Try Acme. It is fast.\n- Globex is slow.", ["Try Acme. It is fast."]),
        ("• Try Acme.\r\n  It is fast.\r\n• Other", ["Try Acme.\nIt is fast."]),
        ("We think Acme is\nvery good. Bye.", ["We think Acme is very good."]),
        ("| Tool | Verdict |\n|---|:-:|\n| **Acme** | Fast |\n| Globex | Slow |", ["Acme, Fast"]),
        ("| | Acme | Globex |\n|-|-|-|\n| Price | low | high |", ["Acme\nPrice: low"]),
        ("## 1. Acme\n\nFast.\n\n- Cheap\n\n### Cons\nUgly.\n\n## Others\nSlow.", ["Acme\nFast.\nCheap\nCons\nUgly."]),
        ("## Best overall: Acme (free)\nFast.\n\n---\nBye.", ["Best overall: Acme (free)\nFast."]),
        ("## Alternatives to Acme\nThese are better.", ["Alternatives to Acme"]),
        ("**Acme**\n- Fast\n- Cheap\n\n**Initech**\n- Slow", ["Acme\nFast\nCheap"]),
        ("**Acme**\n- Fast\n\n**Cons:**\n- Ugly\n\nWhat do you need?", ["Acme\nFast\nCons:\nUgly"]),
        ("**Acme**: fast. It is cheap. Globex is slow.", ["Acme: fast. It is cheap."]),
        ("1. **Acme X2 Jacket**\n\n   * Warm\n\n2. **Initech**\n   * Cold", ["Acme X2 Jacket\nWarm"]),
        ("1. **Acme**\n- Warm\n2. **Initech**\n- Cold", ["Acme\nWarm"]),
        ("**1. Acme**\n\nWarm.\n\n**2. Initech**\n\nCold.", ["Acme\nWarm."]),
        ("1. **Globex**\n2. **Acme**\n\nAvoid spreadsheets.", ["Acme"]),
        ("**Acme**\n- Acme is fast\n\n**Globex**\n- Slower than Acme", ["Acme\nAcme is fast", "Slower than Acme"]),
        ("[Acme](https://a.example/x_(y)) is *good*.[1][2] Bye.", ["Acme is good."]),
        ("`Acme` &amp; co are \\$5 ([a.example](https://a.example)). Bye.", ["Acme & co are $5."]),
        ("See Acme at https://a.example/Great. Bye.", ["See Acme at."]),
    ],
)
def test_structure_and_markup(text, expected):
    assert passages(text) == expected


def test_the_whole_answer_loses_only_its_markup():
    text = "# Tools\n\n> **Acme** is _good_.[^1]\n\n---\n![logo](a.png)\n1. Buy it\n\n[1]: https://a.example"
    assert whole_answer(text) == "Tools\nAcme is good.\nBuy it"


PIECES = [
    "\n",
    "\n\n",
    "\r\n",
    " ",
    "**",
    "# ",
    "- ",
    "1. ",
    "|",
    "|-|",
    "---",
    ". ",
    "。",
    ":",
    "word",
    "😀",
    "\0",
    "\t",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, " Acme ", " Globex "]), max_size=25), st.integers(0, 25))
def test_every_passage_names_the_brand_and_has_no_markup(pieces, position):
    pieces.insert(position, " Acme ")
    found = passages("".join(pieces))
    assert found
    assert all("Acme" in passage and "**" not in passage and "\0" not in passage for passage in found)
