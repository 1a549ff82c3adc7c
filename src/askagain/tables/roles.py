"""What a header means, whatever its case, spacing or punctuation."""

import unicodedata
from collections.abc import Container, Iterable
from functools import lru_cache

FACET_ROLES = ("language", "model", "prompt", "topic", "persona", "country", "search")
OUTCOME_ROLES = ("mentioned", "sentiment", "rank", "score")  # the preferred default first

# Each role's headers in groups, best first. Headers within a group are equally good.
_HEADERS = {
    "brand": ("brand", "brand_name", "company company_name entity entity_name brand_id"),
    "language": ("language", "lang language_code lang_code language_name language_id", "locale"),
    "model": (
        "model",
        "model_name model_id llm llm_model ai_model engine ai_engine",
        "platform assistant",
        "model_requested requested_model",
    ),
    "prompt": (
        "prompt_id",
        "query_id question_id prompt_key prompt_no prompt_number prompt_index paraphrase_id",
        "prompt",
        "query question prompt_name paraphrase",
        "prompt_text query_text question_text",
        "keyword search_term",
    ),
    "topic": ("topic", "topic_name topic_id"),
    "persona": ("persona", "persona_name persona_id"),
    "country": ("country", "country_code country_name region market"),
    "search": ("search", "web_search"),
    "answer": ("answer_id response_id completion_id", "answer"),
    "repeat": (
        "repeat",
        "repeat_id repeat_no repeat_number repeat_index rep repetition replicate replication iteration iter "
        "iteration_id iteration_number run run_id run_no run_number run_index trial sample_index",
    ),
    "time": ("time", "timestamp date datetime created_at collected_at asked_at run_at run_date day week"),
    "status": ("status", "call_status response_status answer_status run_status"),
    "text": ("text", "response_text answer_text raw_response", "response completion output"),
    "citations": ("citations", "sources cited_urls citation_urls urls"),
    "mentioned": ("mentioned", "mention is_mentioned was_mentioned brand_mentioned"),
    "sentiment": ("sentiment_score", "sentiment", "sentiment_value polarity"),
    "rank": ("rank", "position ranking brand_rank brand_position"),
    "score": ("score y outcome value",),
    "prompted": ("prompt_names_brand",),
    "in_topic": ("in_topic",),
}
# Only the commands about change know these. To `decompose`, `mentions` or `batch` is an ordinary column.
_PANEL_HEADERS = {
    "successes": (
        "successes",
        "success_count mention_count mentions_count mentioned_count visibility_count n_mentioned n_mentions hits",
        "mentions",
    ),
    "trials": (
        "trials",
        "visibility_total n_trials n_runs n_answers total_runs total_answers total_responses run_count",
        "runs answers responses",
        "n total",
    ),
    "visibility": ("visibility", "mention_rate visibility_rate visibility_score visibility_pct"),
    "fingerprint": ("text_hash",),
    "batch": ("batch", "batch_id batch_name wave", "period phase"),
    "version": ("model_version", "returned_model model_returned model_snapshot", "version"),
}


@lru_cache(maxsize=4096)
def normalise(header: str) -> str:
    """A key that is the same for "Prompt ID", "prompt_id" and "promptId"."""
    folded = unicodedata.normalize("NFKC", header).casefold()
    return "".join(char for char in folded if unicodedata.category(char)[0] in "LMN") or folded.strip()


_MEANINGS = {
    normalise(header): (role, place)
    for role, groups in (_HEADERS | _PANEL_HEADERS).items()
    for place, group in enumerate(groups)
    for header in group.split()
}
ROLES = tuple(_HEADERS)
PANEL_ROLES = (*ROLES, *_PANEL_HEADERS)


def role_of(header: str, among: Container[str] = _HEADERS) -> str | None:
    """The role that a header is recognised as: "Prompt ID" is "prompt" and "engine" is "model"."""
    role = _MEANINGS.get(normalise(header), ("", 0))[0]
    return role if role in among else None


def count_roles(cells: Iterable[str | None]) -> int:
    """How many different roles a row names, which shows whether it is the header."""
    # Other panel headers, such as "total" and "n", are as likely to be values.
    among = (*ROLES, "successes")
    return len({role_of(cell, among) for cell in cells if cell and len(cell) < 40} - {None})


def precedence(header: str) -> int:
    """Among headers of one role, the lowest precedence is the best."""
    return _MEANINGS.get(normalise(header), (None, 0))[1]


def is_row_number(header: str) -> bool:
    return header.casefold() in ("", "id", "index", "row", "#", "unnamed: 0")
