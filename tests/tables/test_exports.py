"""Every export here is simulated: written for these tests in the shape that its vendor documents."""

import csv
import io
import json
import sys
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import askagain
from askagain.errors import AskAgainError
from askagain.tables.json_records import read_json
from askagain.tables.panel import PanelOptions, read_panel
from askagain.tables.scored import read_scored
from askagain.tables.sources import read_table

A, B = "https://a.com/x", "https://b.org/y"
quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)


def columns(table, *names):
    picked = [[table.text(row, table.names.index(name)) for row in range(table.height)] for name in names]
    return picked[0] if len(names) == 1 else list(zip(*picked, strict=True))


def as_csv(records):
    file = io.StringIO()
    writer = csv.DictWriter(file, list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    return file.getvalue()


def as_lines(records):
    return "\n".join(map(json.dumps, records))


def cited(source):
    found = read_panel(source, PanelOptions()).citations
    return sorted(found.urls())


def profound_row(run, names, position="", **changes):
    return {
        "run_id": run,
        "date": "2026-04-06",
        "platformId": "7c1e",
        "platform": "ChatGPT",
        "topic": "Banks",
        "tags": "retail, uk",
        "region": "United States",
        "persona": "",
        "type": "open-ended",
        "prompt": "Which bank is best?",
        "mentions": names.upper(),
        "normalized_mentions": names,
        "position": position,
        "response": f'Try these:\n\n- "{names}"',
        "search_queries": "best bank, banks 2026",
        "mentioned?": "Yes" if position else "No",
        "citation_1": "",
        "citation_2": "",
    } | changes


PROFOUND = [
    profound_row("r1", "Globex, Inc., Acme", "#2", citation_1=A, citation_2=B),
    profound_row("r2", "Acme", "#1", date="2026-04-07", citation_1=A, persona="Student"),
    profound_row("r3", "Globex, Inc.", date="2026-04-08"),
    profound_row("r4", "", date="2026-04-09", response=""),
]


def test_profound(save):
    path = save("\ufeff" + as_csv(PROFOUND))
    table = read_table(path)
    assert "Profound" in table.notes[0]
    assert columns(table, "answer_id", "brand", "mentioned", "rank", "status") == [
        ("r1", "Acme", "1", "2", "ok"),
        ("r1", "Globex, Inc.", "1", "1", "ok"),
        ("r2", "Acme", "1", "1", "ok"),
        ("r2", "Globex, Inc.", "0", "", "ok"),
        ("r3", "Acme", "0", "", "ok"),
        ("r3", "Globex, Inc.", "1", "1", "ok"),
        ("r4", "Acme", "0", "", "empty"),
        ("r4", "Globex, Inc.", "0", "", "empty"),
    ]
    assert columns(table, "text")[0] == 'Try these:\n\n- "Globex, Inc., Acme"'
    assert columns(table, "persona")[:3] == ["(none)", "(none)", "Student"]
    assert cited(path) == [A, A, B]
    assert read_scored(path, where=["tags=retail, uk", "platform=ChatGPT"]).left_out == {"failed": 2}


def test_profound_does_not_guess_between_names_that_fit_equally(save):
    rows = [profound_row("r1", "Acme, Globex", "#5"), profound_row("r2", "Initech")]
    table = read_table(save(as_csv(rows)))
    assert columns(table, "brand", "mentioned", "rank")[:4] == [
        ("own brand", "1", "5"),
        ("Acme", "1", ""),
        ("Globex", "1", ""),
        ("Initech", "0", ""),
    ]


def test_profound_keeps_the_commonest_names(save):
    rows = [profound_row(f"r{row}", ", ".join(f"Brand {at}" for at in range(row))) for row in range(31)]
    table = read_table(save(as_csv(rows)))
    assert set(columns(table, "brand")) == {"own brand", *(f"Brand {at}" for at in range(19))}
    assert "Of the 30 other names" in table.notes[-1]


def test_a_bad_cell_is_named_by_its_row_in_the_export(save):
    rows = [PROFOUND[0], PROFOUND[1] | {"mentioned?": "Maybe"}]
    with pytest.raises(AskAgainError, match=r"row 3 \(line 5\), the column mentioned\? holds 'Maybe'"):
        read_table(save(as_csv(rows)))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (
            "key,date,asset,platform,visibility,shareOfVoice,averagePosition,rank\nk,2026-03-05,Acme,X,36%,6%,#2.9,1",
            "summary export.*without the number of answers.*raw data",
        ),
        (f"run_id,url,hostname,text,platform,citationCategory\nr1,{A},a.com,A guide,X,other", "export of citations"),
        ('{"data": [{"brand": {"name": "Acme"}, "visibility": 0.5, "share_of_voice": 0.2}]}', "Peec report has rates"),
    ],
)
def test_exports_that_cannot_be_tested_say_why(save, content, reason):
    with pytest.raises(AskAgainError, match=reason):
        read_table(save(content))


