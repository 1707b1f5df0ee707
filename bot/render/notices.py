"""The short comments. Editing a comment notifies nobody, so each removal of a label gets one."""

from urllib.parse import quote, urlsplit

from bot.errors import InputError
from bot.render.markdown import name, names


def ci_failed(job: str | None, label: str) -> str:
    if not job:
        return f"CI failed, removing label {name(label)}"
    return f"CI failed when running job: {name(job)}. PR label {name(label)} has been removed"


def speed_failed(cases: list[str], label: str) -> str:
    return f"Speed test failed: {names(cases)}. PR label {name(label)} has been removed"


def docs_preview(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname
    except ValueError:
        valid = False
    if not valid:
        raise InputError(f"{url!r} is not a web address. Give the whole link, starting with https://")
    return f"View latest API docs preview at: {quote(url.strip(), safe=':/?#&=%+,;')}"
