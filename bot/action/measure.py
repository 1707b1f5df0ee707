"""The `measure` command: gets the builds, has them measured, and always leaves results to upload."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from bot.action.container import Container
from bot.action.inputs import Measure
from bot.action.log import Ended
from bot.action.places import Direct, place_for, shared_arguments
from bot.action.sides import Sides, fetch_sides
from bot.builds.kinds import parse_build
from bot.builds.unchanged import same_content
from bot.builds.variables import inherited_settings
from bot.cli.options import PREPARED_PLAIN
from bot.config.schema import Case, Config, load_config
from bot.config.shards import shard
from bot.config.suite import expected_cases, suite_of
from bot.errors import BotError
from bot.github.artifacts import page_name, results_name
from bot.github.client import repository_url, variable
from bot.github.events import read_event
from bot.github.step_output import annotate, set_output
from bot.history import summary
from bot.machine.host import Host, find_host
from bot.measure.session import begin
from bot.model import patterns
from bot.model.fields import SIDES
from bot.model.invocation import Invocation
from bot.model.results import Failure, Results, load_results
from bot.model.units import duration
from bot.publish.step_report import write_report
from bot.system.signals import uninterrupted
from bot.system.writing import write_whole
from bot.verdict.judge import judge
from bot.verdict.judged import JudgedRun


def measure(inputs: Measure) -> int:
    """0 if head was measured, whatever the verdict: acting on that is for `publish`."""
    config = load_config(inputs.config)
    host = find_host(config.run.device)
    cases = shard(suite_of(config, host.device), *patterns.shard(inputs.shard))
    folder = Path(tempfile.mkdtemp(prefix="speed-stats-", dir=variable("RUNNER_TEMP")))
    untrusted, out = folder / "untrusted.json", folder / "speed-stats.json"
    results = begin(cases, host)
    # Saved at once, so that even a killed step leaves a file which says that the run was cut off.
    results.save(out)
    set_output("results", out)
    artifact = results_name(inputs.suite, inputs.shard, results.attempt)
    set_output("artifact", artifact)

    sides = Sides()
    try:
        with tempfile.TemporaryDirectory(dir=folder) as downloads:
            fetch_sides(inputs, Path(downloads), sides)
            results.unchanged = results.finished = _unchanged(sides)
            needed = "head" in sides.builds and not results.unchanged
            if needed and not _measure_on(host, inputs, config, cases, sides, untrusted):
                host = find_host("cpu")
                results = begin(cases, host)
                results.save(out)
                _measure_on(host, inputs, config, cases, sides, untrusted)
    except BotError as error:
        sides.lose("head", Failure(cause=f"not measured. {error}"))
    finally:
        with uninterrupted():
            # The pull request's code has no say in what the host knows.
            known = {key: getattr(results, key) for key in ("version", "machine", "unchanged", "attempt")}
            results = (_read(untrusted, sides) or results).model_copy(update=known)
            results.base_commit = sides.base_commit
            results.invocation = _invocation(inputs, config, host, sides)
            results.missing = results.missing | sides.missing
            results.finished |= "head" in results.missing
            results.save(out)

    for side, failure in results.missing.items():
        annotate("error" if side == "head" else "warning", f"{side}: {failure.cause}")
    cases = shard(expected_cases(config, host.device, [results]), *patterns.shard(inputs.shard))
    judged = replace(judge([results], cases, config), repository_url=repository_url())
    write_report(judged, config)
    _write_page(judged, inputs.suite, folder / "speed-stats.html", page_name(artifact))
    return 0 if results.finished and "head" not in results.missing else 2


def _invocation(inputs: Measure, config: Config, host: Host, sides: Sides) -> Invocation:
    env = list(dict(map(patterns.variable, inputs.env)))
    return Invocation(
        by_action=True,
        builds=sides.origins,
        config=str(config.named_file) if config.named_file else None,
        env=env,
        inherited=inherited_settings([*env, *config.run.env]),
        device=host.device,
        budget=duration(inputs.budget) if inputs.budget else None,
        min_launches=_min_launches(),
        incomplete=bool(inputs.mounts),
    )


def _min_launches() -> int | None:
    event = read_event().get("workflow_run", {}).get("event", variable("GITHUB_EVENT_NAME"))
    return summary.LAUNCHES if event == "push" else None


def _write_page(judged: JudgedRun, suite: str, out: Path, artifact: str) -> None:
    """The page is an extra, so no error in making it may fail the step."""
    if not any(case.timings for case in judged.cases):
        return
    try:
        from bot.render.html.report import render_html

        write_whole(out, render_html(judged, suite))
    except Exception as error:
        annotate("warning", f"The HTML report could not be made: {error!r}. The results are not affected.")
        return
    set_output("page", out)
    set_output("page-artifact", artifact)


def _unchanged(sides: Sides) -> bool:
    head, base = sides.builds.get("head"), sides.builds.get("base")
    return bool(head and base and same_content(parse_build(head), parse_build(base)))


def _measure_on(
    host: Host, inputs: Measure, config: Config, cases: list[Case], sides: Sides, out: Path
) -> bool:
    """False, with nothing measured, if the GPU is to be left: neither head nor base runs on a framework."""
    gpus = host.gpus_for(case.world_size for case in cases)
    arguments = [*shared_arguments(config, host), *inputs.options("shard")]
    with place_for(inputs, config, cases, gpus, sides) as place:
        if installed := _install(place, arguments, sides):
            # The word of `prepare`, which runs nothing of the builds.
            plain = all(ended.tail.rstrip().endswith(PREPARED_PLAIN) for ended in installed)
            if plain and gpus and config.run.device == "auto":
                return False
            _run(place, inputs, arguments, sides, out)
    return True


def _install(place: Container | Direct, arguments: list[str], sides: Sides) -> list[Ended]:
    """The tries that succeeded. `run` cannot install, so a side that fails to is found here and left out."""
    if not (ended := place.prepare([*arguments, *sides.options()])).code:
        return [ended]
    succeeded = []
    for side in [side for side in SIDES if side in sides.builds]:
        if (ended := place.prepare([*arguments, *sides.options("head", side)])).code:
            sides.lose(side, Failure(cause="could not be installed", output=ended.tail))
            if side == "head":
                break
        else:
            succeeded.append(ended)
    return succeeded


def _run(place: Container | Direct, inputs: Measure, arguments: list[str], sides: Sides, out: Path) -> None:
    measuring = [*inputs.options("budget", "env"), "--format=json"]
    if launches := _min_launches():
        measuring.append(f"--min-launches={launches}")
    ended = place.run([*arguments, *sides.options(), *measuring], out)
    if not os.path.lexists(out):
        sides.lose("head", Failure(cause=f"left no results file (exit code {ended.code})", output=ended.tail))


def _read(path: Path, sides: Sides) -> Results | None:
    """The pull request's code may have put anything at this path."""
    if not os.path.lexists(path):
        return None
    try:
        if path.is_symlink() or not path.is_file():
            raise BotError("It is not a regular file.")
        return load_results(path)
    except BotError as error:
        sides.lose("head", Failure(cause="left results that cannot be read", output=str(error)[:4000]))
        return None
