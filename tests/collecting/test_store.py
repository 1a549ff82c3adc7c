"""The store's format is a promise: what one release wrote, every later one reads and does not buy again."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import askagain
from askagain import store_format
from askagain.tables.store import read_store

FORMAT_1 = Path(__file__).parent / "format_1"


def execute(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


def column(table, name):
    return [table.text(row, table.names.index(name)) for row in range(table.height)]


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(FORMAT_1 / "study.toml", tmp_path)
    execute("study.sqlite", (FORMAT_1 / "store.sql").read_text(encoding="utf-8"))
    return Path("study.sqlite")


@pytest.mark.parametrize("later", [[], ["ALTER TABLE calls ADD COLUMN new"]], ids=["now", "after a migration"])
def test_format_1_opens_whole_and_nothing_in_it_is_bought_again(store, monkeypatch, later):
    monkeypatch.setattr(store_format, "MIGRATIONS", store_format.MIGRATIONS + later)
    answers = "FROM calls WHERE question NOT IN (SELECT question FROM judgements) ORDER BY batch, question"
    stored, before = query(store, f"SELECT text, citations {answers}"), store.read_bytes()
    table = read_store(store)
    assert list(zip(column(table, "text"), column(table, "citations"), strict=True)) == stored
    assert column(table, "batch") == ["before"] * 2 + ["after"] * 9
    assert column(table, "prompt_id") == ["best"] * 2 + ["best (v2)"] * 9
    verdicts = query(store, "SELECT brand, sentiment, recommended FROM verdicts")
    assert verdicts
    assert sorted(table.verdicts.drop("text_hash").rows()) == sorted(verdicts)
    assert len(askagain.score(store).to_dict()["mentions"]) == 11 * 2
    assert store.read_bytes() == before

    # A request that changed shape would make every user's models new editions. With no key, this can ask nothing.
    run = askagain.collect("study.toml")
    assert (run.batch, run.complete, run.bought, run.notes) == ("after", True, 0, ())
    assert query(store, "PRAGMA user_version") == [(len(store_format.MIGRATIONS),)]


def test_a_new_store_has_the_released_schema(store):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(store_format.MIGRATIONS[0])
        schema = "SELECT name, sql FROM sqlite_master ORDER BY name"
        assert connection.execute(schema).fetchall() == query(store, schema)


def test_a_reply_that_was_saved_but_not_parsed_is_not_bought_again(store):
    last = "id = (SELECT max(id) FROM calls WHERE question NOT IN (SELECT question FROM judgements))"
    parsed = query(store, "SELECT status, text FROM calls")
    execute(store, f"UPDATE calls SET status = 'received', text = NULL WHERE {last}")
    assert askagain.collect("study.toml").bought == 0
    assert query(store, "SELECT status, text FROM calls") == parsed


def test_what_is_kept_of_a_call(study_of, chat):
    askagain.collect(study_of(chat.model(temperature=0.5, price={"input": 1000}), prompts=1), store="s.sqlite")
    fields = "prompt, requested_model, returned_model, status, cost, sent <= received, parameters, raw"
    ((*plain, parameters, raw),) = query("s.sqlite", f"SELECT {fields} FROM calls, questions")
    assert plain == ["Question 0?", "local", "served-1", "ok", 0.01, 1]
    assert json.loads(parameters) == {"model": "local", "max_tokens": 4096, "temperature": 0.5}
    assert json.loads(raw)["usage"]["total_tokens"] == 30
    assert sorted(file.name for file in Path().glob("s.sqlite-*")) == []


def newer(store):
    execute(store, "PRAGMA user_version = 99")


def foreign(store):
    store.unlink()
    execute(store, "CREATE TABLE calls (id)")


def foreign_with_a_log(store):
    with closing(sqlite3.connect("other.db")) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)")
        for ending in ("", "-wal"):
            shutil.copy(f"other.db{ending}", f"{store}{ending}")


@pytest.mark.parametrize("line", ["collect study.toml", "collect study.toml --dry-run", "score study.sqlite"])
@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (newer, "has format 99"),
        (foreign, "is not an askagain store"),
        (foreign_with_a_log, "is not an askagain store"),
        (lambda store: store.write_text("brand,mentioned\nAcme,1\n"), "is not an askagain store"),
        (lambda store: store.write_bytes(store.read_bytes()[:10_000]), "Copy it again"),
    ],
)
def test_another_file_is_refused_and_left_untouched(store, command, spoil, words, line):
    spoil(store)
    before = store.read_bytes()
    run = command(*line.split())
    assert (run.code, store.read_bytes() == before) == (2, True)
    assert words in run.err
