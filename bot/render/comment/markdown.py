"""Puts text into GitHub Markdown so that it stays text."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from markupsafe import Markup

from bot.render.words import Words, listed
from bot.system.text import inert, one_line

MAX_INLINE = 300
URL_PUNCTUATION = ":/?#&=%+,;"
_BARE = re.compile(r"[A-Za-z0-9 .-]+")
# GitHub makes a link of these even without any other punctuation.
_AUTOLINK = re.compile(r"www\.|\bGH-\d|\b(?:CVE|GHSA)-", re.IGNORECASE)


class Markdown(str):
    """Text that is safe as GitHub Markdown. Joining or formatting it gives a plain `str` again."""

    def __html__(self) -> str:
        """Tells Jinja not to escape it."""
        return self


def name(value: object) -> Markdown:
    """Makes any value safe: bare when it is plain, else in a code span."""
    # Jinja's macros and `super()` return Markup.
    if isinstance(value, Markdown | Words | Markup):
        return Markdown(value)
    text = one_line(str(value))
    if not text or (_BARE.fullmatch(text) and not _AUTOLINK.search(text) and len(text) <= MAX_INLINE):
        return Markdown(text)
    return code(text)


def names(values: Sequence[str]) -> Markdown:
    return Markdown(listed([name(value) for value in values]))


def link(text: str, url: str) -> Markdown:
    return Markdown(f"[{name(text)}]({quote(url, safe=URL_PUNCTUATION)})")


def code(text: str) -> Markdown:
    text = _short_runs(one_line(text)) or " "
    if len(text) > MAX_INLINE:
        text = text[:MAX_INLINE] + "…"
    ticks = _ticks(text, 1)
    padding = " " if "`" in text else ""
    return Markdown(f"{ticks}{padding}{text}{padding}{ticks}")


def cell(value: object) -> Markdown:
    """A `|` splits a table cell even inside a code span."""
    return Markdown(str(name(value)).replace("|", "\\|"))


def fenced(text: str) -> Markdown:
    text = _short_runs(inert(str(text)))
    ticks = _ticks(text, 3)
    return Markdown(f"{ticks}text\n{text}\n{ticks}")


def _short_runs(text: str) -> str:
    """GitHub's parser ignores a very long delimiter, so no text may call for one."""
    return re.sub("`{16}(?=`)", r"\g<0> ", text)


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