def peec_row(brand, count, total, **changes):
    return {
        "brand": {"id": f"kw_{brand}", "name": brand},
        "prompt": {"id": "pr_1"},
        "model": {"id": "chatgpt-scraper"},
        "date": "2026-05-01",
        "country_code": "NO",
        "visibility": count / (total or 1),
        "visibility_count": count,
        "visibility_total": total,
        "mention_count": 3 * count,
        "position": 2 * bool(count),
        "sentiment": 70 * bool(count),
    } | changes


PEEC = [peec_row("Acme", 3, 10), peec_row("Globex", 0, 10)]


def test_peec_gives_counts(save):
    for source in (save(json.dumps({"data": PEEC})), pd.json_normalize(PEEC)):
        table = read_table(source)
        assert columns(table, "brand", "prompt_id", "model", "country", "time") == [
            (brand, "pr_1", "chatgpt-scraper", "NO", "2026-05-01") for brand in ("Acme", "Globex")
        ]
        metrics = read_panel(table, PanelOptions()).metrics
        assert (metrics.successes.tolist(), metrics.trials.tolist(), metrics.means) == ([3, 0], [10, 10], {})


def test_peec_rows_of_single_answers_are_scores():
    table = read_table(pl.DataFrame([peec_row("Acme", 1, 1), peec_row("Globex", 0, 1), peec_row("Initech", 0, 0)]))
    assert columns(table, "mentioned", "rank", "sentiment") == [("1", "2", "70"), ("0", "", ""), ("", "", "")]


def scrunch_item(number, present, competitors, **changes):
    return {
        "id": number,
        "created_at": f"2026-01-{number:02}T14:20:00Z",
        "prompt_id": 7,
        "prompt": "Which bank is best?",
        "persona_name": None,
        "branded": False,
        "tags": ["retail"],
        "platform": "chatgpt",
        "brand_present": present,
        "brand_sentiment": "negative" if present else None,
        "brand_position": "bottom" if present else None,
        "response_text": f"Answer {number}",
        "citations": [{"url": A, "domain": "a.com"}],
        "competitors": [{"name": name, "present": named} for name, named in competitors.items()],
    } | changes


SCRUNCH = [
    scrunch_item(1, True, {"Globex": False}),
    scrunch_item(2, False, {"Globex": True, "Initech": False}),
    scrunch_item(3, None, {"Globex": None, "Initech": True}),
]
PAGES = [{"items": items, "total": 3, "offset": 0} for items in ([], SCRUNCH[:2], SCRUNCH[1:])]
DOMAINS = {"metadata": {"top_domains": {"domains": [{"domain": "a.com"}]}}}


@pytest.mark.parametrize(
    "content",
    [json.dumps({"items": SCRUNCH} | DOMAINS), json.dumps(PAGES), as_lines(PAGES), as_lines(SCRUNCH + SCRUNCH[:1])],
    ids=["a page", "a list of pages", "a page a line", "an item a line"],
)
def test_scrunch(save, content):
    path = save(content, "responses.json")
    table = read_table(path)
    assert columns(table, "answer_id", "brand", "mentioned", "rank", "sentiment") == [
        ("1", "own brand", "1", "3", "-1"),
        ("1", "Globex", "0", "", ""),
        ("1", "Initech", "", "", ""),
        ("2", "own brand", "0", "", ""),
        ("2", "Globex", "1", "", ""),
        ("2", "Initech", "0", "", ""),
        ("3", "own brand", "", "", ""),
        ("3", "Globex", "", "", ""),
        ("3", "Initech", "1", "", ""),
    ]
    assert cited(path) == [A] * 3
    assert read_scored(path, where="tags=retail").left_out == {"empty_outcome": 3}


