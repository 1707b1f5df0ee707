"""What a step tells the Actions runner: outputs, the step summary and annotations."""

import os
import secrets
import sys
from typing import TYPE_CHECKING, Literal

from bot.text import inert

if TYPE_CHECKING:
    from bot.config import Config
    from bot.verdict.outcome import Outcome

# A step summary holds 1 MiB.
SUMMARY_BYTES = 1_000_000
# GitHub shows no more error annotations than this for a step.
_MAX_ANNOTATIONS = 10


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as file:  # noqa: PTH123
            print(text, file=file)


def set_output(name: str, value: object) -> None:
    delimiter = secrets.token_hex(16)
    _append("GITHUB_OUTPUT", f"{name}<<{delimiter}\n{value}\n{delimiter}")


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown)


def annotate(level: Literal["error", "warning", "notice"], message: str) -> None:
    """Outside Actions this is a plain line."""
    text = inert(f"speed-stats: {message}")
    if os.environ.get("GITHUB_ACTIONS") == "true":
        # On the stream that stops and resumes commands, because the runner does not keep two in order.
        print(f"::{level}::" + text.replace("%", "%25").replace("\n", "%0A"), flush=True)
    else:
        print(text, file=sys.stderr)


def write_report(outcome: "Outcome", config: "Config") -> None:
    from bot.render.comment import render_comment

    set_output("verdict", outcome.verdict)
    for case in [case for case in outcome.cases if case.failed][:_MAX_ANNOTATIONS]:
        causes = [f"{side}: {failure.cause[:1000]}" for side, failure in case.failures.items()]
        annotate("error", " ".join([f"{case.name}:", *case.notes, *causes]))
    add_summary(render_comment(outcome, config.comment.template, max_bytes=SUMMARY_BYTES))
