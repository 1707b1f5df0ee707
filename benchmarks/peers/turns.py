"""The recording: one JSON object a line, each a stretch of unbroken time."""

import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Series = list[list[float]]

# Values a process at asv 0.6.6's and pyperf 2.10.0's defaults, after one warm-up step.
DEFAULT_VALUES = {"asv": 5, "pyperf": 3}
MANY_VALUES = 20


@dataclass(frozen=True)
class Turn:
    """`series` holds each process's seconds a step.

    For ours they are head, base, head, base and so on; for the incumbent, OneFlow and PyTorch.
    """

    tool: str
    wall: float  # The time allowed for a decision.
    started: float
    seconds: float
    series: Series


def append(path: Path, turn: Turn) -> None:
    line = asdict(turn) | {"series": [[round(value, 6) for value in row] for row in turn.series]}
    torn = path.exists() and path.read_bytes()[-1:] not in (b"", b"\n")
    with path.open("a") as file:
        file.write("\n" * torn + json.dumps(line, separators=(",", ":")) + "\n")


def load(path: Path) -> list[Turn]:
    turns = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        try:
            turns.append(Turn(**json.loads(line)))
        except ValueError, TypeError:
            print(f"{path}:{number} is not a whole turn and is left out.", file=sys.stderr)
    return turns


def windows(units: int, length: int, draws: int, random: np.random.Generator) -> NDArray[np.int64]:
    """Rows of consecutive indices that start anywhere and wrap around."""
    return (random.integers(units, size=(draws, 1)) + np.arange(length)) % units


def process_seconds(turns: list[Turn], values: int) -> float:
    """What a process of `values` steps costs, with its start, its warm-up and its share of the tool's."""
    rows = [row for turn in turns for row in turn.series]
    timed = sum(map(sum, rows))
    overhead = (sum(turn.seconds for turn in turns) - timed) / len(rows)
    return overhead + values * timed / sum(map(len, rows))
