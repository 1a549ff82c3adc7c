"""The one exception that means "the input is wrong", as opposed to "the program is wrong"."""

from collections.abc import Iterable
from difflib import get_close_matches


class AskAgainError(ValueError):
    """A mistake in a file or an option. The message names the cause and the way out."""


def choices(wanted: str, known: Iterable[str], most: int = 12) -> str:
    """The end of a message about an unknown name: the nearest known one, then all of them."""
    names = list(known)
    nearest = get_close_matches(wanted, names, n=1)
    hint = f"Did you mean {nearest[0]!r}? " if nearest else ""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return f"{hint}Choose from: {', '.join(names[:most])}{more}."
