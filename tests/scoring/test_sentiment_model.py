"""The classifier against transformers' own pipeline, on a real model and on tiny random ones."""

import json
import shutil

import numpy as np
import pytest

from askagain.errors import AskAgainError
from askagain.scoring import classifier
from askagain.scoring.sentiment import load_scorer

NO_EXTRA = "the extra 'sentiment' is not installed: use `python3 run.py test-all`"
torch = pytest.importorskip("torch", reason=NO_EXTRA)
transformers = pytest.importorskip("transformers", reason=NO_EXTRA)
hub = pytest.importorskip("huggingface_hub", reason=NO_EXTRA)

REAL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TEXTS = ["Acme is superb.", "Acme", "Acme is slow, costly and often down, and support never answers.", "It is a tool."]
ROUNDING = 1e-5  # fp32 sums in another order


@pytest.fixture(scope="module")
def real():
    try:
        for file in ("config.json", "model.safetensors"):
            hub.hf_hub_download(REAL, file)
    except OSError as error:
        pytest.skip(f"{REAL} could not be downloaded: {error}")
    return load_scorer(REAL)


def reference(model, texts, groups):
    results = transformers.pipeline("text-classification", model=str(model), top_k=None, device="cpu")(texts)
    return np.array([[sum(r["score"] for r in row if r["label"] in group) for group in groups] for row in results])


def save_tiny(folder, labels=("positive", "negative", "neutral"), seed=0, head=True):
    """The architecture of the paper's model, with room for 16 tokens and a tokenizer that does not say so."""
    words = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", "a", "acme", "is", "superb", "slow", "tool", "it", "."]
    transformers.BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.XLMRobertaConfig(
        vocab_size=len(words),
        max_position_embeddings=18,
        initializer_range=0.5,
        id2label=dict(enumerate(labels)),
        **sizes,
    )
    torch.manual_seed(seed)
    model = transformers.XLMRobertaForSequenceClassification if head else transformers.XLMRobertaModel
    model(config).save_pretrained(folder)
    return folder


def test_a_real_model_agrees_with_the_pipeline_one_text_at_a_time(real):
    expected = reference(REAL, TEXTS, [["NEGATIVE"], [], ["POSITIVE"]])
    assert real.probabilities(TEXTS, TEXTS) == pytest.approx(expected, abs=ROUNDING)


def test_the_end_of_a_long_text_counts(real):
    halves = ["this is wonderful . " * 70, "this is awful . " * 70]
    expected = reference(REAL, halves, [["NEGATIVE"], [], ["POSITIVE"]]).mean(axis=0)
    assert real.probabilities(["".join(halves)], ["Acme"])[0] == pytest.approx(expected, abs=ROUNDING)


def test_the_key_holds_the_revision(real):
    assert hub.try_to_load_from_cache(REAL, "model.safetensors", revision=real.key.rpartition("@")[2])
    assert not real.key.endswith("@main")


@pytest.mark.parametrize(
    "groups", [[["negative"], ["neutral"], ["positive"]], [["1 star", "2 stars"], ["3 stars"], ["4 stars", "5 stars"]]]
)
def test_labels_in_any_order_and_windows_of_unequal_length(tmp_path, groups):
    scorer = load_scorer(save_tiny(tmp_path, [label for group in reversed(groups) for label in group]))
    parts = ["superb " * 8, "slow " * 7]
    expected = reference(tmp_path, ["Acme is superb.", "Acme", *parts], groups)
    found = scorer.probabilities(["Acme is superb.", "Acme", "".join(parts)], ["Acme"] * 3)
    assert found == pytest.approx(np.array([*expected[:2], np.average(expected[2:], 0, [8, 7])]), abs=ROUNDING)


def test_the_key_follows_the_weights_and_not_the_place(tmp_path):
    key = load_scorer(save_tiny(tmp_path / "a")).key
    assert load_scorer(shutil.copytree(tmp_path / "a", tmp_path / "b")).key == key
    assert load_scorer(save_tiny(tmp_path / "b", seed=1)).key != key


def test_broken_models_are_refused(tmp_path):
    save_tiny(tmp_path / "id2label", ["LABEL_0", "LABEL_1", "LABEL_2"])
    save_tiny(tmp_path / "no weights for", head=False)
    (save_tiny(tmp_path / "could not be read") / "model.safetensors").write_bytes(b"cut")
    for file in save_tiny(tmp_path / "tokenizer").glob("tokenizer*"):
        file.unlink()
    for folder in tmp_path.iterdir():
        with pytest.raises(AskAgainError) as refusal:
            load_scorer(folder)
        assert folder.name in str(refusal.value).replace(str(folder), "")


def test_a_model_s_own_code_never_runs(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    (tmp_path / "own.py").write_text("raise SystemExit('ran')")
    with pytest.raises(AskAgainError, match="code of its own"):
        load_scorer(tmp_path)


def test_a_failed_download(monkeypatch):
    def offline(name):
        raise OSError("no connection")

    monkeypatch.setattr(classifier, "_hub_revision", offline)
    with pytest.raises(AskAgainError, match=r"cardiffnlp.*could not be downloaded.*no connection"):
        load_scorer()
