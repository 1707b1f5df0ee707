"""Gives each case its verdict."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bot.config.benchmarks import collected_in, with_tests
from bot.config.schema import Case, Config
from bot.config.suite import suite_of, suite_size
from bot.errors import InputError
from bot.machine.disturbance import disturbances
from bot.model.fields import SIDES
from bot.model.results import CaseResult, Results
from bot.verdict.findings import Circumstance, Disturbed, Finding, Threshold, Untimed
from bot.verdict.judged import CaseVerdict, JudgedCase, JudgedRun
from bot.verdict.remarks import remarks
from bot.verdict.thresholds import add_figures, thresholds
from bot.workloads.table import kind_of

# The runner is blamed for a doubt when at least this share of the launches that count was disturbed.
BLAME_SHARE = 0.2


def judge(
    sources: list[Results], expected: list[Case], config: Config, unreadable: Sequence[str] = ()
) -> JudgedRun:
    """Every expected case is judged, found or not, and then any other that the results hold."""
    found, config = _by_name(sources), with_tests(config, collected_in(sources))
    cases = {case.name: case for case in expected}
    optional = {case.name for case in suite_of(config, "cpu") if case.optional}
    size = suite_size(config, list(found))
    judged_cases = []
    for name in dict.fromkeys([*cases, *found]):
        if name in found:
            judged = judge_case(*found[name], cases.get(name), config, size)
        else:
            absent = CaseResult(name=name, workload=cases[name].workload, params=cases[name].params)
            judged = JudgedCase(absent, verdict="error", findings=[Circumstance("absent")])
        judged.optional = name in optional
        judged_cases.append(judged)
    used = {id(results): results for _, results in found.values()}
    blocks = config.gate.unsure == "fail"
    return JudgedRun(
        judged_cases, list(used.values()) or sources, list(unreadable), blocks, config.named_file
    )


def _by_name(sources: list[Results]) -> dict[str, tuple[CaseResult, Results]]:
    """After a partial re-run, each case is taken from its newest attempt."""
    found: dict[str, tuple[CaseResult, Results]] = {}
    for results in sorted(sources, key=lambda results: results.attempt):
        for result in results.cases:
            in_every_shard = kind_of(result.workload).uncollected(result.params)
            if (
                result.name in found
                and found[result.name][1].attempt == results.attempt
                and not in_every_shard
            ):
                files = f"{found[result.name][1].file} and {results.file}"
                raise InputError(f"{files} both hold the case {result.name!r}. Pass only one.")
            found[result.name] = result, results
    return found


def judge_case(
    result: CaseResult, source: Results, case: Case | None, config: Config, size: int
) -> JudgedCase:
    judged = JudgedCase(result, failures=source.missing | result.failures)
    add_figures(judged, case)
    if verdict := _without_figures(judged, source, case):
        judged.verdict = verdict
        return judged

    found = judged.findings
    found += thresholds(judged, case, source) if case else []
    if "base" in judged.timings:
        _compare(judged, source, case, config, size)
    found += _untimed_sides(judged, source)
    verdicts = [finding.verdict for finding in found]
    new = Untimed("base", lacks=True) in found
    unchecked: CaseVerdict = "new" if new else "measured"
    judged.verdict = next((each for each in ("fail", "unsure", "pass") if each in verdicts), unchecked)
    too_early = judged.change is not None and judged.change.low is None
    said = any(each.signs for each in judged.found(Threshold))
    if judged.verdict == "unsure" and judged.open and not (too_early or said) and (blamed := _blame(result)):
        found.append(blamed)
    found += [Circumstance("after others")] * bool(result.after and judged.looks_worse)
    found += remarks(result)
    return judged


def _compare(judged: JudgedCase, source: Results, case: Case | None, config: Config, size: int) -> None:
    # NumPy and SciPy are slow to import, and a report without a base needs neither.
    from bot.verdict.against_base import against_base
    from bot.verdict.attribution import attribute

    judged.findings += against_base(judged.result, case, config, size)
    if (time := judged.step_time) and time.over and (profile := judged.result.profile):
        if profile.calls.frames:
            judged.attribution = attribute(profile)
        else:
            judged.findings.append(Circumstance("no profile"))
    loaded = (source.sides[side].python for side in ("head", "base") if side in source.sides)
    if len({tuple(python.split(".")[:2]) for python in loaded if python}) > 1:
        judged.findings.append(Circumstance("other Python"))


def _untimed_sides(judged: JudgedCase, source: Results) -> Iterator[Finding]:
    workload = judged.result.workload
    for side in SIDES[1:]:
        failure = judged.result.failures.get(side)
        if (
            failure
            and failure.unsupported
            and not kind_of(workload).universal(workload, judged.result.params)
        ):
            yield Untimed(side, lacks=True)
        elif side in judged.failures:
            yield Circumstance("side failed", verdict="unsure")
        elif side in source.sides and side not in judged.timings | judged.result.left_out:
            yield Untimed(side, verdict="unsure")


def _blame(result: CaseResult) -> Disturbed | None:
    kept = [disturbances(health) for health in result.kept_health()]
    disturbed = sum(map(bool, kept))
    if not disturbed or disturbed < BLAME_SHARE * len(kept):
        return None
    signs = Counter(sign for launch in kept for sign in launch)
    return Disturbed(disturbed, len(kept), [sign for sign, _ in signs.most_common()])


def _without_figures(judged: JudgedCase, source: Results, case: Case | None) -> CaseVerdict | None:
    """The verdict, if it does not depend on the timings."""
    result = judged.result
    if "head" in judged.failures:
        return "error"
    if case and (result.workload, case.kind.defaults() | result.params) != (case.workload, case.params):
        judged.findings.append(Circumstance("other work"))
        return "error"
    if "head" in judged.timings:
        return None
    if source.unchanged:
        return "pass"
    if result.skipped is not None:
        return "skipped"
    if result.crashes and source.finished:
        judged.findings += remarks(result)
        return "unsure"
    judged.findings.append(Untimed("head") if source.finished else Circumstance("cut off"))
    return "error"
