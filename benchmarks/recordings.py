"""Recorded noise: a build against itself, one launch a line, as {"head": [seconds...], "base": [...]}."""

import json
import math
from pathlib import Path

from bot.stats.answer import Pair

RECORDINGS = Path(__file__).parent / "noise"


def read_launches(path: Path) -> list[dict[str, list[float]]]:
    launches = [json.loads(line) for line in path.read_text().splitlines() if line.strip()]
    sides = [launch[side] for launch in launches for side in ("head", "base")]
    if not sides or not all(side and all(0 < step < math.inf for step in side) for side in sides):
        raise ValueError("every line needs head and base samples above zero")
    return launches


def load(path: Path) -> list[Pair]:
    return [(launch["head"], launch["base"]) for launch in read_launches(path)]
