"""What the HTML report shows of the machine's health. Each results file has its own clock."""

from dataclasses import dataclass
from itertools import count
from statistics import median

from bot.machine.disturbance import MAX_OTHERS, MAX_STEAL, disturbances
from bot.model.health import Health
from bot.model.results import CaseResult
from bot.render.html.page import Chart
from bot.system.text import one_line
from bot.verdict.judged import JudgedRun


@dataclass(frozen=True)
class Gauge:
    field: str
    name: str
    panel: str
    unit: str = ""
    # Above this a launch counts as disturbed.
    limit: float | None = None


GAUGES = (
    Gauge("steal", "CPU steal", "CPU steal", "%", MAX_STEAL * 100),
    Gauge("others", "Other programs on the CPUs", "Other programs on the CPUs", "%", MAX_OTHERS * 100),
    Gauge("load", "Load average", "Load average"),
    Gauge("highest_mhz", "Highest GPU clock", "GPU clock, highest and lowest", " MHz"),
    Gauge("lowest_mhz", "Lowest GPU clock", "GPU clock, highest and lowest", " MHz"),
    Gauge("celsius", "GPU temperature", "GPU temperature", " °C"),
    Gauge("other_gpu_users", "Other users of the GPU", "Other users of the GPU"),
)


@dataclass(frozen=True)
class MachineHealth:
    name: str
    summary: str
    chart: Chart
    ranges: list[list[str]]
    disturbed: list[list[str]]


def machine_health(judged: JudgedRun) -> list[MachineHealth]:
    # A file can hold cases that a later attempt replaced.
    shown = {id(case.result) for case in judged.cases}
    machines = []
    for file, results in enumerate(judged.sources, 1):
        cases = [case for case in results.cases if id(case) in shown]
        readings = [
            (case.name, health, number)
            for case in cases
            for health, number in zip(case.health, launch_numbers(case), strict=True)
        ]
        if readings:
            name = f"Results file {file}: {results.machine.kind}" if len(judged.sources) > 1 else ""
            machines.append(_machine(name, sorted(readings, key=lambda reading: reading[1].at)))
    return machines


def launch_numbers(result: CaseResult) -> list[int | None]:
    """For each reading, which launch has its samples. A repeated launch's were dropped."""
    numbers = count(1)
    return [None if health.repeated else next(numbers) for health in result.health]


def _machine(name: str, readings: list[tuple[str, Health, int | None]]) -> MachineHealth:
    launches = [health for _, health, _ in readings]
    signs = [disturbances(health) for health in launches]
    states = [
        "repeated" if health.repeated else "disturbed" if seen else "quiet"
        for health, seen in zip(launches, signs, strict=True)
    ]
    series = {signal: [_read(health, signal) for health in launches] for signal in GAUGES}
    series = {signal: values for signal, values in series.items() if set(values) != {None}}
    data = {
        "at": [health.at for health in launches],
        "cases": [one_line(case) for case, _, _ in readings],
        "states": states,
        "signs": signs,
        "signals": [vars(signal) | {"values": values} for signal, values in series.items()],
    }
    return MachineHealth(
        name,
        _summary(states, sum("power cap" in health.throttled for health in launches)),
        Chart("health", 165 + 115 * len({signal.panel for signal in series}), data),
        [_range(signal, values) for signal, values in series.items()],
        [
            [case, f"{health.at:.0f} s", ", ".join(seen), f"{number}, kept" if number else "repeated"]
            for (case, health, number), seen in zip(readings, signs, strict=True)
            if seen or health.repeated
        ],
    )


def _read(health: Health, signal: Gauge) -> float | None:
    value: float | None = getattr(health, signal.field)
    return round(value * 100, 2) if value is not None and signal.unit == "%" else value


def _range(signal: Gauge, values: list[float | None]) -> list[str]:
    known = [value for value in values if value is not None]
    return [signal.name, *(f"{round(pick(known), 2):g}{signal.unit}" for pick in (min, median, max))]


def _summary(states: list[str], capped: int) -> str:
    repeated, kept = states.count("repeated"), states.count("disturbed")
    text = f"Disturbed launches: {repeated + kept or 'none'} of {len(states)}"
    if repeated or kept:
        text += f" ({repeated} dropped and repeated, {kept} kept)"
    return text + "." + f" The GPU reached its power cap in {capped}." * bool(capped)
