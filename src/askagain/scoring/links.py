"""The pages that an answer's own text cites, and which citations are of a brand's own site."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from askagain.errors import AskAgainError
from askagain.tables.citations import Citations
from askagain.tables.codes import Mask, coded, group_hashes
from askagain.tables.table import text_series
from askagain.tables.urls import Link, NoSource, has_known_suffix, read_link

_TEXTS_AT_ONCE = 5_000

# Every repetition below stops at the next mark of its kind, which keeps the search linear on unclosed marks.
_LABEL = r"\[(?:[^\[\]\n]|\[[^\[\]\n]*\])*\]"
_TARGET = r"<[^<>\n]*>|(?:[^\s()]|\((?:[^\s()]|\([^\s()]*\))*\))*"
_TITLE = r"""(?:[ \t]+(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*'))?"""
_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}"
# Typographic, CJK and Arabic punctuation, emoji, and the private marks that ChatGPT leaves around a citation.
_IN_URL = (
    r"""[^\s<>"`*|^{}()\[\]«»·\u060c\u061b\u061f\u0964\u200b-\u2012\u2014-\u2bff\u3001-\u3004\u3008-\u303f"""
    r"\ue000-\uf8ff\ufe00-\uffff\U0001f000-\U0001faff]"
)
_NOT_CITED = (
    *(rf"(?ms:^[ \t>]*{mark * 3}[^`\n]*\n.*?(?:^[ \t>]*{mark * 3}|\z))" for mark in "`~"),
    r"``+[^\n]*?``+|`[^`\n]+`",
    r"<(?:img|source)\s[^<>]*>",
)
_LINK = rf"!?{_LABEL}\([ \t]*(?:{_TARGET}){_TITLE}[ \t]*\)"
_IMAGE_BY_REFERENCE = r"!\[[^\[\]\n]*\](?:\[[^\[\]\n]*\])?"
_DEFINITION = rf"(?m:^) {{0,3}}\[[^\[\]\n]+\]:[ \t]*<?(?i:https?)://[^\s<>]+>?{_TITLE}[ \t\r]*(?m:$)"
_AUTOLINK = r"<(?i:https?)://[^\s<>]+>"
_BARE = rf"_*(?:(?i:https?)://|@?(?-u:\b)www\.)(?:{_IN_URL}|\({_IN_URL}*\)|\[{_IN_URL}*\])+"
_PIECE = "|".join((*_NOT_CITED, _DEFINITION, _LINK, _IMAGE_BY_REFERENCE, _AUTOLINK, _BARE))

_piece, _url = pl.col("piece"), pl.col("url")


def links_in(texts: Sequence[str] | pl.Series) -> Citations:
    """The pages that each text links to, once a text, in the order written. A position is the index of a text."""
    starts = range(0, max(len(texts), 1), _TEXTS_AT_ONCE)
    written = pl.concat(_written_urls(texts[start : start + _TEXTS_AT_ONCE], start) for start in starts)
    codes, examples = group_hashes(written["url"].hash().to_numpy())
    links = [_source(url) for url in written["url"].gather(examples)]
    page, pages = coded([link and link[0] for link in links])
    domain, domains = coded([link and link[1] for link in links])
    found = pl.DataFrame({"position": written["position"], "page": page[codes], "domain": domain[codes]})
    found = found.filter(pl.col("domain") >= 0).unique(maintain_order=True)
    position, page, domain = (column.to_numpy().astype(np.intp) for column in found)
    return Citations(position, page, domain, pages, domains)


def is_own(citations: Citations, domains: Iterable[str]) -> Mask:
    """For each citation, whether it is on one of these sites or their subdomains. A path narrows a site to a part."""
    sites = [_site_pattern(domain) for domain in ([domains] if isinstance(domains, str) else domains)]
    if not sites:
        return np.zeros(len(citations.position), np.bool_)
    pattern = rf"(?i)^https://(?:[^/?]*\.)?(?:{'|'.join(sites)})(?:[/?&]|$)"
    own_page = pl.Series([*citations.pages, ""]).str.contains(pattern).to_numpy()
    own_domain = ("https://" + pl.Series(citations.domains, dtype=pl.String)).str.contains(pattern).to_numpy()
    return np.where(citations.page >= 0, own_page[citations.page], own_domain[citations.domain])


def _site_pattern(typed: str) -> str:
    site = typed.strip().removeprefix("*").removeprefix(".")
    link = read_link(site if "//" in site else "https://" + site)
    if isinstance(link, NoSource) or "." not in link[1]:
        raise AskAgainError(f"{typed!r} is not a domain. Write it as acme.com, or as shop.acme.com for a part of one.")
    host, slash, path = str(link[0]).removeprefix("https://").partition("/")
    return pl.escape_regex(host) + r"(?::\d+)?" + pl.escape_regex(slash + path)


def _written_urls(texts: Sequence[str] | pl.Series, start: int) -> pl.DataFrame:
    pieces = (
        pl.DataFrame({"position": np.arange(start, start + len(texts)), "piece": text_series(texts)})
        .filter(_piece.str.contains(r"://|www\.|\]\("))
        .with_columns(_piece.str.extract_all(_PIECE))
        .explode("piece")
        .drop_nulls()
        # In "Try it![1](url)" the mark ends a sentence.
        .with_columns(_piece.str.replace(r"^!(\[\[?\d+\])", "$1").str.strip_chars())
    )
    label = _piece.str.extract(r"^(?:!\[[^\]]*\]|!)?\[([^\]]+)\]").str.to_lowercase()
    is_image = _piece.str.starts_with("!")
    images = pieces.filter(is_image & _piece.str.ends_with("]")).select("position", label=label)
    if images.height:
        defined = pl.when(_piece.str.contains(r"^\[[^\]]+\]:")).then(label)
        pieces = pieces.with_columns(label=defined).join(images, ["position", "label"], "anti", maintain_order="left")
    pieces = pieces.select("position", "piece").with_row_index("order")
    marked = pieces.filter(_piece.str.contains(r"^(?:\[|<[hH])")).with_columns(url=_target(_piece))
    bare = pieces.filter(_piece.str.contains("^[_hHw]")).with_columns(url=_bare_urls(_piece)).explode("url")
    urls = pl.concat([marked, bare.with_columns(url=_without_prose(_url))]).sort("order", maintain_order=True)
    return urls.select("position", _url.str.replace_all(r"\\([[:punct:]])", "$1")).drop_nulls()


def _target(piece: pl.Expr) -> pl.Expr:
    after_label = piece.str.replace(rf"^{_LABEL}[(:][ \t]*", "")
    return after_label.str.extract_all(rf"^(?:{_TARGET})").list.first().str.strip_chars("<>")


def _bare_urls(piece: pl.Expr) -> pl.Expr:
    """Without a space between them, several URLs are one piece."""
    in_italics = piece.str.starts_with("_")
    piece = pl.when(in_italics).then(piece.str.strip_chars("_.,;:!?")).otherwise(piece)
    piece = piece.str.replace_all(r"[(\[](https?://[^)\]]*)[)\]]", " $1 ")
    return piece.str.replace_all("[,;](https?://)", " $1").str.split(" ")


def _without_prose(url: pl.Expr) -> pl.Expr:
    """Scripts without spaces run on from a URL. They are a part of it only after a separator or a number."""
    url = url.str.replace(rf"([a-zA-Z])[{_CJK}].*", "$1")
    # Text copied from a page can run a title into a host: acme.comBest laptops.
    url = url.str.replace(r"^(https?://[a-z\d.-]+\.[a-z]{2,})[A-Z][^./]*$", "$1")
    url = url.str.replace(r"(?:[.,;:!?'~\\]|\[\^?\d+\])+$", "")
    return pl.when(url.str.contains(r"^(?i:https?://|www\.)")).then(url)


def _source(url: str) -> Link | None:
    link = read_link(url)
    if isinstance(link, NoSource) or "." not in link[1]:  # such as localhost
        return None
    # A target without a scheme is as often a file, such as setup.md, as a site.
    if "//" not in url and (not has_known_suffix(link[1]) or re.fullmatch(r"[\w-]+\.(?:md|py|sh)", url)):
        return None
    return link
