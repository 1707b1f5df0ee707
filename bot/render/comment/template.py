"""Renders the comment from the sandboxed template."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass, replace
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, DictLoader, PackageLoader, StrictUndefined, Template, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from bot.errors import InputError
from bot.render.comment import markdown, notices
from bot.render.comment.classic import classic_lines
from bot.render.comment.samples import samples
from bot.render.view import MAX_FINDINGS, View, build_view
from bot.render.words import Words
from bot.verdict.judged import JudgedRun

BUILT_IN = "comment.md.j2"
# GitHub takes 65,536 characters. The rest is for the lines that publishing adds.
MAX_BYTES = 57_000
# Jinja pastes this name into the code that it generates, where an apostrophe is a syntax error.
_OVERRIDE = "the template of the repository"


@dataclass(frozen=True)
class _Room:
    """How many rows and findings are shown, if not all, and how many characters of a crash's output."""

    rows: int | None = None
    findings: int | None = None
    output: int = 4000


def _less_and_less() -> Iterator[_Room]:
    yield _Room()
    yield _Room(output=1000)
    for step in range(24):
        rows = int(600 * 0.75**step)
        # A finding is about ten times the size of a row.
        yield _Room(rows, (rows + 9) // 10, 1000)


def render_comment(
    judged: JudgedRun,
    override: Path | None = None,
    commit: str | None = None,
    suite: str = "",
    max_bytes: int = MAX_BYTES,
) -> str:
    """Too long a report loses its classic lines, then some output, then its last rows and findings."""
    view = _for_jinja(build_view(judged))
    classic = classic_lines(judged.sources, judged.cases)
    about = {"commit": commit and commit[:7], "suite": suite, "verdict": judged.verdict}
    with _blamed_on(override):
        template = _load(override)
        for room, lines in [(_Room(), classic), *((room, "") for room in _less_and_less())]:
            text = _render(template, view, room, classic=lines, **about)
            if not text.strip():
                raise ValueError("it renders nothing")
            if len(text.encode()) <= max_bytes:
                return "\n\n".join(filter(None, [text, notices.other_base(judged.sources)]))
        raise ValueError("it is too long for a comment even without any case")


def check_template(override: Path, cases: list[str]) -> None:
    """Renders made-up reports of these cases, since a misspelt name shows only when it is reached."""
    with _blamed_on(override):
        template = _load(override)
        for what, (verdict, view) in samples(cases).items():
            about = {
                "commit": "0123abc",
                "suite": "",
                "verdict": verdict,
                "classic": "lines" * bool(view.rows),
            }
            try:
                if not _render(template, _for_jinja(view), _Room(), **about):
                    raise ValueError("it renders nothing")
            except Exception as error:
                raise ValueError(f"for {what}, {error}") from None


@contextmanager
def _blamed_on(override: Path | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if override is None:
            raise
        if isinstance(error, FileNotFoundError | IsADirectoryError):
            raise InputError(f"{override}: {error.strerror}. Check comment.template in the config.") from None
        line = f", line {error.lineno}" if isinstance(error, TemplateSyntaxError) else ""
        raise InputError(
            f"{override}{line}: the template cannot be used: {str(error).rstrip('.')}. "
            f'Begin it with {{% extends "{BUILT_IN}" %}} and override only blocks.'
        ) from None


def _load(override: Path | None) -> Template:
    own = {_OVERRIDE: override.read_text(encoding="utf-8-sig")} if override else {}
    environment = ImmutableSandboxedEnvironment(
        loader=ChoiceLoader([DictLoader(own), PackageLoader("bot")]),
        # Every value is made safe for Markdown. Autoescaping is what marks macros and `super()` as safe.
        finalize=markdown.name,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for each in (markdown.code, markdown.cell, markdown.fenced, markdown.names):
        environment.filters[each.__name__] = lambda value, make=each: Markup(make(value))
    return environment.get_template(_OVERRIDE if override else BUILT_IN)


def _for_jinja(value: Any) -> Any:
    """Turns the bot's own words into `Markup`, the only text that stays safe through Jinja's filters."""
    if isinstance(value, list | tuple):
        return type(value)(map(_for_jinja, value))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{key: _for_jinja(each) for key, each in vars(value).items()})
    return Markup(value) if isinstance(value, Words) else value


def _render(template: Template, view: View, room: _Room, **values: object) -> str:
    kept = {row.name for row in sorted(view.rows, key=lambda row: row.folded)[: room.rows]}
    rows, findings = [row for row in view.rows if row.name in kept], view.findings[: room.findings]
    return template.render(
        report=replace(view, rows=rows, findings=findings),
        output_length=room.output,
        findings_in_sight=MAX_FINDINGS,
        rows_left_out=len(view.rows) - len(rows),
        findings_left_out=len(view.findings) - len(findings),
        **values,
    ).strip()
