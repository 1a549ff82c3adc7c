"""A URL or a domain, however it is spelled, as one page and one registrable domain. Nothing is fetched."""

import re
from base64 import urlsafe_b64decode
from enum import Enum
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, quote, unquote, unquote_to_bytes

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

Link = tuple[str | None, str]  # the page, which a bare domain does not have, and the domain


class NoSource(Enum):
    NOT_A_LINK = "not a link"
    PROVIDER = "a provider's search page, or a redirect that hides its target"


_GOOGLE = r"google\.(?:com?\.)?[a-z]{2,3}"
REDIRECT = (  # no look-around, so that polars can search for it too
    rf"vertexaisearch\.cloud\.google\.com|{_GOOGLE}/(?:url|goto|aclk|imgres)\b|news\.google\.com/(?:rss|articles|read)/"
    r"|bing\.com/(?:ck/a|aclick|news/apiclick)|duckduckgo\.com/l\b|r\.search\.yahoo\.com"
)
_PROVIDER = re.compile(
    rf"(?P<redirect>{REDIRECT})|(?:chatgpt\.com|chat\.openai\.com)(?:/search)?(?:\?|$)|search\.yahoo\.com/search"
    rf"|(?:{_GOOGLE}|(?:cn\.)?bing\.com|duckduckgo\.com|search\.brave\.com|perplexity\.ai|claude\.ai|grok\.com)"
    r"(?:(?:/images|/videos|/news)?/search(?:\?|$)|(?:/new|/html)?\?(?:.*&)?q=)|perplexity\.ai/search/"
    r"|images\.openai\.com/|encrypted-tbn\d\.gstatic\.com/"
)
_TRACKING = re.compile(
    r"(?:(?:utm|mtm|pk|hsa|gad)_[^=]*|[a-z]*clk?id|[gw]braid|gclsrc|srsltid|msockid|_gsid|_g[al]|mc_[ce]id|_hs(?:enc|mi)"
    r"|igsh(?:id)?|mkt_tok|ref_src|ocid|irclickid|cjevent)(?:=|$)|(?:ref|source|via)=(?:chatgpt|openai|perplexity)|$",
    re.IGNORECASE,
)
_PARTS = re.compile(r"(?:((?i:https?):/+|//)(?:[^/?#]*@)?)?([^/?#@\s\\]+)(/[^?#]*)?(?:\?([^#]*))?(?:#.*)?", re.DOTALL)
_HOST = re.compile(r"(?:[\w-]+\.)*[\w-]+|\[.*\]")
# Without a scheme, any other ending passes for a suffix, since new ones appear.
_BARE = re.compile(r".+\.(?!(?:[a-z]?html?|php|aspx?|jsp|pdf|docx?|xlsx?|txt|csv|js|json|png|jpe?g)$)[a-z][a-z\d-]+")
_UNUSUAL = re.compile(r"[^\w/.~,:@()-]|/\.", re.ASCII)


def read_link(text: str, redirects_left: int = 8) -> Link | NoSource:
    """Two spellings of one page give the same link, in ASCII. A redirect gives the link of its target."""
    parts = _PARTS.fullmatch(text.strip())
    if not parts or not (site := _site(parts[1], parts[2])):
        return NoSource.NOT_A_LINK
    scheme, _, path, query = parts.groups("")
    host, domain = site
    page = host + (_path(path) if _UNUSUAL.search(path) else path).rstrip("/.")
    if query and (kept := _query(query, page == "youtube.com/watch")):
        page += "?" + kept
    if provider := _PROVIDER.match(page):
        return _target(page, redirects_left - 1) if provider["redirect"] and redirects_left else NoSource.PROVIDER
    return ("https://" + page if scheme or path or query else None), domain


def has_known_suffix(host: str) -> bool:
    return "." in host and _suffixes().publicsuffix(host, accept_unknown=False) is not None


@lru_cache(maxsize=2**16)
def _site(scheme: str | None, authority: str) -> tuple[str, str] | None:
    """The host with any unusual port, and the domain."""
    from ada_url import idna, parse_url

    scheme_name = "http" if (scheme or "").lower().startswith("http:") else "https"
    try:
        url = parse_url(f"{scheme_name}://{authority}", ("hostname", "port"))
    except ValueError:
        return None
    host = url["hostname"].rstrip(".")
    if not _HOST.fullmatch(host) or not (scheme or _BARE.fullmatch(host)):
        return None
    domain = host = host.removeprefix("www.") if host.count(".") > 1 else host
    is_address = host.startswith("[") or host.replace(".", "").isdigit()
    if not is_address and (found := _suffixes().privatesuffix(idna.decode(host) if "xn--" in host else host)):
        domain = ".".join(host.split(".")[-1 - found.count(".") :])
    return f"{host}:{url['port']}" if url["port"] else host, domain


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_encoded_idn=False)  # encoding every rule would triple the time to load


def _escaped(text: str, safe: str) -> str:
    return quote(unquote_to_bytes(text.encode(errors="replace")), safe + "!$'()*,:;@")


def _path(path: str) -> str:
    from ada_url import URL

    escaped = "/".join(_escaped(segment, "&+=") for segment in path.split("/"))  # %2F is not a slash
    return URL("https://host" + escaped).pathname if "/." in escaped else escaped


@lru_cache(maxsize=2**12)
def _query(query: str, is_video: bool) -> str:
    pairs = query.replace("&amp;", "&").replace("+", " ").split("&")
    kept = [pair.partition("=") for pair in pairs if not _TRACKING.match(unquote(pair))]
    kept = [(_escaped(name, "/"), "=", _escaped(value, "/=")) for name, _, value in kept]
    kept.sort(key=lambda pair: pair[0])
    return "&".join("".join(pair) for pair in kept if pair[0] == "v" or not is_video)  # the rest set up the player


def _target(page: str, redirects_left: int) -> Link | NoSource:
    values = dict(parse_qsl(page.partition("?")[2]))
    targets = [values.get(name, "") for name in ("url", "q", "adurl", "imgrefurl", "uddg", "u")]
    targets += map(unquote, re.findall("/RU=([^/]+)", page))
    if (bing := re.fullmatch(r"a1([\w-]+)=*", values.get("u", ""), re.ASCII)) and len(bing[1]) % 4 != 1:
        targets.append(urlsafe_b64decode(bing[1] + "==").decode(errors="replace"))
    links = (read_link(target, redirects_left) for target in targets if target.lower().startswith("http"))
    return next((link for link in links if not isinstance(link, NoSource)), NoSource.PROVIDER)
