"""Numbers and lists as a reader would write them."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from math import floor, log10


def plural(noun: str) -> str:
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return noun[:-1] + "ies"
    if noun.endswith(("ss", "x", "ch", "sh")):
        return noun + "es"
    return noun if noun.endswith("s") else noun + "s"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def listed(items: Iterable[str], most: int = 8) -> str:
    names = list(items)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + "." * (not text.endswith("."))


def shortened(text: str, most: int = 40) -> str:
    """Pages of one site, and prompts of one pattern, differ at the end."""
    return text if len(text) <= most else f"{text[: most * 2 // 3]}...{text[most * 2 // 3 + 3 - most :]}"


def named(label: str) -> str:
    """A user's label inside a sentence. One that runs right to left is isolated, or it would draw numbers into it."""
    label = shortened(" ".join(label.split()), 60)
    return f"\u2068{label}\u2069" if any(unicodedata.bidirectional(char) in ("R", "AL") for char in label) else label


def significant(value: float, digits: int = 4) -> str:
    if value == 0 or not 1e-7 <= abs(value) < 1e12:
        return f"{value:.{digits}g}"
    return f"{value:,.{max(digits - 1 - floor(log10(abs(value))), 0)}f}"


def chance(probability: float) -> str:
    """Never 0% or 100%, which a finite number of draws cannot show."""
    return "<1%" if probability < 0.005 else ">99%" if probability > 0.995 else f"{probability:.0%}"


def money(amount: float) -> str:
    return f"{amount:,.2f}" if amount >= 0.1 else significant(amount, 2)


@dataclass(frozen=True)
class Units:
    """Scores and their differences, as points where the outcome lies in [-1, 1]."""

    in_points: bool
    typical: float = 1.0  # a difference that should show two digits

    def number(self, value: float, sign: str = "") -> str:
        if self.in_points:
            value *= 100
        typical = self.typical * (100 if self.in_points else 1)
        decimals = max(1 - floor(log10(typical)), 1) if typical > 0 else 1
        return f"{value:{sign}z,.{decimals}f}"

    def span(self, lower: float, upper: float) -> str:
        return f"{self.number(lower)} to {self.number(upper)}"

    @property
    def name(self) -> str:
        return " points" if self.in_points else ""

    @property
    def caption(self) -> str:
        return ", in points (100 x the outcome)" if self.in_points else ""
