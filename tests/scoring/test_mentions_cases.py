"""Model-labelled examples of each kind of hard case, with their language given and without."""

import csv
import json
from pathlib import Path

import pytest

from askagain.scoring.brands import Brand, read_brands
from askagain.scoring.mentions import Matcher, first_mentions


def rows_of(path, delimiter):
    with path.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE))


def misjudged(cases):
    matchers = {name: Matcher([Brand(name)]) for name in {case["brand"] for case in cases}}
    wrong = []
    for case in cases:
        text = case["text"].replace("\\n", "\n")
        matches = matchers[case["brand"]].find([text, text], [case["language"], ""])
        if set(matches.text) != ({0, 1} if case["named"] == "1" else set()):
            wrong.append(case)
    return wrong


CASES = rows_of(Path(__file__).with_name("mention_cases.tsv"), "\t")


@pytest.mark.parametrize("language", sorted({case["language"] for case in CASES}))
def test_own_cases(language):
    assert misjudged([case for case in CASES if case["language"] == language]) == []


def test_shared_cases(shared_data):
    cases = rows_of(shared_data("../cases/mentions.tsv"), "\t")
    assert cases
    assert misjudged(cases) == []


def test_agreement_with_the_labels_of_real_answers(shared_data):
    with shared_data("project-tools/answers.jsonl").open(encoding="utf-8") as lines:
        answers = [json.loads(line) for line in lines]
    labels = [row for row in rows_of(shared_data("project-tools/scored.csv"), ",") if row["mentioned"]]
    brands = read_brands(sorted({row["brand"] for row in labels}))
    texts, named, _ = first_mentions(Matcher(brands).find([answer["text"] for answer in answers]))
    found = {(answers[text]["answer"], brands[brand].name) for text, brand in zip(texts, named, strict=True)}
    agreeing = [((row["answer"], row["brand"]) in found) == (row["mentioned"] == "1") for row in labels]
    assert sum(agreeing) / len(agreeing) >= 0.98
