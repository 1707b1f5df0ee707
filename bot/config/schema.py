"""The schema of `.github/speed-stats.toml`."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from bot.config.matrix import combinations, lists_of_values
from bot.config.tolerances import OwnTolerances, Tolerances
from bot.config.values import Commit, RelativePath, Requirements, Variables
from bot.metrics.metric import Metric
from bot.metrics.table import METRICS
from bot.model.fields import (
    MAX_CASES,
    MAX_TEST_PATHS,
    CaseName,
    Device,
    Model,
    Name,
    Parameters,
    require_unique,
)
from bot.model.fixes import describe, shown
from bot.model.patterns import case_name, tests_path
from bot.model.reading import Document, from_toml, read
from bot.model.units import Duration
from bot.stats.answer import MIN_LAUNCHES
from bot.worker.messages import MAX_NAME
from bot.workloads.benchmarks import WORKLOAD, locate_tests
from bot.workloads.kind import WorkloadKind
from bot.workloads.table import kind_of, known

DEFAULT_PATH = Path(".github/speed-stats.toml")
MAX_BYTES = 4 << 20
# A workload of the user's own takes any parameter, and would swallow these.
_THRESHOLDS = {"min_relative_speed", "max_time", "threshold_gpu", *(metric.key for metric in METRICS)}


class GateConfig(Tolerances):
    """What blocks a pull request, and how."""

    label: Name = Field(default="automerge", description="The label that a failure removes.")
    accept_label: Name = Field(
        default="slowdown-accepted", description="The label by which a maintainer waives a slowdown."
    )
    enforce_label: Name | None = Field(
        default=None, description="If set, the gate blocks only pull requests that carry this label."
    )
    unsure: Literal["allow", "fail"] = Field(
        default="allow", description="What an unsure verdict does to the gate."
    )
    job: Name = Field(default="speed-test", description="How the measuring job's name starts.")


class RunConfig(Model):
    """How cases are measured."""

    device: Literal[Device, "auto"] = Field(
        default="auto", description="auto is CUDA when there is a GPU and the build has a framework."
    )
    min_launches: int = Field(
        default=MIN_LAUNCHES,
        ge=MIN_LAUNCHES,
        le=10**9,
        description="The launches that every case gets, whatever the budget.",
    )
    max_launches: int = Field(default=100, ge=1, le=10**9, description="The most launches of any case.")
    budget: Duration = Field(
        default="10min", validate_default=True, description="How long unsettled cases are measured."
    )
    timeout: Duration = Field(
        default="2min",
        validate_default=True,
        description="How long a worker may take to start, to prepare a case or to finish a turn.",
    )
    images: RelativePath | None = Field(
        default=None, description="An ImageFolder for the dataloader, relative to this file."
    )
    env: Variables = Field(default={}, description="Environment variables for every worker.")
    requirements: Requirements = Field(
        default={},
        description="More packages: a list for every build, or a table of lists by framework, with `all` for "
        "every build. One with a pin's name replaces it.",
    )


class CommentConfig(Model):
    """The comment on the pull request."""

    template: RelativePath | None = Field(
        default=None, description="A Jinja template, relative to this file."
    )
    author: Name | None = Field(
        default=None, description="The login of the GitHub App that publishes, if any."
    )


class HistoryConfig(Model):
    """The default branch's history."""

    accept: dict[Name, Commit] = Field(
        default={}, description='For a case, or "*" for all: the commit up to which its losses are accepted.'
    )


