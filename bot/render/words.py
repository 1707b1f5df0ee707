"""Phrases that several outputs share."""

import json
from collections.abc import Mapping, Sequence

from bot.builds.frameworks import FRAMEWORKS
from bot.history.series import Signal
from bot.system.text import one_line
from bot.verdict.findings import OtherLoss, Threshold
from bot.verdict.judged import JudgedCase

SIGNALS: dict[Signal, str] = {
    "base": "change against base",
    "reference": "relative speed",
    "time": "the level alone",
}
MARKS = {"pass": "✔️ ", "fail": "❌ ", "error": "❌ ", "unsure": "⚠️ "}
_LIST_LENGTH = 600


class Words(str):
    """The bot's own words and figures. A plain `str` may have come from the pull request."""


def mark(case: JudgedCase, key: str) -> str:
    """How the case's threshold with this key held, if it was checked."""
    checked = (each for each in case.found(Threshold) if each.key == key and each.figure is not None)
    return "".join(MARKS[str(each.verdict)] for each in checked)


def is_faster(case: JudgedCase) -> bool:
    """A head that computes something else may only be doing less."""
    return bool(case.change and case.change.faster and not case.found(OtherLoss))


def title(framework: str) -> str:
    return FRAMEWORKS[framework].title if framework in FRAMEWORKS else one_line(framework)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 20) -> str:
    """The first few, or fewer if they are long, and how many more there are."""
    shown: list[str] = []
    for name in names[:most]:
        if sum(map(len, shown)) < _LIST_LENGTH:
            shown.append(name)
    return ", ".join(shown) + f" and {len(names) - len(shown)} more" * (len(names) > len(shown))


def settings(params: Mapping[str, object]) -> str:
    return ", ".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in params.items())


def work(workload: str, params: Mapping[str, object]) -> str:
    return f"{workload}, {settings(params)}" if params else workload
