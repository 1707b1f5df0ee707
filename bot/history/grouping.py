"""Sorts entries into one sequence of commits for each case, set of parameters and kind of machine."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import geometric_mean
from typing import NamedTuple

from bot.history.entries import Entry, Figures
from bot.workloads.benchmarks import WORKLOAD


class Recorded(NamedTuple):
    entry: Entry
    figures: Figures


def with_full_bases(entries: list[Entry]) -> list[Entry]:
    """A build names its commit by a short SHA. It stays short if that commit is not recorded."""
    lengths = {len(entry.base_commit) for entry in entries if entry.base_commit}
    full = {entry.commit[:n]: entry.commit for entry in entries for n in lengths if n < len(entry.commit)}
    return [
        replace(entry, base_commit=full[entry.base_commit]) if entry.base_commit in full else entry
        for entry in entries
    ]


def commit_order(entries: Iterable[Entry]) -> dict[str, int]:
    """By date, but never before its base: a rebase gives many commits one date, and a clock can be wrong."""
    by_date = sorted(entries, key=lambda entry: (entry.date, entry.commit))
    bases = {entry.commit: entry.base_commit for entry in by_date if entry.base_commit}
    waiting = {entry.commit for entry in by_date}
    order: list[str] = []
    for entry in by_date:
        line, commit = [], entry.commit
        while commit in waiting:
            waiting.remove(commit)
            line.append(commit)
            commit = bases.get(commit, "")
        order += reversed(line)
    return {commit: place for place, commit in enumerate(order)}


def group(entries: list[Entry], order: dict[str, int]) -> list[list[Recorded]]:
    """Each has one run for a commit, oldest first. Cases keep the order in which they were first seen."""
    groups: list[dict[str, list[Recorded]]] = []
    known: dict[tuple[str, str, str], list[tuple[object, dict[str, list[Recorded]]]]] = defaultdict(list)
    for entry in _carried_on(sorted(entries, key=lambda entry: order[entry.commit])):
        for figures in entry.cases:
            variants = known[figures.name, figures.workload, entry.machine]
            commits = next((commits for params, commits in variants if params == figures.params), None)
            if commits is None:
                commits = defaultdict(list)
                groups.append(commits)
                variants.append((figures.params, commits))
            commits[entry.commit].append(Recorded(entry, figures))
    return _join_renamed([list(map(_combine, commits.values())) for commits in groups], order)


def _carried_on(entries: list[Entry]) -> Iterator[Entry]:
    """An unchanged build is never installed, so its tests are those that were timed last.

    Nor is it known to need no GPU, so it stays with the CPU until its own machine has timed something.
    """
    timed: dict[str, list[Entry]] = {}
    cpu = None
    for entry in entries:
        if any(each.seconds for each in entry.cases):
            shards = [each for each in timed.get(entry.machine, []) if each.commit == entry.commit]
            timed[entry.machine] = [*shards, entry]
            cpu = entry.machine if entry.machine.startswith("CPU") else cpu
            yield entry
            continue
        machine = entry.machine if entry.machine in timed else cpu or entry.machine
        tests = [each for last in timed.get(machine, []) for each in last.cases if each.workload == WORKLOAD]
        has_tests = any(each.workload == WORKLOAD for each in entry.cases)
        blanks = [Figures(each.name, each.workload, each.params) for each in tests if has_tests]
        yield replace(entry, machine=machine, cases=[*entry.cases, *blanks])


def _join_renamed(groups: list[list[Recorded]], order: dict[str, int]) -> list[list[Recorded]]:
    """The same work on the same machine is one case, unless a commit has it under both names."""
    joined: list[list[Recorded]] = []
    by_work: dict[str, list[list[Recorded]]] = defaultdict(list)
    for runs in groups:
        entry, figures = runs[0]
        alike = by_work[repr((figures.workload, sorted(figures.params.items()), entry.machine))]
        commits = {run.entry.commit for run in runs}
        earlier = [each for each in alike if commits.isdisjoint(run.entry.commit for run in each)]
        if earlier:
            earlier[0][:] = sorted(earlier[0] + runs, key=lambda run: order[run.entry.commit])
        else:
            alike.append(runs)
            joined.append(runs)
    return joined


def _combine(runs: list[Recorded]) -> Recorded:
    """The newest attempt replaces the others. Separate runs against the same builds are pooled."""
    if len(runs) == 1:
        return runs[0]
    entry, figures = max(runs, key=lambda run: (run.entry.attempt, len(run.figures.changes), repr(run)))
    # The same timings in two files are no more evidence.
    alike = {
        repr(run.figures): run.figures for run in runs if _setting(run.entry) == _setting(entry)
    }.values()

    def mean(name: str) -> float | None:
        values = [value for each in alike if (value := getattr(each, name))]
        return geometric_mean(values) if values else None

    pooled = replace(
        figures,
        seconds=mean("seconds"),
        speed=mean("speed"),
        best_seconds=mean("best_seconds"),
        best_speed=mean("best_speed"),
        changes=tuple(change for each in alike for change in each.changes),
    )
    return Recorded(entry, pooled)


def _setting(entry: Entry) -> object:
    return entry.attempt, entry.base_commit, entry.reference, entry.driver
