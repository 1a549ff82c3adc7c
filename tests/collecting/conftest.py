import pytest
from collecting.faulty_server import Server

from askagain.collecting import pacing


@pytest.fixture
def chat():
    with Server() as server:
        yield server


@pytest.fixture
def study_of(tmp_path, monkeypatch):
    """Makes a study as a mapping. The test runs in a folder of its own, and retries without the usual delays."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pacing, "FIRST_DELAY", 0.001)

    def study(*models, prompts=4, **settings):
        if isinstance(prompts, int):
            prompts = [{"id": f"p{n}", "text": f"Question {n}?"} for n in range(prompts)]
        return {"brands": ["Acme", "Globex"], "models": list(models), "prompts": prompts} | settings

    return study
