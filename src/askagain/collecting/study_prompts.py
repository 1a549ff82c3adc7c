"""A study's `[[prompts]]` and `[categories]`, checked, with the languages and repeats of each prompt."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from askagain.collecting.study_mistakes import Mistakes
from askagain.collecting.study_schema import CategoryEntry, PromptEntry, StudyEntry, tidy
from askagain.errors import choices

PLACEHOLDER = "{brand}"
_BRACKETED = re.compile(r"\{\{\s*\w+\s*\}\}|\$?\{\s*[\w -]+\s*\}|\[brand\]|<brand>", re.I)


@dataclass(frozen=True)
class Prompt:
    id: str
    texts: Mapping[str | None, str]  # by language, for those that are asked
    category: str | None
    repeats: int

    @property
    def for_each_brand(self) -> bool:
        return any(PLACEHOLDER in text for text in self.texts.values())


def read_prompts(study: StudyEntry, mistakes: Mistakes) -> tuple[Prompt, ...]:
    entries = mistakes.listed(PromptEntry, study.prompts, "prompts")
    mistakes.refuse_duplicates([(f"{key}.id", entry.id) for key, entry in entries.items()], "Give each its own id.")
    repeats = _category_repeats(study, entries, mistakes)
    translated = [entry.text for entry in entries.values() if isinstance(entry.text, dict) and not entry.languages]
    languages = study.languages or list(dict.fromkeys(language for text in translated for language in text))
    _refuse_repeated(study.languages, "languages", mistakes)
    prompts = []
    for key, entry in entries.items():
        _refuse_repeated(entry.languages, f"{key}.languages", mistakes)
        asked = languages
        if entry.languages:
            asked = [one for one in entry.languages if study.languages is None or one in study.languages]
            if not asked:
                mistakes.add(f"{key}.languages", "has none of the study's languages. Add one, or remove the prompt.")
        texts = _texts(entry, asked, key, mistakes)
        _check_placeholders(texts, key, isinstance(entry.text, dict), mistakes)
        prompts.append(
            Prompt(entry.id, texts, entry.category, entry.repeats or repeats.get(entry.category) or study.repeats)
        )
    return tuple(prompts)


def _refuse_repeated(languages: Sequence[str] | None, key: str, mistakes: Mistakes) -> None:
    mistakes.refuse_duplicates([(f"{key}[{n}]", one) for n, one in enumerate(languages or (), 1)], "Remove one.")


def _category_repeats(
    study: StudyEntry, entries: Mapping[str, PromptEntry], mistakes: Mistakes
) -> dict[str | None, int | None]:
    tables = {} if study.categories is None else study.categories
    if not isinstance(tables, dict):
        mistakes.add("categories", "must be a table for each category, such as [categories.stability].")
        return {}
    used = list(dict.fromkeys(entry.category for entry in entries.values() if entry.category))
    repeats: dict[str | None, int | None] = {}
    tables = {tidy(name): table for name, table in tables.items()}
    for name, table in tables.items():
        category = mistakes.checked(CategoryEntry, table, f"categories.{name}")
        repeats[name] = category.repeats if category else None
        if repeats[name] and name not in used and entries and len(entries) == len(study.prompts):
            way_out = choices(name, used) if used else f'Give a prompt category = "{name}", or remove the table.'
            mistakes.add(f"categories.{name}", f"is the category of no prompt. {way_out}")
    # A category needs no table, so a slip of the pen would quietly get the study's repeats.
    for key, entry in entries.items():
        if entry.category and entry.category not in tables:
            for near in get_close_matches(entry.category.lower(), tables, n=1, cutoff=0.85):
                mistakes.add(
                    f"{key}.category",
                    f"is {entry.category!r}. Did you mean {near!r}? If not, add a [categories] table for it.",
                )
    return repeats


def _texts(entry: PromptEntry, languages: Sequence[str], key: str, mistakes: Mistakes) -> dict[str | None, str]:
    if isinstance(entry.text, str) and len(languages) <= 1:
        return {languages[0] if languages else None: entry.text}
    texts = entry.text if isinstance(entry.text, dict) else {}
    if missing := [language for language in languages if language not in texts]:
        mistakes.add(
            f"{key}.text",
            f'has no translation for {", ".join(missing)}. Add each, as in text = {{ {missing[0]} = "..." }}, or ask '
            f'this prompt in fewer: languages = ["{next(iter(texts), missing[0])}"].',
        )
    return {language: texts[language] for language in languages if language in texts}


def _check_placeholders(texts: Mapping[str | None, str], key: str, is_table: bool, mistakes: Mistakes) -> None:
    having = [language for language, text in texts.items() if PLACEHOLDER in text]
    for language, text in texts.items():
        place = f"{key}.text.{language}" if is_table else f"{key}.text"
        for written in _BRACKETED.findall(text):
            word = re.sub(r"[\W_]|name", "", written.lower())
            if written != PLACEHOLDER and get_close_matches(word, ["brand"], cutoff=0.8):
                mistakes.add(place, f"has {written}, which would be sent as it is. Did you mean {PLACEHOLDER}?")
        if having and language not in having:
            mistakes.add(place, f"has no {PLACEHOLDER}, but the {having[0]} text has. Put it in all or in none.")
