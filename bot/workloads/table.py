"""The table of workload kinds."""

import difflib
import re

from bot.workloads.benchmarks import Benchmarks
from bot.workloads.classifier import Classifier
from bot.workloads.dataloader import Dataloader
from bot.workloads.function import Function
from bot.workloads.kind import WorkloadKind
from bot.workloads.synthetic import Synthetic

KINDS = (Classifier(), Dataloader(), Synthetic(), Function(), Benchmarks())
# Results may name any workload.
_UNKNOWN = WorkloadKind()


def kind_of(workload: str) -> WorkloadKind:
    for kind in KINDS:
        if workload in kind.names or (kind.pattern and re.fullmatch(kind.pattern, workload)):
            return kind
    return _UNKNOWN


def known(workload: str) -> str:
    if kind_of(workload) in KINDS:
        return workload
    guess = difflib.get_close_matches(workload.lower(), [name for kind in KINDS for name in kind.names], n=1)
    *examples, last = (kind.example for kind in KINDS if kind.example)
    raise ValueError(
        f"there is no workload {workload!r}; {f'did you mean {guess[0]!r}? If not, ' if guess else ''}"
        f"name {', '.join(examples)}, or {last}"
    )