def test_scrunch_lists_of_only_the_present_make_the_others_absent():
    items = [scrunch_item(1, True, {"Globex": True}, branded=True), scrunch_item(2, True, {})]
    items.append(scrunch_item(3, False, {}) | {"competitors": None})
    assert columns(read_table(pl.DataFrame(items)), "mentioned") == ["", "1", "1", "0", "0", ""]


def test_a_page_that_is_an_error_reply_is_refused(save):
    with pytest.raises(AskAgainError, match="Page 2 of the export has no `items`"):
        read_table(save(as_lines([PAGES[1], {"detail": "Too many requests"}])))


@quick
@given(st.lists(st.lists(st.integers(1, 9), max_size=5), min_size=1, max_size=4).filter(any))
def test_overlapping_pages_give_each_answer_once(pages):
    frame = pd.DataFrame({"items": [[scrunch_item(at, at % 2 == 0, {}) for at in page] for page in pages]})
    expected = {(str(at), str(1 - at % 2)) for page in pages for at in page}
    assert sorted(columns(read_table(frame), "answer_id", "mentioned")) == sorted(expected)


def canonry_row(run, status, mentioned, text, **changes):
    return {
        "project_name": "Acme",
        "run_id": run,
        "run_status": status,
        "snapshot_created_at": "2026-07-01T10:00:00.000Z",
        "query_id": "q1",
        "query": "best bank",
        "provider": "gemini",
        "model": "gemini-flash",
        "location": "",
        "answer_mentioned": mentioned,
        "cited_urls_json": "[]",
        "cited_domains_json": "[]",
        "answer_text": text,
        "grounding_sources_json": json.dumps([{"uri": "https://only-retrieved.com/"}]),
    } | changes


CANONRY = [
    canonry_row("a", "completed", "true", "'- Acme", cited_urls_json=json.dumps([A]), cited_domains_json='["a.com"]'),
    canonry_row("b", "partial", "false", "Globex", cited_urls_json="", cited_domains_json='["b.org"]', query_id=""),
    canonry_row("c", "completed", "", "Initech", model="", location="Leeds"),
    canonry_row("d", "failed", "false", ""),
]


def test_canonry(save):
    path = save(as_csv(CANONRY))
    table = read_table(path)
    assert columns(table, "repeat", "status", "brand", "mentioned", "text", "model", "prompt_id", "country") == [
        ("a", "ok", "Acme", "1", "- Acme", "gemini-flash", "q1", "(none)"),
        ("b", "ok", "Acme", "0", "Globex", "gemini-flash", "best bank", "(none)"),
        ("c", "ok", "Acme", "", "Initech", "gemini", "q1", "Leeds"),
        ("d", "failed", "Acme", "0", "", "gemini-flash", "q1", "(none)"),
    ]
    assert len(set(columns(table, "answer_id"))) == 4
    assert "only-retrieved.com" in columns(table, "retrieved")[0]
    assert cited(path) == [A, "https://b.org"]
    assert read_scored(path, where="provider=gemini").values.tolist() == [1, 0]


def test_canonry_json(save):
    record = {"runId": "a", "snapshotCreatedAt": "2026-07-01", "provider": "gemini", "answerMentioned": True}
    assert cited(save(json.dumps({"records": [record | {"citedDomains": ["a.com"]}]}))) == ["https://a.com"]


def test_a_cell_of_broken_json_is_an_error(save):
    with pytest.raises(AskAgainError, match=r"row 2, the column cited_urls_json holds .* not JSON"):
        read_table(save(as_csv([CANONRY[0] | {"cited_urls_json": '["https://a.c'}])))


