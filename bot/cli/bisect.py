"""`bisect`."""

import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bot.bisect.lead import Lead, lead_of
from bot.bisect.line import Candidate, line_of
from bot.bisect.search import Confirmed, Gap, Search, Unmeasurable
from bot.builds.kinds import parse_build
from bot.cli.measuring import as_recorded, compare
from bot.cli.reporting import show
from bot.config.benchmarks import with_files_of, with_paths
from bot.config.schema import Config, load_config
from bot.errors import InputError
from bot.model.fields import Collected, Side
from bot.model.results import Failure
from bot.render.bisect import Narrator, as_json
from bot.stats.answer import Verdict
from bot.system.signals import Stopped
from bot.verdict.judged import JudgedRun

# With this budget, a case gets only the launches that it is owed, and no long run.
_NO_TIME = 1e-3
# In these formats stdout holds one document, and the answer's lines go to stderr.
_FOR_PROGRAMS = ("json", "html", "benchmark")


class Answer(NamedTuple):
    lines: list[str]
    # The comparison that it rests on.
    run: JudgedRun
    culprit: Candidate | None = None


def bisect(arguments: Namespace) -> int:
    config, line = _against_base_only(load_config(arguments.config)), line_of(arguments.builds)
    for each in line:
        if not each.sha:
            parse_build(each.build)
    comparer, narrator = Comparer(arguments, config, line), Narrator(line)
    try:
        answer = _search(comparer, narrator)
    except Unmeasurable as error:
        answer = Answer([narrator.broken_end(error)], comparer.latest)
    answer.run.sources[0].save(arguments.out)
    if arguments.format == "json":
        print(as_json(answer.run, answer.culprit, answer.lines[-1]))
    elif answer.culprit or arguments.format in _FOR_PROGRAMS:
        show(answer.run, config, arguments.format)
    _tell(answer.lines, arguments.format)
    return int(answer.culprit is None)


def _against_base_only(config: Config) -> Config:
    """A missed threshold would end a case before it is proven slower."""
    for case in config.cases:
        case.max_time = case.min_relative_speed = None
    config.comment.template = None
    return config


def _search(comparer: Comparer, narrator: Narrator) -> Answer:
    whole = Gap(0, len(narrator.line) - 1)
    _say(narrator.comparing(whole))
    ends = comparer.run(whole, profile=not whole.inside)
    if (lead := lead_of(ends)) is None:
        if ends.cases and all(case.failures for case in ends.cases):
            _require_no_failure(ends.cases[0].failures, whole)
        return Answer([narrator.not_slower(ends)], ends)
    _say(narrator.following(lead))
    comparer.follow(lead.names, ends.sources[0].collected)
    search = Search(len(narrator.line), lead.changes(lead.case.result), lead.tolerance)
    trials = LiveTrials(comparer, lead, search, narrator, {whole: ends})
    try:
        found = search.run(trials)
    except Stopped:
        _tell([narrator.so_far(search.likeliest, bool(search.proven))], comparer.arguments.format)
        raise
    lines = narrator.conclusion(found, lead, trials.runs)
    if not isinstance(found, Confirmed):
        return Answer(lines, ends)
    return Answer(lines, trials.runs[found.gap], None if found.gap.inside else narrator.line[found.gap.after])


class Comparer:
    latest: JudgedRun

    def __init__(self, arguments: Namespace, config: Config, line: Sequence[Candidate]) -> None:
        self.arguments, self.config, self._line = arguments, config, line
        self._paths = list(map(as_recorded, arguments.pytest))

    def follow(self, names: list[str], collected: Collected) -> None:
        """From now on, only these cases are run."""
        self.config = with_files_of(with_paths(self.config, self.arguments.pytest), collected, names)
        self.arguments = Namespace(**vars(self.arguments) | {"case": names, "pytest": []})

    def run(self, gap: Gap, profile: bool = False, launches: int | None = None) -> JudgedRun:
        """Goes on until a verdict, or makes only this many launches."""
        sides = {"base": self._line[gap.before].build, "head": self._line[gap.after].build}
        arguments, config = Namespace(**vars(self.arguments) | sides), self.config.model_copy(deep=True)
        if launches:
            arguments.budget, config.run.budget = None, _NO_TIME
            arguments.min_launches = config.run.min_launches = launches
        run = self.latest = compare(arguments, config, profile)
        if invocation := run.sources[0].invocation:
            # `follow` moved these paths into the config, where the Reproduce command would not find them.
            invocation.pytest = self._paths
        _require_no_failure(run.sources[0].missing, gap)
        return run


class LiveTrials:
    """Measures what the search asks for. `runs` keeps the latest verdict on each gap."""

    def __init__(
        self, comparer: Comparer, lead: Lead, search: Search, narrator: Narrator, runs: dict[Gap, JudgedRun]
    ) -> None:
        self._comparer, self._lead, self._search, self._narrator = comparer, lead, search, narrator
        self.runs = runs

    def place(self, build: int, launches: int) -> list[float]:
        _say(self._narrator.placing(build, self._search.likeliest))
        run = self._run(Gap(0, build), launches=None if self._lead.long else launches)
        if run.unchanged:
            return [0.0] * launches
        if changes := self._lead.changes(self._lead.case_in(run).result):
            return changes
        raise self._said(Unmeasurable(build, "it gives no figure for what is followed"))

    def confirm(self, gap: Gap) -> Verdict:
        _say(self._narrator.comparing(gap))
        run = self.runs[gap] = self._run(gap, profile=not gap.inside)
        return "pass" if run.unchanged else self._lead.verdict_in(run)

    def _run(self, gap: Gap, profile: bool = False, launches: int | None = None) -> JudgedRun:
        try:
            run = self._comparer.run(gap, profile, launches)
            for case in [] if run.unchanged else run.cases:
                _require_no_failure(case.failures, gap)
                if not case.result.shared("head", "base"):
                    raise Unmeasurable(gap.after, case.result.skipped or "it got through no launch")
        except InputError as error:
            # The same options served for the ends, so the fault is the build's.
            raise self._said(Unmeasurable(gap.after, str(error))) from None
        except Unmeasurable as error:
            raise self._said(error) from None
        return run

    def _said(self, error: Unmeasurable) -> Unmeasurable:
        _say(self._narrator.unmeasurable(error))
        return error


def _require_no_failure(failures: Mapping[Side, Failure], gap: Gap) -> None:
    builds: dict[Side, int] = {"head": gap.after, "base": gap.before}
    for side, build in builds.items():
        if side in failures:
            raise Unmeasurable(build, failures[side].cause)


def _tell(lines: list[str], form: str | None) -> None:
    sys.stdout.flush()  # Where both streams go to one log, the answer is still last.
    print(*lines, sep="\n", file=sys.stderr if form in _FOR_PROGRAMS else sys.stdout)


def _say(line: str) -> None:
    print(f"== {line}", file=sys.stderr, flush=True)
