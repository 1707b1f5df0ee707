"""What the driver must know of a kind of workload."""

from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from bot.model.fields import Count, Model

WorldSize = Annotated[Count, Field(description="The number of ranks. Above 1 means DDP.")]


class WorkloadKind:
    """A kind overrides what applies to it. This class itself stands for a workload that we do not know."""

    # The module of `bot.worker.workloads` that builds the step.
    module = ""
    params: type[Model] = Model
    # Its workloads have one of these names, or else match the pattern.
    names: Sequence[str] = ()
    pattern: str | None = None
    # How an error message suggests it.
    example = ""
    # Whether its code is ours, which needs a framework.
    built_in = True
    # The packages that it needs in the build's environment.
    tools: Sequence[str] = ()
    # Whether its cases are tests, which are known only once a build has collected them.
    collected = False
    # Whether its code names the package that it runs on, so that no other can be its reference.
    imports_its_package = False
    # Whether the classic lines name the case, as many cases share the workload.
    named_by_case = False
    uses_gpu = True
    needs_images = False
    # Whether it is measured before the other cases of its process.
    goes_first = False
    # Whether its set-up is the user's code, which may compile, and so is compared like its first step.
    times_set_up = False
    # Whether the classic lines give its time in seconds, and not in milliseconds.
    in_seconds = False

    def check(self, workload: str, params: Mapping[str, Any]) -> None:
        """Raises a ValueError if valid parameters do not suit this workload."""

    def universal(self, workload: str, params: Mapping[str, Any]) -> bool:
        """Whether every build can run it, so that a build which cannot is broken."""
        return False

    def uncollected(self, params: Mapping[str, Any]) -> str | None:
        """If the case only stands for tests that are still to be collected: their path."""
        return None

    def slow_to_start(self, params: Mapping[str, Any]) -> bool:
        """Whether its first step compiles."""
        return False

    def mode(self, params: Mapping[str, Any]) -> Hashable:
        """Cases of one workload, mode and world size run the same code, at different sizes."""
        return None

    def series(self, params: Mapping[str, Any], version: str | None) -> dict[str, Any]:
        """The parameters that tell its series in the history apart, given the speed-stats that measured."""
        return self.defaults() | dict(params)

    def cost(self, params: Mapping[str, Any]) -> float:
        """An estimate of the seconds that one side's steps take in a launch."""
        return 0

    def locate(self, workload: str, config_folder: Path) -> tuple[Path, str] | None:
        """The file and the function, if the workload's code is the user's."""
        return None

    def label(self, workload: str, params: Mapping[str, Any]) -> tuple[str, list[str]]:
        """Its name and its details in the classic lines."""
        details = [f"input_shape={params['input_shape']}"] if "input_shape" in params else []
        if params.get("backward") is False:
            details.append("backward is disabled")
        details += [name for name in ("graph", "amp") if params.get(name) is True]
        if params.get("world_size", 1) != 1:
            details += ["ddp", f"world size={params['world_size']}"]
        return workload, details

    def defaults(self) -> dict[str, Any]:
        fields = self.params.model_fields
        return {name: field.default for name, field in fields.items() if not field.is_required()}
