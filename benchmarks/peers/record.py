"""Gives the tools their turns, and saves each turn as it ends."""

import random
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks.peers import tools
from benchmarks.peers.scratch import Scratch, scratch
from benchmarks.peers.turns import DEFAULT_VALUES, MANY_VALUES, Series, Turn, append, load, process_seconds
from bot.errors import BotError, InputError
from testbed.releases import ONEFLOW

TOOLS = ("ours", "incumbent", "asv", "pyperf")
MAX_FAILURES = 5
_PEERS = {"asv": tools.asv, "pyperf": tools.pyperf}


def record(out: Path, minutes: float, wall: float) -> None:
    """Turns that are in `out` already count, so the same command resumes a recording."""
    turns = load(out) if out.exists() else []
    if any(turn.wall != wall for turn in turns):
        raise InputError(f"{out} was recorded with another --wall.")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.touch()
    failures: Counter[str] = Counter()

    def wanted(tool: str) -> bool:
        spent = sum(turn.seconds for turn in turns if turn.tool == tool)
        return spent < minutes * 60 and failures[tool] < MAX_FAILURES

    with scratch() as place:
        trials = _try_out(place)
        while waiting := list(filter(wanted, TOOLS)):
            for tool in random.sample(waiting, len(waiting)):
                try:
                    turn = _take(tool, place, wall, turns, trials)
                    append(out, turn)
                    turns.append(turn)
                    print(f"{tool}: {len(turn.series)} series in {turn.seconds:.0f} s", file=sys.stderr)
                except (BotError, OSError, ValueError, KeyError) as error:
                    failures[tool] += 1
                    print(f"{tool} lost a turn: {error}", file=sys.stderr)
    if broken := [tool for tool in TOOLS if failures[tool] >= MAX_FAILURES]:
        raise BotError(f"Gave up on {', '.join(broken)}. Run the same command to resume.")


def _try_out(place: Scratch) -> dict[str, Turn]:
    """Not recorded: fills the caches, shows a broken tool at once, and sizes the peers' first turns."""
    print("Trying each tool once", file=sys.stderr)
    tools.incumbent(place, 0)
    trials = {}
    for tool, run in _PEERS.items():
        run(place, 0, 1, 1)  # A cold start would make the first turn too short.
        start = time.monotonic()
        series = run(place, 0, 4, DEFAULT_VALUES[tool])
        trials[tool] = Turn(tool, 0, 0, time.monotonic() - start, series)
    return trials


def _take(tool: str, place: Scratch, wall: float, turns: list[Turn], trials: dict[str, Turn]) -> Turn:
    started, start = time.time(), time.monotonic()
    series: Series
    if tool == "ours":
        series = tools.speed_stats(wall, "calibrate", f"--head={ONEFLOW}")
    elif tool == "incumbent":
        series = tools.incumbent(place, wall)
    else:
        own = [turn for turn in turns if turn.tool == tool]
        values = MANY_VALUES if len(own) % 2 else DEFAULT_VALUES[tool]
        pairs = round(wall / (2 * process_seconds(own[-2:] or [trials[tool]], values)))
        series = _PEERS[tool](place, wall, 2 * max(pairs, 2), values)
    return Turn(tool, wall, round(started, 1), round(time.monotonic() - start, 2), series)