class Case(OwnTolerances):
    """A named workload with its parameters and thresholds."""

    name: CaseName = Field(description="Unique among the cases.")
    workload: Annotated[Name, AfterValidator(known)] = Field(
        description='A classifier such as resnet50, swin_dataloader, or "FILE.py:FUNCTION".'
    )
    params: Parameters = Field(default={}, description="The workload's parameters.")
    matrix: Annotated[Parameters, AfterValidator(lists_of_values)] = Field(
        default={}, description="Lists of values for parameters. Each combination is a case."
    )
    min_relative_speed: Annotated[float, Field(gt=0, le=1e6)] | None = Field(
        default=None, description="The least that reference time / head time may be."
    )
    max_time: Duration | None = Field(default=None, description="The most that one step of head may take.")
    threshold_gpu: Name | None = Field(
        default=None,
        description="The GPU that the thresholds were set for. On any other they are not checked.",
    )
    optional: bool = Field(
        default=False, description="Whether a machine that cannot run the case may skip it."
    )
    _config_folder: Path = PrivateAttr(Path())
    _part: str | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _fill_in_params(self, info: ValidationInfo) -> Self:
        self._config_folder = info.context or Path()
        for table, keys in ("params", self.params.keys()), ("matrix", self.matrix.keys()):
            if misplaced := keys & _THRESHOLDS:
                raise ValueError(
                    f"{table} of {self.name!r}: {min(misplaced)} belongs to the case; move it above {table}"
                )
        if twice := self.params.keys() & self.matrix.keys():
            raise ValueError(f"{self.name!r} has {shown(min(twice))} in both params and matrix; keep one")
        return self if self.matrix else self._checked()

    def expanded(self) -> Iterator[Self]:
        """Itself, or the cases of its matrix."""
        if not self.matrix:
            yield self
            return
        for name, values in combinations(self.name, self.matrix):
            if len(name) > MAX_NAME:
                raise ValueError(f"the matrix of {self.name!r} makes too long a name; shorten its values")
            own = {"name": case_name(name.strip()), "params": self.params | values, "matrix": {}}
            yield self.model_copy(update=own)._checked()

    def _checked(self) -> Self:
        try:
            self.params = self.kind.params.model_validate(self.params).model_dump(mode="json")
            self.kind.check(self.workload, self.params)
        except ValueError as error:
            why = describe(error) if isinstance(error, ValidationError) else error
            raise ValueError(f"params of {self.name!r}: {why}") from None
        return self

    @property
    def kind(self) -> WorkloadKind:
        return kind_of(self.workload)

    @property
    def world_size(self) -> int:
        return int(self.params.get("world_size", 1))

    @property
    def uncollected(self) -> str | None:
        return self.kind.uncollected(self.params)

    def own_tests(self) -> str:
        """Where the tests are that an `uncollected` case stands for."""
        return self._part or locate_tests(str(self.uncollected), self._config_folder)

    def limited_to(self, part: str) -> Self:
        """The same case, standing only for the tests in this file or folder."""
        case = self.model_copy()
        case._part = part
        return case

    def own_function(self) -> tuple[Path, str] | None:
        """Looked for only when measuring, so that judging needs no file but the config."""
        return self.kind.locate(self.workload, self._config_folder)


class PytestConfig(OwnTolerances):
    """Each test here that uses the `benchmark` fixture is a case."""

    path: Annotated[Name, AfterValidator(tests_path)] = Field(
        description="A folder, a file or FILE::TEST, from the repository's root."
    )

    def as_case(self, config_folder: Path) -> Case:
        """One that stands for them until they are collected. A test may skip itself."""
        name, params = f"{WORKLOAD} {self.path}"[:MAX_NAME], {"path": self.path}
        given = self.model_dump(exclude={"path"})
        case = Case(name=name, workload=WORKLOAD, params=params, optional=True).model_copy(update=given)
        case._config_folder = config_folder
        return case


class Config(Document):
    gate: GateConfig = Field(default_factory=GateConfig)
    run: RunConfig = Field(default_factory=RunConfig)
    comment: CommentConfig = Field(default_factory=CommentConfig)
    history: HistoryConfig = Field(default_factory=HistoryConfig)
    cases: list[Case] = Field(
        default=[], alias="case", max_length=MAX_CASES, description="These replace the built-in suite."
    )
    pytest: list[PytestConfig] = Field(
        default=[], max_length=MAX_TEST_PATHS, description="These replace the built-in suite too."
    )

    @property
    def named_file(self) -> Path | None:
        """The file that it came from, if a command needs --config to find it."""
        return self.file if self.file and self.file.resolve() != DEFAULT_PATH.resolve() else None

    def tolerance(self, metric: Metric, case: Case | None) -> float:
        own = getattr(case, metric.key, None)
        return float(getattr(self.gate, metric.key) if own is None else own)

    @field_validator("*", mode="before")
    @classmethod
    def _right_brackets(cls, value: object, info: ValidationInfo) -> object:
        many = {"cases": "case with [[case]]", "pytest": "path with [[pytest]]"}.get(str(info.field_name))
        if many and not isinstance(value, list):
            raise ValueError(f"begin each {many}, in double brackets")
        if not many and not isinstance(value, dict | Model):
            raise ValueError(f"begin this table with [{info.field_name}], in single brackets")
        return value

    @model_validator(mode="after")
    def _expand_cases(self, info: ValidationInfo) -> Self:
        self.cases = list(islice((each for case in self.cases for each in case.expanded()), MAX_CASES + 1))
        if len(self.cases) > MAX_CASES:
            raise ValueError(f"the matrices make over {MAX_CASES:,} cases; remove some values")
        self.cases += [each.as_case(info.context or Path()) for each in self.pytest]
        require_unique(case.name for case in self.cases)
        return self


def load_config(path: Path | None) -> Config:
    """Read the given file, else the default one if there is one."""
    if path is None and not os.path.lexists(DEFAULT_PATH):
        return Config()
    return read(path or DEFAULT_PATH, from_toml, Config, MAX_BYTES)
