"""The schema of `.github/speed-stats.toml`, and the built-in suite."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from packaging.requirements import InvalidRequirement, Requirement
from pydantic import (
    AfterValidator,
    Field,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from bot.schema import Device, Duration, Model, Name, Percent, describe, read, require_unique
from bot.workloads import LOADER, is_own, locate, params_of

DEFAULT_PATH = Path(".github/speed-stats.toml")
MAX_BYTES = 4 << 20


def _beside_the_config(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "", os.path.expanduser(path))  # noqa: PTH111


def _requirement(line: str) -> str:
    try:
        return str(Requirement(line))
    except InvalidRequirement:
        raise ValueError(f'{line!r} is not a requirement; write "name==1.0" or "name @ URL"') from None


RelativePath = Annotated[Path, AfterValidator(_beside_the_config)]


class Gate(Model):
    label: Name = "automerge"
    tolerance: Percent = 0.03
    memory_tolerance: Percent = 0.10
    accept_label: Name = "slowdown-accepted"
    enforce_label: Name | None = None
    unsure: Literal["allow", "fail"] = "allow"
    job: Name = "speed-test"


class Run(Model):
    device: Device | Literal["auto"] = "auto"
    max_launches: Annotated[int, Field(strict=True, ge=1)] = 100
    budget: Duration = 600.0
    timeout: Duration = 120.0
    images: RelativePath | None = None
    env: dict[Annotated[str, Field(pattern=r"^\w+$")], str] = {}
    requirements: dict[Literal["oneflow", "torch"], list[Annotated[str, AfterValidator(_requirement)]]] = {}


class Comment(Model):
    template: RelativePath | None = None
    author: Name | None = None


class Case(Model):
    name: Name
    workload: Name
    params: dict[str, Any] = {}
    min_relative_speed: Annotated[float, Field(strict=True, gt=0, le=1e6)] | None = None
    max_time: Duration | None = None
    tolerance: Percent | None = None
    memory_tolerance: Percent | None = None
    optional: bool = False
    _config_folder: Path = PrivateAttr(Path())

    @field_validator("workload")
    @classmethod
    def _known_workload(cls, workload: str) -> str:
        params_of(workload)
        return workload

    @model_validator(mode="after")
    def _fill_in_params(self, info: ValidationInfo) -> Self:
        self._config_folder = info.context or Path()
        try:
            self.params = params_of(self.workload).model_validate(self.params).model_dump(mode="json")
        except ValidationError as error:
            raise ValueError(f"params of {self.name!r}: {describe(error)}") from None
        return self

    @property
    def world_size(self) -> int:
        return int(self.params.get("world_size", 1))

    def own_function(self) -> tuple[Path, str] | None:
        """Looked for only when measuring, so that judging needs no file but the config."""
        return locate(self.workload, self._config_folder) if is_own(self.workload) else None


class Config(Model):
    gate: Gate = Field(default_factory=Gate)
    run: Run = Field(default_factory=Run)
    comment: Comment = Field(default_factory=Comment)
    cases: list[Case] = Field(default=[], alias="case")

    @model_validator(mode="after")
    def _unique_names(self) -> Self:
        require_unique(case.name for case in self.cases)
        return self

    def suite(self, device: Device) -> list[Case]:
        return self.cases or builtin_suite(device)


def builtin_suite(device: Device) -> list[Case]:
    """The 13 classic cases. A CPU gets smaller images, under the same names."""
    pixels = 224 if device == "cuda" else 40

    def resnet(prefix: str, world_size: int) -> list[Case]:
        return [
            Case(
                name=f"{prefix}-b{batch}",
                workload="resnet50",
                params={"input_shape": [batch, 3, pixels, pixels], "world_size": world_size},
                optional=world_size > 1,
            )
            for batch in (16, 8, 4, 2, 1)
        ]

    loaders = [
        Case(name=f"swin-w{workers}", workload=LOADER, params={"num_workers": workers})
        for workers in (1, 4, 8)
    ]
    return [*resnet("resnet50", 1), *loaders, *resnet("resnet50-ddp", 2)]


def load_config(path: Path | None) -> Config:
    """Read the given file, else the default one if there is one."""
    if path is None and not DEFAULT_PATH.exists():
        return Config()
    return read(path or DEFAULT_PATH, tomllib.loads, Config, MAX_BYTES)
