"""The report's content, which the comment, the terminal and the page all show."""

from dataclasses import dataclass, field, replace

from bot.model.fields import SIDES, Side
from bot.model.results import Failure, Results
from bot.render.builds import dependency_lines, described
from bot.render.findings import notes
from bot.render.headline import headline
from bot.render.places import Where, where
from bot.render.reproduce import Reproducer
from bot.render.table import Row, columns_of, folded_of, rows_of, tally, worst_first
from bot.render.words import Words
from bot.verdict.findings import Disturbed
from bot.verdict.judged import JudgedCase, JudgedRun

# Explanations past this many are folded.
MAX_FINDINGS = 5


@dataclass
class Explanation:
    """Something to explain, and all the cases that it is true of."""

    names: list[str]
    notes: list[Words]
    failures: dict[Side, Failure]
    skipped: str | None
    # The first case's command.
    reproduce: str | None
    where: Where | None = None
    # These use the wheels that the first one downloads.
    other_commands: list[str] = field(default_factory=list)
    # What to know before pasting them.
    advice: Words = field(default_factory=Words)


@dataclass(frozen=True)
class View:
    summary: Words
    headings: list[Words]
    rows: list[Row]
    findings: list[Explanation]
    facts: list[tuple[str, list[str]]]
    unreadable: list[str]
    legend: Words = field(default_factory=Words)
    # What head runs on at another version than base.
    dependencies: list[str] = field(default_factory=list)
    # What the folded rows are.
    folded: Words = field(default_factory=Words)


def build_view(judged: JudgedRun) -> View:
    cases = worst_first([case for case in judged.cases if case.failed or not judged.unchanged])
    columns = columns_of(cases)
    return View(
        Words(headline(judged)),
        [Words(column.heading) for column in columns],
        rows_of(cases, columns),
        _findings(cases, Reproducer(judged)),
        _facts(judged.sources),
        judged.unreadable,
        Words(" ".join(column.meaning for column in columns if column.meaning)),
        dependency_lines(judged.sources),
        tally(folded_of(cases)),
    )


def _findings(cases: list[JudgedCase], commands: Reproducer) -> list[Explanation]:
    """A broken build fails every case alike, down to its output, which is said once."""
    findings: dict[object, Explanation] = {}
    members: dict[object, list[JudgedCase]] = {}
    for case in cases:
        said = notes(_with_launches_of(case, []))
        skipped = case.result.skipped if case.verdict == "skipped" else None
        failures = {side: why for lost in case.result.crashes for side, why in lost.items()} | case.failures
        if said or failures or skipped:
            crashes = [(side, failure.cause, failure.output) for side, failure in failures.items()]
            command = commands.of(case) if case.needs_command else None
            alike = (*said, skipped, *crashes, command and (*command.downloads, command.advice))
            key: object = case.name if case.attribution or case.result.after else alike
            if key not in findings:
                profile = where(case.attribution) if case.attribution else None
                findings[key] = Explanation([], [], failures, skipped, None, profile)
                if command:
                    findings[key].reproduce, findings[key].advice = command.whole, command.advice
            elif command:
                findings[key].other_commands.append(command.run)
            members.setdefault(key, []).append(case)
    for key, group in members.items():
        findings[key].names = [case.name for case in group]
        findings[key].notes = notes(_with_launches_of(group[0], group))
    return list(findings.values())


def _with_launches_of(case: JudgedCase, group: list[JudgedCase]) -> JudgedCase:
    """A busy machine is blamed once for a whole group of cases, with all of their launches counted."""
    blamed = [each for member in group for each in member.found(Disturbed)]
    disturbed, launches = sum(each.disturbed for each in blamed), sum(each.launches for each in blamed)
    findings = [
        replace(each, disturbed=disturbed, launches=launches) if isinstance(each, Disturbed) else each
        for each in case.findings
    ]
    return replace(case, findings=findings)


def _facts(sources: list[Results]) -> list[tuple[str, list[str]]]:
    facts: dict[str, list[str]] = {"Machine": []}
    for results in sources:
        facts["Machine"] += [*results.machine.kind.split(", "), *_labelled("driver", results.machine.driver)]
        for side, loaded in sorted(results.sides.items(), key=lambda item: SIDES.index(item[0])):
            facts.setdefault(side.capitalize(), []).extend(
                [
                    *described(loaded),
                    *_labelled("commit", loaded.commit and loaded.commit[:12]),
                    *_labelled("Python", loaded.python),
                ]
            )
    facts["Base built from"] = [results.base_commit[:12] for results in sources if results.base_commit]
    if seconds := sum(results.seconds or 0 for results in sources):
        launches = max((len(case.launches) for results in sources for case in results.cases), default=0)
        facts["Measuring"] = [
            f"{seconds:.0f} s",
            f"up to {launches} launches" if launches > 1 else "1 launch",
        ]
    if any(usage.gpu_bytes for r in sources for c in r.cases for usage in c.usage.get("head", [])):
        facts["GPU memory"] = [Words("the rise in the device's used memory during a side's turns, from NVML")]
    return [(label, list(dict.fromkeys(values))) for label, values in facts.items() if values]


def _labelled(label: str, value: str | None) -> list[str]:
    return [f"{label} {value}"] if value else []
