"""What the driver and a worker say to each other: one JSON object a line, on a loopback socket.

A worker opens with its token, then answers each request with one `Reply`:

    {"do": "load"}                                  import the framework
    {"do": "prepare", "workload": ..., "params": ..., "device": ...}
    {"do": "time", "count": ..., "repeat": ...}     take that many samples, each of `repeat` steps
    {"do": "release"}                               free the prepared step
"""

from __future__ import annotations

from dataclasses import dataclass, field

TOKEN_VARIABLE = "SPEED_STATS_WORKER"


@dataclass
class Reply:
    error: str | None = None
    loaded: dict[str, str | None] | None = None
    rank: int = 0
    steps_per_sample: int = 1
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: float = 0.0
    loss: float | None = None
    resident_bytes: int | None = None
