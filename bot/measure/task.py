"""What a worker is asked to prepare for a case."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bot.config.schema import Case
from bot.model.fields import Device
from bot.workloads.table import kind_of


@dataclass
class Task:
    workload: str
    params: dict[str, Any]
    device: Device
    kind: str = field(init=False)

    def __post_init__(self) -> None:
        self.kind = kind_of(self.workload).module


def task_of(case: Case, device: Device, images: Path | None, tests: dict[str, Any] | None = None) -> Task:
    """`tests` says where a worker finds the tests that were collected."""
    own = case.own_function()
    more = {"images": str(images)} if case.kind.needs_images else tests if case.kind.collected else None
    return Task(
        "{}:{}".format(*own) if own else case.workload,
        case.params | (more or {}),
        device if case.kind.uses_gpu else "cpu",
    )
