"""`run` and `prepare`."""

import os
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from bot.cli.reporting import only, require_known, show
from bot.config import Case, Config, load_config
from bot.errors import InputError, InstallError
from bot.measure import session
from bot.measure.builds import Build, Interpreter, parse_build
from bot.measure.machine import Host, find_host
from bot.measure.pins import default_head, default_reference
from bot.measure.progress import display
from bot.measure.shards import shard
from bot.schema import Side, seconds
from bot.verdict.judge import judge


@dataclass(frozen=True)
class _Request:
    config: Config
    host: Host
    cases: list[Case]
    builds: dict[Side, Build]
    cache: Path


def _read(arguments: Namespace) -> _Request:
    config = load_config(arguments.config)
    config.run.images = arguments.images or config.run.images
    config.run.env |= dict(arguments.env)
    if arguments.budget is not None:
        try:
            config.run.budget = seconds(arguments.budget)
        except ValueError as error:
            raise InputError(f"--budget: {error}") from None
    host = find_host(arguments.device or config.run.device)
    suite = config.suite(host.device)
    require_known(arguments.case, [case.name for case in suite])
    # An empty value, as from an unset variable, is an error and never the default.
    named: dict[Side, str | None] = {
        "head": default_head() if arguments.head is None else arguments.head,
        "base": arguments.base,
        "reference": default_reference(host) if arguments.reference is None else arguments.reference,
    }
    if named["reference"] == "none":
        del named["reference"]
    builds = {side: parse_build(text) for side, text in named.items() if text is not None}
    cache = Path(arguments.cache or os.environ.get("SPEED_STATS_CACHE") or user_cache_path("speed-stats"))
    return _Request(
        config, host, shard(only(arguments.case, suite), *arguments.shard), builds, cache.absolute()
    )


def run(arguments: Namespace) -> int:
    request = _read(arguments)
    config, cases, out = request.config, request.cases, arguments.out
    if out.exists() and not out.is_file():
        raise InputError(f"--out {out} is not a regular file. Name a file for the results.")
    out.parent.mkdir(parents=True, exist_ok=True)
    results = session.begin(request.builds, cases, request.host)
    with display() as progress:
        if not results.finished:
            with session.prepare(request.builds, cases, config.run, request.cache, progress) as prepared:
                session.measure(results, prepared, cases, config.run, request.host, out, progress)
        results.save(out)
        progress.say(f"The results are in {out}")
    code = show(judge([results], cases, config), config, arguments.format)
    return 2 if "head" in results.missing else code


def prepare(arguments: Namespace) -> int:
    request = _read(arguments)
    # An interpreter has nothing to prepare, and starting it would run what is installed there.
    builds = {side: build for side, build in request.builds.items() if not isinstance(build, Interpreter)}
    if session.begin(request.builds, request.cases, request.host).finished:
        return 0
    with (
        display() as progress,
        session.prepare(builds, request.cases, request.config.run, request.cache, progress) as prepared,
    ):
        if prepared.missing:
            raise InstallError(
                "\n".join(f"{side} {why.cause}:\n{why.output}" for side, why in prepared.missing.items())
            )
    return 0
