"""Reads a repository's workflows, and finds the job that uploads the wheel."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from bot.errors import InputError

FOLDER = Path(".github/workflows")
_UPLOAD_DEFAULTS = {"name": "artifact", "path": "", "retention-days": "", "if": ""}
_BUILD_WORKFLOW = """\
name: CI
on: [push, pull_request, merge_group]
jobs:
"""
_BUILD_JOB = """\
  wheel:
    runs-on: ubuntu-latest
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - run: pipx run build --wheel
      - uses: actions/upload-artifact@v6
        with: {name: wheel, path: dist/*.whl}"""


@dataclass(frozen=True)
class Workflow:
    file: str
    name: str
    # Each event's filters.
    triggers: dict[str, Any]
    jobs: dict[str, Any]
    concurrency: Any
    # How far the names of its jobs are indented.
    indent: int


@dataclass(frozen=True)
class WheelUpload:
    workflow: Workflow
    job: str
    artifact: str
    path: str = ""
    retention_days: str = ""
    # The `if` of its step.
    condition: str = ""

    @property
    def builds_head(self) -> bool:
        """Whether the job checks out the pull request's head, and not its test merge."""
        refs = (str(given.get("ref")) for given in _steps(self.workflow.jobs[self.job], "actions/checkout"))
        return any(re.search(r"pull_request\.head\.|github\.head_ref|/head$", ref) for ref in refs)


def table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[str]:
    return [str(each) for each in value] if isinstance(value, list | dict) else [value] if value else []


def read_workflows(top: Path) -> tuple[list[Workflow], dict[str, str]]:
    """Those that can be read, and what is wrong with each other file."""
    workflows, problems = [], {}
    for path in sorted(each for each in (top / FOLDER).glob("*") if each.suffix in (".yml", ".yaml")):
        try:
            workflows.append(_parse(path.name, path.read_text(encoding="utf-8-sig")))
        except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
            problems[path.name] = f"{FOLDER / path.name} cannot be read: {' '.join(str(error).split())}."
    return [_with_calls(each, workflows) for each in workflows], problems


def _with_calls(workflow: Workflow, workflows: list[Workflow]) -> Workflow:
    """A job that calls a workflow of this repository gets that one's steps, as they are part of its run."""
    local = {f"./{FOLDER / each.file}": each for each in workflows}

    def steps(job: Any, callers: tuple[str, ...]) -> list[Any]:
        if (uses := str(table(job).get("uses"))) in local and uses not in callers:
            return [step for inner in local[uses].jobs.values() for step in steps(inner, (*callers, uses))]
        own = table(job).get("steps")
        return own if isinstance(own, list) else []

    jobs = {key: table(job) | {"steps": steps(job, ())} for key, job in workflow.jobs.items()}
    return replace(workflow, jobs=jobs)


def _parse(file: str, text: str) -> Workflow:
    # This loader keeps every value as text. The usual one reads the key `on` as true.
    data = table(yaml.load(text, yaml.BaseLoader))
    if not (jobs := table(data.get("jobs"))):
        raise ValueError("it has no jobs")
    triggers = {event: table(table(data.get("on")).get(event)) for event in listed(data.get("on"))}
    indent = re.search(rf"^( +){re.escape(next(iter(jobs)))}:", text.partition("jobs:")[2], re.MULTILINE)
    name = str(data.get("name") or FOLDER / file)
    return Workflow(file, name, triggers, jobs, data.get("concurrency"), len(indent[1]) if indent else 2)


def _steps(job: dict[str, Any], action: str) -> list[dict[str, Any]]:
    """The inputs and the `if` of each step that uses this action."""
    used = map(table, job["steps"])
    return [
        table(step.get("with")) | {"if": step.get("if", "")}
        for step in used
        if str(step.get("uses")).lower().startswith(f"{action}@")
    ]


def find_upload(workflows: list[Workflow], artifact: str | None, job: str | None) -> WheelUpload:
    """`artifact` and `job` are the user's word, which also serves where no step can be seen to upload."""
    if not workflows:
        raise InputError(
            f"{FOLDER} has no workflow. Add one that builds a wheel and uploads it, then run init. "
            f"For most packages this will do, as {FOLDER}/ci.yml:\n\n{_BUILD_WORKFLOW}{_BUILD_JOB}"
        )
    if job and not (workflows := [each for each in workflows if job in each.jobs]):
        raise InputError(f"There is no job {job!r}. Give --job the job's key under `jobs:`.")
    uploads = [
        WheelUpload(
            workflow,
            key,
            *(str(given.get(name, default)) for name, default in _UPLOAD_DEFAULTS.items()),
        )
        for workflow in workflows
        # One that is only called has no run of its own to follow.
        if set(workflow.triggers) != {"workflow_call"}
        for key in ([job] if job else workflow.jobs)
        for given in _steps(workflow.jobs[key], "actions/upload-artifact")
    ]
    if artifact:
        uploads = [each for each in uploads if _could_be(each.artifact, artifact)]
    if artifact and job and not uploads:
        uploads = [WheelUpload(workflow, job, artifact) for workflow in workflows]
    uploads = [each for each in uploads if "pull_request" in each.workflow.triggers] or uploads
    wheels = [
        each for each in uploads if re.search(r"whl|wheel|\bdist\b", f"{each.artifact} {each.path}".lower())
    ]
    likely = [each for each in wheels if ".whl" in each.path] or wheels
    found = _only(likely or (uploads if artifact else []), artifact, job)
    if not artifact and "${{" in found.artifact:
        raise InputError(
            f"The artifact of the job {found.job} is named by an expression, {found.artifact}. "
            "Give --artifact the name that it has for the wheel to measure. "
            "If that name changes from one commit or run to the next, give the artifact a fixed one first."
        )
    return replace(found, artifact=artifact or found.artifact)


def _could_be(written: str, name: str) -> bool:
    return bool(re.fullmatch(".*".join(map(re.escape, re.split(r"\$\{\{.*?\}\}", written))), name))


def _only(uploads: list[WheelUpload], artifact: str | None, job: str | None) -> WheelUpload:
    if not uploads:
        what = f"the artifact {artifact}" if artifact else "a wheel"
        raise InputError(
            f"No step can be seen to upload {what} with actions/upload-artifact. Add one, or name the "
            f"artifact with --artifact{'' if job else ' and the job that uploads it with --job'}. "
            f"For most packages this job will do:\n\n{_BUILD_JOB}"
        )
    for option, names in {
        "--workflow": [each.workflow.file for each in uploads],
        "--artifact": [artifact or each.artifact for each in uploads],
        "--job": [each.job for each in uploads],
    }.items():
        if len(set(names)) > 1:
            choices = ", ".join(dict.fromkeys(names))
            raise InputError(f"More than one wheel is uploaded. Choose with {option}, among {choices}.")
    return uploads[0]