def promptfoo_result(response, reason=0, language="en", **changes):
    return {
        "provider": {"id": "openai:some-model", "label": "", "config": {"apiKey": "not-to-be-copied"}},
        "prompt": {"raw": f"Best bank? Answer in {language}.", "label": "Best {{thing}}? Answer in {{language}}."},
        "promptId": "5ab7",
        "promptIdx": 0,
        "vars": {"thing": "bank", "language": language},
        "response": response,
        "error": {0: None, 1: "Expected output to contain Acme", 2: "429"}[reason],
        "failureReason": reason,
        "success": not reason,
        "score": int(not reason),
    } | changes


PROMPTFOO = [
    promptfoo_result({"output": "Acme", "metadata": {"citations": [A]}}),
    promptfoo_result({"output": "Globex"}, reason=1),
    promptfoo_result(None, reason=2),
    promptfoo_result({"output": "Acme", "cached": True}),
    promptfoo_result({"output": "Acm", "finishReason": "length"}, language="pl"),
    promptfoo_result({"output": "Acme"}, language="pl", gradingResult={"reason": "No assertions"}),
]
PROMPTFOO_FILE = {
    "results": {"timestamp": "2026-02-01T09:00:00Z", "prompts": [{"raw": "p", "provider": "x"}], "results": PROMPTFOO},
    "config": {"tests": [{"vars": {}}]},
}


@pytest.mark.parametrize("content", [json.dumps(PROMPTFOO_FILE), as_lines(PROMPTFOO)], ids=["JSON", "JSON Lines"])
def test_promptfoo(save, content):
    table = read_table(save(content, "results.json"))
    assert columns(table, "language", "repeat", "status", "text", "score") == [
        ("en", "1", "ok", "Acme", "1"),
        ("en", "2", "ok", "Globex", "0"),
        ("en", "3", "error", "", ""),
        ("en", "4", "cached", "Acme", "1"),
        ("pl", "1", "truncated", "Acm", ""),
        ("pl", "2", "ok", "Acme", ""),
    ]
    prompt_id = "Best {{thing}}? Answer in {{language}}. | thing=bank"
    assert set(columns(table, "prompt_id", "model", "thing")) == {(prompt_id, "openai:some-model", "bank")}
    assert ("time" in table.names) == ("timestamp" in content)
    assert "not-to-be-copied" not in str(columns(table, *table.names))
    assert read_scored(table).values.tolist() == [1, 0]
    assert cited(table) == [A]


def test_a_wholly_cached_run_counts_each_reply_once(save):
    results = [promptfoo_result({"output": text, "cached": True}) for text in ("Acme", "Acme", "Globex")]
    table = read_table(save(as_lines(results)))
    assert sorted(columns(table, "text", "status")) == [("Acme", "cached"), ("Acme", "ok"), ("Globex", "ok")]
    assert "--no-cache" in table.notes[-1]


def test_a_provider_listed_twice_is_two_models(save):
    results = [promptfoo_result({"output": "Acme"}, promptIdx=at) for at in (1, 0, 1)]
    assert [model[-2:] for model in columns(read_table(save(as_lines(results))), "model")] == ["#2", "#1", "#2"]


def inspect_sample(epoch, content, stop_reason="stop", **changes):
    choices = [] if content is None else [{"message": {"content": content}, "stop_reason": stop_reason}]
    return {
        "id": "bank",
        "epoch": epoch,
        "input": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Best bank?"}],
        "target": "Acme",
        "output": {"model": "model-2026", "choices": choices},
        "scores": {"includes": {"value": "C" if epoch == 1 else "I"}} if choices else {},
        "metadata": {"lang": "en", "model": "a variable"},
    } | changes


THOUGHT = {"type": "reasoning", "reasoning": "Globex?"}
INSPECT = [
    inspect_sample(1, [THOUGHT, {"type": "text", "text": "Acme", "citations": [{"type": "url", "url": A}]}]),
    inspect_sample(2, "Glo", "max_tokens"),
    inspect_sample(3, None, error={"message": "429"}),
]
INSPECT_ROWS = [("1", "ok", "Acme", "1"), ("2", "truncated", "Glo", "0"), ("3", "error", "", "")]


