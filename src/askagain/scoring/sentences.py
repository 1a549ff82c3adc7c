"""Where sentences end, in any script that marks it."""

from collections.abc import Sequence

import regex

# Only those that a capital or a number often follows: before a small letter, no full stop ends a sentence.
_ABBREVIATIONS = (
    "approx avg cf dr eg esp est excl fig ie incl jr mr mrs ms mt prof sr st vol vs "  # English
    "bzw ca evtl ggf inkl mio mrd nr sog vgl zb zzgl "  # German
    "aprox av bijv ecc ej env es mme sig sra "  # Romance languages and Dutch
    "m.in np tj tzn tzw ul např napr resp tzv pl kb ún "  # Polish, Czech, Slovak, Hungarian
    "esim mm ns nt nn pvz piem örn напр ул им"  # Finnish, Baltic, Turkish, Cyrillic
)
_ENDING = regex.compile(
    r"(?P<mark>[\p{Sentence_Terminal}…]++)[\p{Pe}\p{Pf}\"']*+(?:(?<![\uff01\uff1f。])“)?(?P<space>\s*+)"
)
_NOT_AN_END = regex.compile(
    r"(?<=(?<![\p{L}\d'\u2019/$-])(?:(?i:\L<abbreviations>)|\p{Cased})"
    r"|\b(?i:am|im|zum|vom|der|die|das|den|dem) \d\d?)\.|(?<=\b[Nn]o)\. ?\d",
    abbreviations=_ABBREVIATIONS.split(),
)
_SMALL_WORD = regex.compile(r"\p{Ll}++(?!\p{Lu})")
# Text copied from a web page loses the space between sentences. Monday.com and ASP.NET do not look like this.
_RUN_TOGETHER = regex.compile(r"(?<=[\p{Ll}\d)]{2}[.!?]++)\p{Lu}\p{Ll}|(?<=\p{Lo}[.!?]++)\p{Lo}")


def sentence_starts(text: str, names: Sequence[tuple[int, int]]) -> list[int]:
    """The offset of each sentence. None starts inside one of the spans `names`, or because of a mark in one."""
    starts = [0]
    name_starts = {start for start, _ in names}
    in_a_name = {position for start, end in names for position in range(start, end)}
    for ending in _ENDING.finditer(text):
        after = ending.end()
        if after == len(text) or ending.end("mark") - 1 in in_a_name:
            continue
        if ending["mark"].strip(".!?…"):
            # The marks of other scripts have no second job, but for a full-width decimal point.
            ends = not (ending["mark"] == "\uff0e" and text[after].isdigit())
        elif _NOT_AN_END.match(text, ending.start()):
            ends = False
        elif ending["space"]:
            ends = after in name_starts or not _SMALL_WORD.match(text, after)
        else:
            ends = after in name_starts or _RUN_TOGETHER.match(text, after) is not None
        if ends and (after in name_starts or after not in in_a_name):
            starts.append(after)
    return starts
