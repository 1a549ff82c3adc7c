"""A Hugging Face text classifier as a sentiment scorer. Its libraries are an extra, imported only on loading."""

import hashlib
import os
import re
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askagain.errors import AskAgainError
from askagain.executor import cores, each_result
from askagain.paths import user_path

# Part of the cache key. Raise it when the same model and text would give other probabilities.
_METHOD = 1
_BATCH_TOKENS = 2048
_USUAL_WINDOW = 512
_NEGATIVE, _NEUTRAL, _POSITIVE = range(3)
_TONES = {
    _NEGATIVE: re.compile(r"(?:\w+ )?neg(?:ati[vf]\w?)?"),
    _NEUTRAL: re.compile(r"neu(?:tr(?:al|e|o))?|mixed"),
    _POSITIVE: re.compile(r"(?:\w+ )?pos(?:iti[vf]\w?)?"),
}
_STARS = re.compile(r"(\d+) ?stars?")
_tokenizing = threading.Lock()  # a call can change the tokenizer's settings


@dataclass(frozen=True)
class Classifier:
    key: str
    source: str  # the name on the hub, or the folder
    model: Any
    tokenizer: Any
    tones: list[int]  # of each of the model's labels
    window: int  # in tokens, with the special ones
    depends_on_brand: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        """A cluster's worker loads the model itself."""
        return _load_on_worker, (self.source, self.key)

    def each_batch(self, batches: Sequence[Sequence[str]]) -> Generator[NDArray[np.float64], None, None]:
        """torch releases the GIL, so threads use all cores with one copy of the model."""
        import torch

        usual = torch.get_num_threads()
        try:
            yield from each_result(partial(_on_one_thread, self), batches, threads=cores())
        finally:
            torch.set_num_threads(usual)

    def probabilities(self, texts: Sequence[str], brands: Sequence[str]) -> NDArray[np.float64]:
        """A text longer than the window is split evenly, and its parts are averaged by their number of tokens."""
        with _tokenizing:
            before, after = self._special_tokens()
            encoded = self.tokenizer(list(texts), add_special_tokens=False, truncation=False, verbose=False)
        room = self.window - len(before) - len(after)
        windows, owners, weights = [], [], []
        for owner, tokens in enumerate(encoded["input_ids"]):
            for part in np.array_split(tokens, max(-(-len(tokens) // room), 1)):
                windows.append([*before, *part.tolist(), *after])
                owners.append(owner)
                weights.append(len(part) / len(tokens) if tokens else 1.0)
        by_label = np.empty((len(windows), len(self.tones)))
        for batch in self._batches(windows):
            by_label[batch] = self._classify([windows[index] for index in batch])
        result = np.zeros((len(texts), 3))
        np.add.at(result, owners, by_label @ np.eye(3)[self.tones] * np.array(weights)[:, None])
        return result

    def _special_tokens(self) -> tuple[list[int], list[int]]:
        """What the tokenizer puts before and after a text."""
        example = self.tokenizer("a", return_special_tokens_mask=True)
        tokens, special = example["input_ids"], example["special_tokens_mask"]
        return tokens[: special.index(0)], tokens[len(tokens) - special[::-1].index(0) :]

    def _batches(self, windows: list[list[int]]) -> Iterator[list[int]]:
        # Padding on the left shifts positions in some models, and a result would depend on its batch.
        can_pad = self.tokenizer.padding_side == "right" and self.tokenizer.pad_token_id is not None
        can_pad = can_pad and self.tokenizer.pad_token_id == self.model.config.pad_token_id
        waiting = sorted(range(len(windows)), key=lambda index: -len(windows[index]))
        while waiting:
            size = max(_BATCH_TOKENS // max(len(windows[waiting[0]]), 1), 1) if can_pad else 1
            yield waiting[:size]
            del waiting[:size]

    def _classify(self, windows: list[list[int]]) -> Any:
        import torch

        inputs = self.tokenizer.pad(
            {"input_ids": windows}, padding=len(windows) > 1, return_attention_mask=True, return_tensors="pt"
        )
        with torch.inference_mode():
            return self.model(**inputs).logits.double().softmax(-1).numpy()


def _on_one_thread(classifier: Classifier, texts: Sequence[str]) -> NDArray[np.float64]:
    """So that sums have the same order on any number of cores."""
    import torch

    torch.set_num_threads(1)
    return classifier.probabilities(texts, ())


def _load_on_worker(source: str, key: str) -> Classifier:
    try:
        classifier = load_classifier(source)
    except AskAgainError as error:
        raise AskAgainError(f"On a worker of the cluster: {error}") from error
    if classifier.key != key:
        raise AskAgainError(f"A worker of the cluster has another version of the model {source}. Give all the same.")
    return classifier


def tones_of(labels: Sequence[str], model: str) -> list[int]:
    """0, 1 or 2 for each label: negative, neutral or positive. The middle of a scale of stars is neutral."""
    words = [re.sub(r"[\s_-]+", " ", label).strip().lower() for label in labels]
    stars = [int(found[1]) for word in words if (found := _STARS.fullmatch(word))]
    if stars and len(stars) == len(words):
        tones = [_NEUTRAL + int(np.sign(2 * count - min(stars) - max(stars))) for count in stars]
    else:
        tones = [tone for word in words for tone, pattern in _TONES.items() if pattern.fullmatch(word)]
    if (
        len(tones) != len(labels)
        or not {_NEGATIVE, _POSITIVE} <= set(tones)
        or any(w[:4] in ("not ", "non ") for w in words)
    ):
        raise AskAgainError(
            f"The labels of the model {model} ({', '.join(labels[:8])}) do not say which is negative and which is "
            "positive. Choose a sentiment model, or save this one to a folder and, under id2label in its config.json, "
            "name the labels negative, neutral and positive, or 1 star to 5 stars."
        )
    return tones


def load_classifier(name_or_folder: str | os.PathLike[str]) -> Classifier:
    folder = _folder(name_or_folder)
    name = str(folder or name_or_folder)
    try:
        import torch
        from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer
    except ImportError as error:
        raise AskAgainError(
            f"Scoring sentiment with a model needs the extra 'sentiment' ({error}). "
            'In askagain\'s folder, run: pip install ".[sentiment]"'
        ) from error

    with _loading(name, from_hub=folder is None):
        revision = None if folder else _hub_revision(name)
        source = {"revision": revision, "trust_remote_code": False}
        config = AutoConfig.from_pretrained(name, **source)
        # Before the weights, which may be a long download.
        tones = tones_of([str(config.id2label[index]) for index in range(config.num_labels)], name)
        if config.problem_type not in (None, "single_label_classification"):
            raise AskAgainError(f"The model {name} does not pick one label for a text. Choose one that does.")
        tokenizer = AutoTokenizer.from_pretrained(name, **source)
        model, report = AutoModelForSequenceClassification.from_pretrained(
            name, config=config, dtype=torch.float32, output_loading_info=True, **source
        )
        version = _folder_digest(folder) if folder else f"{name}@{revision}"
    # transformers fills both gaps without an error: with random weights, and with an empty vocabulary.
    if report["missing_keys"]:
        raise AskAgainError(
            f"The model {name} has no weights for {min(report['missing_keys'])}. Choose one trained to classify text."
        )
    if len(tokenizer) <= 2 * len(tokenizer.all_special_ids):
        raise AskAgainError(f"The model {name} has no tokenizer. Save its tokenizer to the same folder.")
    key, place = f"classifier {_METHOD} {version}", str(folder.absolute()) if folder else name
    return Classifier(key, place, model.eval(), tokenizer, tones, _window(config, tokenizer))


def _folder(name_or_folder: str | os.PathLike[str]) -> Path | None:
    """The model's folder, or None for a name on the hub."""
    path = user_path(name_or_folder)
    could_be_name = isinstance(name_or_folder, str) and re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name_or_folder)
    if could_be_name and not path.exists():
        return None
    if not (path / "config.json").is_file():
        raise AskAgainError(
            f"{str(name_or_folder)!r} is not a folder with a model's config.json in it. "
            "Give a folder written by save_pretrained, or a name on the Hugging Face hub, as in owner/model."
        )
    return path


def _hub_revision(name: str) -> str:
    """The commit to load every file from: the newest, or offline the one last downloaded."""
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, "config.json")).parent.name


def _folder_digest(folder: Path) -> str:
    """Of the contents, since copying changes a file's time and retraining leaves its size."""
    total = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.iterdir())):
        if not path.name.startswith("."):
            with path.open("rb") as file:
                total.update(os.fsencode(path.name) + hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()


def _window(config: Any, tokenizer: Any) -> int:
    positions = max(getattr(config, "max_position_embeddings", None) or 0, 0)
    stated = int(tokenizer.model_max_length)  # huge where the tokenizer states none
    if not positions:
        return stated if stated < 10**6 else _USUAL_WINDOW
    # RoBERTa and its kin, the paper's model among them, reserve two of their positions.
    return stated if stated <= positions else int(positions) - 2


@contextmanager
def _loading(name: str, from_hub: bool) -> Iterator[None]:
    """Keeps transformers' own reports off the screen, and turns its failures into advice."""
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not from_hub:
        logging.disable_progress_bar()
    try:
        yield
    except AskAgainError:
        raise
    # Each file format and each HTTP client has exceptions of its own, with no common base.
    except Exception as error:
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        if "trust_remote_code" in str(error):
            message = f"The model {name} needs to run code of its own, which askagain never allows. Choose another."
        elif from_hub:
            message = (
                f"The model {name} could not be downloaded or read, and no folder has that name. Check the name "
                f"and the connection, or give another model or a folder that holds one. The cause: {reason}"
            )
        else:
            message = f"The model in {name} could not be read. Save or download it again. The cause: {reason}"
        raise AskAgainError(message) from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars and not from_hub:
            logging.enable_progress_bar()
