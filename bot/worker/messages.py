"""What the driver and a worker say to each other: one JSON object a line, on a loopback socket.

A worker opens with its token, then answers each request with one `Reply`:

    {"do": "load"}                                  import the framework
    {"do": "prepare", "kind": ..., "workload": ..., "params": ..., "device": ...}
    {"do": "time", "count": ..., "repeat": ...}     take that many samples, each of `repeat` steps
    {"do": "release"}                               free the prepared step
    {"do": "collect", "kind": ..., "params": ..., "device": ...}    find the tests that are to be cases
    {"do": "finish"}                                tear down what cases shared, after a `lingering` reply

A profile has its own requests. Each takes `within`, the seconds after which the worker ends itself.

    {"do": "prepare_profile", ...}                  as "prepare", with loaders in the worker's own process
    {"do": "trace", "steps": ...}                   the time of each call stack
    {"do": "operators", "steps": ...}               the time of each operator, by the framework's profiler
"""

from __future__ import annotations

from dataclasses import dataclass, field

TOKEN_VARIABLE = "SPEED_STATS_WORKER"
# What a workload may call its own numbers, and how many it may have.
NUMBER_NAME, NUMBER_UNIT = r"^[A-Za-z][A-Za-z0-9]*([ _][A-Za-z0-9]+)*$", r"^[A-Za-zµ%/ ]{0,20}$"
MAX_NUMBERS = 16
MAX_NAME = 200
NOT_COLLECTED = "pytest does not collect it"

LOADING, FORWARD, BACKWARD, OPTIMIZER = "data loading", "forward", "backward", "optimizer"
WAITING = "wait for other ranks"


class CannotRun(Exception):
    """This side cannot run the case here, through no fault of its build."""


class Skipped(Exception):
    """A test asked not to be run."""


class Relayed(Exception):
    """Another error, already in the words of `cause_of`."""


def cause_of(error: BaseException) -> str:
    words = str(error) if isinstance(error, Relayed) else f"{type(error).__name__}: {error}"
    return words[:1000].encode(errors="replace").decode()


@dataclass
class Reply:
    error: str | None = None
    skipped: str | None = None
    lingering: bool = False
    loaded: dict[str, str | None] | None = None
    rank: int = 0
    steps_per_sample: int = 1
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: float = 0.0
    # What the untimed set-up before each step took.
    set_up_seconds: float = 0.0
    import_seconds: float = 0.0
    # Of the first steps.
    losses: list[float | None] = field(default_factory=list)
    numbers: dict[str, dict[str, float | str]] = field(default_factory=dict)
    resident_bytes: int | None = None
    # Seconds a step. A key is a call stack, outermost first: lines of "KIND:NAME".
    stacks: dict[str, float] = field(default_factory=dict)
    # For each path, the names of its benchmarks. For each file that may hold some, why it cannot be read.
    collected: dict[str, list[str]] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