def assert_is_the_inspect_log(table):
    assert "Inspect AI" in table.notes[0]
    assert columns(table, "repeat", "status", "text", "score") == INSPECT_ROWS
    assert set(columns(table, "prompt_id", "prompt", "model", "language", "inspect_model")) == {
        ("bank", "Best bank?", "mockllm/model", "en", "a variable")
    }
    assert cited(table) == [A]


def test_inspect_json_log(save):
    log = {"eval": {"model": "mockllm/model", "scorers": [{"name": "includes"}]}, "samples": INSPECT}
    assert_is_the_inspect_log(read_table(save(json.dumps(log), "log.json")))


@pytest.mark.filterwarnings("ignore")  # Inspect's and its dependencies' own
@pytest.mark.parametrize("log_format", ["eval", "json"])
def test_a_log_that_inspect_wrote(tmp_path, save, log_format):
    inspect = pytest.importorskip("inspect_ai", reason="the extra `inspect` is not installed")
    from inspect_ai import dataset, model, scorer

    cites = model.ContentText(text="Acme", citations=[model.UrlCitation(url=A)])
    replies = [  # the third epoch finds none left, and fails
        model.ModelOutput.from_content("model", [model.ContentReasoning(reasoning="Globex?"), cites]),
        model.ModelOutput.from_content("model", "Glo", stop_reason="max_tokens"),
    ]
    for reply in replies:
        reply.usage = model.ModelUsage()  # so that Inspect needs no tokenizer to count them
    sample = dataset.Sample("Best bank?", target="Acme", id="bank", metadata=INSPECT[0]["metadata"])
    inspect.eval(
        inspect.Task([sample], scorer=scorer.includes(), epochs=3, fail_on_error=False),
        model=model.get_model("mockllm/model", custom_outputs=replies),
        log_dir=str(tmp_path),
        log_format=log_format,
        max_samples=1,
        display="none",
    )
    (path,) = tmp_path.glob(f"2*.{log_format}")
    assert_is_the_inspect_log(read_table(path))
    with pytest.raises(AskAgainError, match="Inspect AI log is damaged"):
        read_table(save(archive_with("header.json"), "bad.eval"))


def archive_with(name):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(name, "{}")
    return data.getvalue()


def test_an_eval_archive_names_the_extra_that_it_needs(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "inspect_ai.log", None)
    with pytest.raises(AskAgainError, match=r"pip install .\.\[inspect\]"):
        read_table(save(archive_with("header.json"), "log.eval"))


@pytest.mark.parametrize("records", [PROFOUND, PEEC, SCRUNCH, CANONRY, PROMPTFOO], ids=lambda rows: next(iter(rows[0])))
@pytest.mark.parametrize("frame_of", [pd.DataFrame, pl.DataFrame, lambda rows: pl.DataFrame(rows).to_pandas()])
def test_a_data_frame_reads_like_the_file_and_only_once(save, records, frame_of):
    from_file, from_frame = read_table(save(as_lines(records))), read_table(frame_of(records))
    assert from_file.notes[0].startswith("Read as")
    assert (from_frame.names, from_frame.notes) == (from_file.names, from_file.notes)
    assert columns(from_frame, *from_file.names) == columns(from_file, *from_file.names)
    assert read_table(from_file) is from_file


def each_change(value):
    """The value with one of its parts, at any depth, replaced by one of another type."""
    yield from (None, "text", 3, [None], [["text"]], {"name": ["text"]})
    if isinstance(value, dict):
        yield from (value | {name: changed} for name, part in value.items() for changed in each_change(part))
    elif isinstance(value, list) and value:
        yield from ([changed, *value[1:]] for changed in each_change(value[0]))


@pytest.mark.parametrize("records", [PEEC, SCRUNCH, CANONRY, PROMPTFOO, INSPECT], ids=lambda rows: next(iter(rows[0])))
def test_a_field_of_the_wrong_type_is_read_or_refused(records):
    for changed in each_change(records[0]):
        with suppress(AskAgainError):
            assert read_table(read_json(json.dumps([records[1], changed]))).notes[0].startswith("Read as")


