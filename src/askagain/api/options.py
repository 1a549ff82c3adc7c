"""Options as the command line spells them, or as Python values."""

from collections.abc import Iterable, Mapping, Sequence
from math import isfinite
from numbers import Integral

from askagain.errors import AskAgainError, choices
from askagain.tables import normalise, role_of

Names = str | Sequence[str] | None
Pairs = Mapping[str, object] | str | Sequence[str] | None


def split_names(given: Names | int | Sequence[int]) -> list[str]:
    """From "a,b", or a list of such."""
    if given is None:
        return []
    texts = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [name.strip() for text in texts for name in str(text).split(",") if name.strip()]


def split_pairs(given: Pairs, usage: str) -> list[tuple[str, object]]:
    """From "a=1,b=2", a list of such, or a mapping."""
    if isinstance(given, Mapping):
        return [(str(name), value) for name, value in given.items()]
    pairs: list[tuple[str, object]] = []
    for text in split_names(given):
        name, _, value = text.rpartition("=")
        if not name.strip() or not value.strip():
            raise AskAgainError(f"Cannot read {text!r}. Write it as {usage}.")
        pairs.append((name.strip(), value.strip()))
    return pairs


def find_name(wanted: str, roles: Mapping[str, str | None], option: str, way_out: str = "") -> str:
    """The name that the user means: exactly, in any case or spacing, in the plural, or by its role."""
    key = normalise(wanted)
    role = role_of(wanted) or role_of(key.removesuffix("s"))
    for found in (
        [name for name in roles if name == wanted],
        [name for name in roles if normalise(name) in (key, key.removesuffix("s"))],
        [name for name, own in roles.items() if role and own == role],
    ):
        if len(found) == 1:
            return found[0]
    raise AskAgainError(f"{option}: {wanted!r} is not part of this design. {choices(wanted, roles)}{way_out}")


def one_of(given: object, allowed: Iterable[str], option: str) -> str:
    word, words = str(given).strip().lower(), list(allowed)
    if word not in words:
        raise AskAgainError(f"{option} cannot be {given!r}. {choices(word, words)}")
    return word


def number(given: object, what: str, above: float = 0.0, below: float = float("inf")) -> float:
    try:
        value = float(str(given))
    except ValueError:
        value = float("nan")
    if not (isfinite(value) and above < value < below):
        allowed = f"above {above:g}" + f" and below {below:g}" * isfinite(below)
        raise AskAgainError(f"{what} must be a number {allowed}, not {given!r}.")
    return value


def whole_number(given: object, what: str, least: int, most: int) -> int:
    text = str(given).strip().removesuffix(".0")
    is_whole = isinstance(given, Integral) or (text.isdecimal() and len(text) < 30)
    if isinstance(given, bool) or not is_whole or not least <= int(text) <= most:
        raise AskAgainError(f"{what} must be a whole number from {least:,} to {most:,}, not {given!r}.")
    return int(text)


def checked_seed(seed: object) -> int:
    return whole_number(seed, "--seed", 0, 2**64)
