"""`init`."""

import json
import os
from argparse import Namespace
from pathlib import Path

from bot.config.schema import DEFAULT_PATH, Config, load_config
from bot.errors import InputError
from bot.github.step_output import annotate
from bot.init.advice import advise
from bot.init.files import WRITTEN, Setup, pattern
from bot.init.project import is_plain
from bot.init.repository import default_branch, top_folder
from bot.init.workflows import FOLDER, Workflow, find_upload, read_workflows
from bot.system.text import inert
from bot.system.writing import write_whole


def init(arguments: Namespace) -> int:
    """Nothing is written until everything is known."""
    runs_on = [label.strip() for each in arguments.runs_on for label in each.split(",") if label.strip()]
    if not arguments.action:
        raise InputError("Name this action's repository and a commit of it, as --action OWNER/REPO@REF.")
    if not runs_on:
        raise InputError(
            "Name the labels of the runner that measures, as in --runs-on ubuntu-latest "
            "or --runs-on self-hosted,gpu."
        )
    top = top_folder()
    own_config = arguments.config and _in_the_repository(arguments.config, top)
    config_file = top / (own_config or DEFAULT_PATH)
    config = load_config(config_file) if own_config or config_file.exists() else Config()
    branch = arguments.branch or default_branch()
    workflows = _theirs(top, arguments.workflow)
    chosen = [each for each in workflows if arguments.workflow in (None, each.file)]
    upload = find_upload(chosen, arguments.artifact, arguments.job)
    setup = Setup(arguments.action, runs_on, upload, arguments.history, own_config)
    todo = _todo(setup, config, branch, workflows, is_plain(top, config))
    _write(top, setup.workflows())
    build = f"the job {upload.job} of {upload.workflow.file}, which uploads the artifact {upload.artifact}"
    print(inert(f"The wheel comes from {build}. The default branch is {branch}.\n\nLeft to do:"))
    for number, step in enumerate(todo, 1):
        print(inert(f"\n{number}. {step}"))
    return 0


def _in_the_repository(config: Path, top: Path) -> Path:
    if not config.resolve().is_relative_to(top.resolve()):
        raise InputError(
            f"--config: {config} is outside the repository, where no job can read it. Move it in."
        )
    return config.resolve().relative_to(top.resolve())


def _theirs(top: Path, named: str | None) -> list[Workflow]:
    workflows, problems = read_workflows(top)
    if named in problems:
        raise InputError(f"{problems[str(named)]} Mend it, or give --workflow another.")
    for problem in problems.values():
        annotate("warning", f"{problem} It is left out.")
    workflows = [each for each in workflows if each.file not in WRITTEN]
    if named and named not in (files := [each.file for each in workflows]):
        raise InputError(f"--workflow: {FOLDER} has no {named}. It has: {', '.join(files) or 'none'}.")
    for each in workflows:
        if each.name in WRITTEN.values():
            raise InputError(f"{each.file} is named {each.name!r}, like a workflow of init's. Rename it.")
    return workflows


def _write(top: Path, texts: dict[str, str]) -> None:
    files = {FOLDER / name: text.encode() for name, text in texts.items()}
    there = [path for path in files if os.path.lexists(top / path)]
    for path in there:
        if not (top / path).is_file() or (top / path).read_bytes().replace(b"\r\n", b"\n") != files[path]:
            raise InputError(
                f"{path} exists with other content, and init overwrites nothing. Move it away and run init "
                "again, then carry over any change of your own."
            )
    for path, content in files.items():
        if path not in there:
            write_whole(top / path, content)
        print(f"{path} is up to date." if path in there else f"Wrote {path}")


def _todo(setup: Setup, config: Config, branch: str, workflows: list[Workflow], plain: bool) -> list[str]:
    build, gate = setup.upload.workflow, config.gate
    file = FOLDER / build.file
    verb = "Compare this with the job speed-test in" if "speed-test" in build.jobs else "Add this job to"
    steps = [f"{verb} {file}:\n\n{setup.job()}"]
    steps += [f"In {build.file}: {line}" for line in advise(setup.upload, branch)]
    if not "speed-test".startswith(gate.job):
        steps += [f"Remove `job = {gate.job!r}` from the config, as the measuring jobs are named speed-test."]
    if others := [each.name for each in workflows if each is not build and "pull_request" in each.triggers]:
        names = ", ".join(json.dumps(pattern(name), ensure_ascii=False) for name in others)
        steps += [
            f"If a failure of {names} should take {gate.label} off too, add the name, as written here, to "
            "`workflows:` in speed-stats.yml."
        ]
    if plain and not config.cases:
        steps += [
            f"Name your benchmarks in {setup.config or DEFAULT_PATH}, as the built-in cases are only for "
            'OneFlow and PyTorch:\n\n  [[pytest]]\n  path = "benchmarks"\n\n'
            "   Check it with `speed-stats run --head . --list`."
        ]
    if config.run.device == "auto" and not plain:
        steps += [
            f'With a GPU, put `device = "cuda"` under `[run]` in {setup.config or DEFAULT_PATH}, '
            "so that losing the GPU fails the job."
        ]
    return [
        *steps,
        f"On GitHub, under Issues > Labels, create {gate.accept_label} and, for a merge bot, {gate.label}.",
        f"Merge all this into {branch}. The new workflows take effect from there.",
        f"After the next pull request, under Settings > Branches, require `Speed stats` on {branch}.",
    ]
