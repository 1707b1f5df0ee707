"""Phrases that several outputs share."""

import json
from collections.abc import Mapping

from bot.history.series import Signal

SIGNALS: dict[Signal, str] = {"base": "change against base", "reference": "relative speed"}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def settings(params: Mapping[str, object]) -> str:
    return ", ".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in params.items())


def work(workload: str, params: Mapping[str, object]) -> str:
    return f"{workload}, {settings(params)}" if params else workload
