import json
import subprocess
import sys

import pytest

import askagain


@pytest.fixture
def study(tmp_path):
    path = tmp_path / "study.csv"
    askagain.simulate(brands=5, languages=3, missing=0.1).write_csv(path)
    return path


def test_json_is_the_librarys_dictionary(command, study):
    run = command("decompose", study, "--terms", "m3", "--where", "language=cs", "--where", "language=en", "--json")
    assert run.code == 0
    assert json.loads(run.out) == askagain.decompose(study, terms="m3", where={"language": ["cs", "en"]}).to_dict()
    assert {"term", "variance", "share", "lower", "upper"} <= json.loads(run.out)["components"][0].keys()
    assert "--where kept" in run.err


def test_tables_go_to_stdout(command, study):
    run = command("decompose", study)
    assert (run.code, run.out, run.err) == (0, f"{askagain.decompose(study)}\n", "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--outcome", "sentimnet"], "no column 'sentimnet'"),
        (["--resamples", "0"], "--resamples"),
        (["--seed", "x"], "--seed"),
        (["--outcom", "y"], "--outcome"),
    ],
)
def test_a_mistake_exits_2(command, study, arguments, message):
    run = command("decompose", study, *arguments)
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_help_loads_no_heavy_library():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "askagain", "--help"], capture_output=True, text=True, check=True
    )
    assert "decompose" in run.stdout
    assert "typer" in run.stderr
    assert not any(library in run.stderr for library in ("numpy", "polars", "scipy"))
