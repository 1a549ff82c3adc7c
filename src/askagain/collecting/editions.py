"""An edited prompt or model is a new edition, shown as "best (v2)", so that no analysis pools it with the old one."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping

from askagain.collecting.records import Provider, Question
from askagain.collecting.study import Study
from askagain.store_format import COUNTS, text_hash

# A part is one translation of a prompt, or one (search, country) of a model.
_Stored = dict[tuple[Hashable, str], int]  # the edition of each (part, content)
# Every model has this part, so that an edit is seen even if search or the country changed with it.
_PLAIN = (False, None)


class Editions:
    def __init__(self, connection: sqlite3.Connection, study: Study, providers: Mapping[str, Provider]) -> None:
        models, prompts = _answered_editions(connection, study)
        self._prompts = {
            prompt.id: _numbered(dict(prompt.texts.items()), prompts[prompt.id]) for prompt in study.prompts
        }
        self._models = {}
        for respondent in study.respondents:
            model, ways = respondent.model, [_PLAIN, *((search, respondent.country) for search in respondent.searches)]
            requests = [
                request_of(Question(model, "", "", search=s, country=c), providers[model.name]) for s, c in ways
            ]
            self._models[model.name] = _numbered(
                dict(zip(ways, map(text_hash, requests), strict=True)), models[model.name]
            )
        self.notes = [
            *_announced("prompt", "text", self._prompts, prompts),
            *_announced("model", "settings", self._models, models),
        ]

    def of(self, question: Question) -> tuple[int, str, str, int, str]:
        """model_edition, setup, plain_setup, prompt_edition and template"""
        model = self._models[question.model.name]
        return (
            *model[question.search, question.country],
            model[_PLAIN][1],
            *self._prompts[question.prompt_id][question.language],
        )


def _answered_editions(connection: sqlite3.Connection, study: Study) -> tuple[dict[str, _Stored], dict[str, _Stored]]:
    """By the name of the model, and of the prompt. A slip that brought no answer uses up no edition."""
    models, prompts = defaultdict[str, _Stored](dict), defaultdict[str, _Stored](dict)
    answered = (
        f"template IS NOT NULL AND {COUNTS} "
        "AND EXISTS (SELECT 1 FROM calls WHERE question = questions.id AND status != 'error')"
    )
    values = {"simulates": study.simulates}
    for name, search, country, setup, plain, edition in connection.execute(
        "SELECT DISTINCT model_name, search, country, setup, plain_setup, model_edition FROM questions "
        f"WHERE {answered} ORDER BY model_edition",
        values,
    ):
        models[name][(bool(search), country), setup] = edition
        models[name].setdefault((_PLAIN, plain), edition)
    for name, language, template, edition in connection.execute(
        f"SELECT DISTINCT prompt_id, language, template, prompt_edition FROM questions WHERE {answered}", values
    ):
        prompts[name][language, template] = edition
    return models, prompts


def _numbered(parts: Mapping[Hashable, str], stored: _Stored) -> dict[Hashable, tuple[int, str]]:
    """A part keeps its edition while it is unchanged, and an added one joins the newest."""
    known, fresh = {part for part, _ in stored}, max(stored.values(), default=0) + 1
    numbers = {part: stored.get((part, content), fresh) for part, content in parts.items() if part in known}
    newest = max(numbers.values(), default=fresh)
    return {part: (numbers.get(part, newest), content) for part, content in parts.items()}


def _announced(
    kind: str, what: str, current: Mapping[str, Mapping[Hashable, tuple[int, str]]], stored: Mapping[str, _Stored]
) -> Iterator[str]:
    for name, parts in current.items():
        newest = max((edition for edition, _ in parts.values()), default=0)
        if stored[name] and newest > max(stored[name].values()):
            yield (
                f'The {what} of the {kind} {name} changed, so it is asked anew, as "{name} (v{newest})". '
                "The earlier answers are kept, and are not pooled with the new."
            )


def request_of(question: Question, provider: Provider) -> str:
    """All that is asked for besides the prompt. The server's address is no part of it: a port may change."""
    model = question.model
    return json.dumps([model.provider, model.model, provider.parameters(question)], sort_keys=True)
