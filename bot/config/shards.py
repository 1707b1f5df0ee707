"""Splits a suite over several runners. The split depends on the config alone, so all runners agree."""

from bot.config.schema import Case

# An estimate of the seconds that a side takes to set a case up.
_SET_UP = 1.5


def cost(case: Case) -> float:
    return (_SET_UP + case.kind.cost(case.params)) * (1.5 if case.world_size > 1 else 1)


def shard(cases: list[Case], index: int, count: int) -> list[Case]:
    """Dearest first, each case goes to the shard that has least to do.

    Tests are dealt out apart from the other cases, as they are collected later. Every shard collects them.
    """
    tests = [case for case in cases if case.kind.collected]
    mine = {case.name for case in tests[index - 1 :: count]} | {
        case.name for case in tests if case.uncollected
    }
    loads = [0.0] * min(count, len(cases))
    for case in sorted((case for case in cases if not case.kind.collected), key=cost, reverse=True):
        lightest = loads.index(min(loads))
        loads[lightest] += cost(case)
        if lightest == index - 1:
            mine.add(case.name)
    return [case for case in cases if case.name in mine]
