"""The answer of `run --list`: one line for each case, with its name first."""

import json

from bot.config import Case
from bot.text import one_line


def render_cases(cases: list[Case]) -> str:
    names = max((len(case.name) for case in cases), default=0)
    workloads = max((len(case.workload) for case in cases), default=0)
    return "\n".join(
        f"{one_line(case.name):{names}}  {one_line(case.workload):{workloads}}  {_params(case)}"
        for case in cases
    )


def _params(case: Case) -> str:
    return one_line(", ".join(f"{key} = {json.dumps(value)}" for key, value in case.params.items()))