@pytest.mark.parametrize(
    "record",
    [
        {"run_id": 1, "date": "2026-01-01", "platform": "a", "prompt": "p", "response": "r", "mentioned": 1},
        {"brand": "Acme", "prompt": "p", "visibility_count": 1, "visibility_total": 2},
        {"brand": "Acme", "visibility": 0.5, "share_of_voice": 0.2},
        {"asset": "Acme", "visibility": 0.5, "shareOfVoice": 0.2, "averagePosition": 2, "trials": 10},
        {"id": 1, "created_at": "2026-01-01", "prompt_id": 1, "platform": "a", "response_text": "r"},
        {"run_id": 1, "run_status": "ok", "query": "p", "provider": "a", "answer_text": "r"},
        {"provider": "a", "prompt": "p", "vars": "v", "response": "r", "score": 1},
        {"id": 1, "epoch": 1, "input": "p", "target": "t", "output": "r"},
        {"items": [{"id": 1}], "data": 3, "results": "good", "samples": [1], "model": "a"},
        {"source_1": "survey", "source_2": "panel", "url_1": "", "y": 1},
        {"citations": A, "citation_1": A},
    ],
)
def test_an_ordinary_table_is_no_export(save, record):
    for source in (save(as_csv([record] * 2)), save(as_lines([record] * 2), "t.jsonl"), pl.DataFrame([record])):
        table = read_table(source)
        assert (table.names, table.notes) == (tuple(record), ())


@pytest.mark.parametrize("header", ["citation_{}", "Source {}", "url{}", "citation_{}_url"])
def test_numbered_columns_are_citations(save, header):
    first, second, tenth = (header.format(number) for number in (1, 2, 10))
    rows = [
        {"prompt": "p", tenth: "c.com", "sources": 3, second: B, first: A, "mentioned": 1},
        {"prompt": "q", tenth: None, "sources": 1, second: "n/a", first: B, "mentioned": 0},
    ]
    for source in (save(as_csv(rows)), pd.DataFrame(rows)):
        panel = read_panel(source, PanelOptions())
        assert list(zip(panel.citations.position.tolist(), panel.citations.urls(), strict=True)) == [
            (0, A),
            (0, B),
            (0, "https://c.com"),
            (1, B),
        ]
        assert (panel.metrics.successes.tolist(), panel.notes) == ([1, 0], ())


def test_an_export_decomposes_like_its_plain_table(save):
    random = np.random.default_rng(0)
    items, plain = [], []
    for number, (prompt, platform, day) in enumerate(np.ndindex(5, 3, 4), 1):
        own, *rivals = (random.random(4) < [0.2, 0.4, 0.6, 0.1 + 0.15 * prompt]).tolist()
        rivals = dict(zip("XYZ", rivals, strict=True))
        keys = {"prompt_id": prompt, "platform": platform, "created_at": f"2026-01-0{day + 1}"}
        items.append(scrunch_item(number, own, rivals, **keys))
        named = (rivals | {"own brand": own}).items()
        plain += [keys | {"answer_id": number, "brand": brand, "mentioned": yes} for brand, yes in named]
    sources = save(json.dumps({"items": items})), pl.DataFrame(plain)
    got, expected = (askagain.decompose(source, intervals="none").to_dict() for source in sources)
    assert got["reml_criterion"] == pytest.approx(expected["reml_criterion"])


def test_an_answer_with_two_tags_does_not_count_twice(save):
    def report(*pairs):
        rows = [peec_row("Acme", 3, 10, prompt={"id": prompt}, tag={"id": tag}) for prompt, tag in pairs]
        return save(json.dumps({"data": rows}))

    def trials(path, where=None):
        return read_panel(path, PanelOptions(where=where)).metrics.trials.sum()

    assert trials(report(("p", "uk"), ("q", "retail"))) == 20
    both = report(("p", "uk"), ("p", "retail"))
    assert trials(both, "tag=uk") == 10
    with pytest.raises(AskAgainError, match="--where tag=VALUE"):
        trials(both)
