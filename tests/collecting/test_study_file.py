"""The study as people type and save it."""

import pytest

import askagain
from askagain import AskAgainError
from askagain.collecting.study import read_study

CLEAN = '''brands = ["Acme"]
repeats = 2

[[models]]
name = "café"
provider = "openai-compatible"
model = "some-model"
base_url = "http://127.0.0.1:8080/v1"

[[prompts]]
id = "best"
text = { en = """Which is best?
Say why.""" }
'''


@pytest.fixture
def read(tmp_path):
    def read(old="", new=""):
        assert old in CLEAN
        (tmp_path / "study.toml").write_bytes(CLEAN.replace(old, new).encode())
        return read_study(tmp_path / "study.toml").snapshot()

    return read


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("é", "e\u0301"),
        ('"best"', '" best"'),
        ("some-model", "some-model "),
        ("en =", '"en " ='),
        ("openai-compatible", "OpenAI-Compatible"),
        ("/v1", "/v1/ "),
        ("/v1", "/v1/chat/completions"),
    ],
)
def test_a_harmless_difference_gives_the_same_study(read, old, new):
    assert read(old, new) == read()


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        ("api_key = “hunter2”", "curly quotes"),
        ("repeats\xa0= 2", "no-break"),
        ("repeats = 2\rcap = 1", "line endings"),
        ("search = True", "lower case"),
        ("repeats: 2", "Write ="),
        ("cap = $5", "plain number"),
        ("cap = 2,50", "plain number"),
        ("country = PL", "in quotes"),
        ('country = "C:\\Users"', "backslash"),
        ("judge = {", "one line"),
        ("```", "```"),
        ("requests_per_minute = 5", "[providers.openai]"),
        ("providers.opnai.concurrency = 2", "Did you mean 'openai'"),
        ("providers.openai.concurrency = 0", "providers.openai.concurrency must"),
    ],
)
def test_a_slip_is_named_without_showing_the_line(read, new, cause):
    with pytest.raises(AskAgainError) as raised:
        read("repeats = 2", new)
    assert cause in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_a_name_that_starts_with_a_tilde_is_a_file_here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert read_study(askagain.init("~draft.toml")).path.samefile(tmp_path / "~draft.toml")
