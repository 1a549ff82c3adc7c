"""The manual's examples run and print what it says, and its links lead somewhere."""

import doctest
import json
import re
import shlex
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]
FENCED = re.compile(r"(?ms)^```\w*\n(.*?)^```$")
SOURCE_HEADERS = {
    "answer": "run_id",
    "prompt": "prompt_text",
    "model": "model_requested",
    "repeat": "rep",
    "time": "ts",
    "text": "raw_response",
    "citations": "citation_urls",
}


def text_of(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return page.relative_to(PROJECT).as_posix()


def examples_of(page):
    return [block for block in FENCED.findall(text_of(page)) if re.search(r"(?m)^(>>>|\$ askagain) ", block)]


def links_of(page):
    """Each relative link's file and anchor."""
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", text_of(page)))
    targets = [target.partition("#") for target in re.findall(r"\]\(([^):]*)\)", prose)]
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in targets]


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCED.sub("", text_of(page)))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def as_downloaded(answers):
    """Our copy of geo-probe's answers has other headers than its source."""
    records = map(json.loads, answers.read_bytes().splitlines())
    return "\n".join(json.dumps({SOURCE_HEADERS.get(key, key): record[key] for key in record}) for record in records)


@pytest.mark.parametrize("page", [page for page in PAGES if examples_of(page)], ids=name_of)
def test_examples(page, command, demo, shared_data):
    if page.name == "public-data.md":
        Path("runs.jsonl").write_text(as_downloaded(shared_data("project-tools/answers.jsonl")))
    names = {}
    for block in examples_of(page):
        if ">>> " in block:
            example = doctest.DocTestParser().get_doctest(block, names, name_of(page), None, 0)
            assert doctest.DocTestRunner().run(example, clear_globs=False).failed == 0
            names = example.globs
        for step in re.split(r"(?m)^\$ askagain ", block)[1:]:
            line, *expected = step.splitlines()
            run = demo if line == "demo --out demo" else command(*shlex.split(line))
            assert run.code == 0, run.err
            assert run.out
            for shown in expected:
                assert " ".join(shown.split()) in " ".join(run.out.split()), line


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links(page):
    for linked, anchor in links_of(page):
        assert linked.exists()
        assert not anchor or anchor in anchors_of(linked), linked


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) - {linked for linked, _ in links_of(PAGES[0])} == set()


def test_the_code_names_pages_that_exist():
    for source in (PROJECT / "src").rglob("*.py"):
        for page in re.findall(r"\bdocs/[\w/-]+\.md", text_of(source)):
            assert (PROJECT / page).exists(), source
