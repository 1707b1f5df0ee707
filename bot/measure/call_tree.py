"""Packs the traced stacks of all turns into one tree, small enough for the results file."""

from collections import defaultdict
from typing import NamedTuple

from bot.model.fields import Side
from bot.model.profiles import MAX_FRAMES, MAX_NAME, MAX_NANOSECONDS, MAX_SOURCE, Frame, Tree

# A frame with less than this part of the time is counted in its parent.
NEGLIGIBLE = 0.0005


class Label(NamedTuple):
    kind: str
    name: str
    layer: str = ""
    source: str = ""

    @classmethod
    def parse(cls, text: str) -> Label:
        """From a worker's words, cut to what a results file holds."""
        kind, _, name = text.partition(":")
        layer = source = ""
        if kind == "function":
            name, layer, source, *_rest = *name.split("\t", 2), "", ""
        return cls(kind, name[:MAX_NAME], layer[:MAX_NAME], source[-MAX_SOURCE:])


Stack = tuple[Label, ...]
# Seconds a step for each stack.
Times = dict[Stack, float]
Round = dict[Side, Times]


def call_tree(launches: list[list[Round]]) -> Tree:
    sources = _heads_sources(launches)
    launches = [
        [{side: _without_sources(turn) for side, turn in turns.items()} for turns in rounds]
        for rounds in launches
        if rounds
    ]
    total: Times = defaultdict(float)
    for turn in (turn for rounds in launches for turns in rounds for turn in turns.values()):
        for stack, seconds in turn.items():
            total[stack] += seconds
    inclusive: Times = defaultdict(float)
    for stack, seconds in total.items():
        for depth in range(1, len(stack) + 1):
            inclusive[stack[:depth]] += seconds
    # No frame has more time than its parent, so this order keeps parents, and puts them first.
    largest = sorted(inclusive, key=lambda stack: (-inclusive[stack], len(stack)))[:MAX_FRAMES]
    least = NEGLIGIBLE * sum(total.values())
    index = {stack: i for i, stack in enumerate(stack for stack in largest if inclusive[stack] > least)}

    def row(turn: Times) -> list[int]:
        times = [0.0] * len(index)
        for stack, seconds in turn.items():
            while stack and stack not in index:
                stack = stack[:-1]
            if stack:
                times[index[stack]] += seconds
        return [min(round(seconds * 1e9), MAX_NANOSECONDS) for seconds in times]

    frames = []
    for stack in index:
        label = stack[-1]._replace(source=sources.get(stack, ""))
        known = {key: value for key, value in label._asdict().items() if value}
        frames.append(Frame.model_validate(known | {"parent": index.get(stack[:-1])}))
    return Tree(
        frames=frames,
        launches=[
            {"head": [row(r["head"]) for r in rounds], "base": [row(r["base"]) for r in rounds]}
            for rounds in launches
        ],
    )


def _bare(stack: Stack) -> Stack:
    """An edit moves the lines below it, so where a function is must not tell the sides' frames apart."""
    return tuple(Label(label.kind, label.name, label.layer) for label in stack)


def _without_sources(turn: Times) -> Times:
    merged: Times = defaultdict(float)
    for stack, seconds in turn.items():
        merged[_bare(stack)] += seconds
    return merged


def _heads_sources(launches: list[list[Round]]) -> dict[Stack, str]:
    """Of two functions with one name and caller, the one that took longer."""
    total: Times = defaultdict(float)
    for turn in (turns["head"] for rounds in launches for turns in rounds):
        for stack, seconds in turn.items():
            total[stack] += seconds
    return {_bare(stack): stack[-1].source for stack in sorted(total, key=total.__getitem__)}
