"""Every command and option, of the command line and of the action. It imports nothing heavy.

After changing a row that the action takes, run `.venv/bin/python .ci/inputs.py` to update action.yml.
"""

import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Literal, get_args

from bot.model import patterns
from bot.model.patterns import Built


@dataclass(frozen=True)
class Command:
    handler: str  # MODULE:FUNCTION in bot.cli
    summary: str
    also: str = ""  # Options whose rows do not name it: each by its name, or all those of another command.
    defaults: dict[str, object] = field(default_factory=dict)  # Its own, or of options that it lacks.


@dataclass(frozen=True)
class Option:
    name: str
    metavar: str | None  # The action also reads FILE, NUMBER and TIME as such, in place of `check`.
    meaning: str
    _: KW_ONLY
    cli: str = ""  # The commands that take it, or "all".
    action: str = ""  # The action's commands that read it. With "all", action.yml itself uses it.
    check: Callable[[str], object] = str
    choices: tuple[str, ...] | None = None
    default: str | bool | None = None  # As a user would write it. True or False makes it a switch.
    repeatable: bool = False
    positional: bool = False
    nargs: Literal["?", "*", "+"] | None = None  # With "?", the option alone gives "".
    group: str = ""  # The options of one group exclude each other.


def _file_name(text: str) -> str:
    if not text.endswith((".yml", ".yaml")):
        raise ValueError("name the workflow's file, such as ci.yml")
    return Path(text).name


def _action(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+(/[\w.-]+)+@[\w./+-]+", text, re.ASCII):
        raise ValueError("write it like OWNER/speed-stats@COMMIT")
    return text


# The last line of a `prepare` that succeeds. The action reads it.
PREPARED = "The environments are ready."
PREPARED_PLAIN = "The environments are ready. What is compared runs on no framework."

# fmt: off
COMMANDS = {
    "init": Command("init:init", "write the workflows for the repository that it is run in"),
    "run": Command("measuring:run", "measure, write the results and print the report"),
    "prepare": Command("measuring:prepare", "only make the environments",
                       defaults={"budget": None, "env": []}),
    "calibrate": Command("measuring:calibrate", "find the slowdowns that this runner can catch",
                         defaults={"base": None, "reference": "none", "out": "calibration.json"}),
    "bisect": Command("bisect:bisect", "name the first slow build; exits 1 if it cannot",
                      also="device images cache case min-launches env out", defaults={"shard": (1, 1)}),
    "doctor": Command("doctor:doctor", "check that this machine measures rightly; exits 1 if it does not",
                      also="head device images cache env out", defaults={"out": "doctor.json"}),
    "report": Command("reporting:report", "judge and print results, with no network or framework"),
    "publish": Command("publishing:publish", "post the comment, and take the label off on a failure"),
    "ci-failed": Command("publishing:ci_failed", "take the label off and say why"),
    "docs-preview": Command("publishing:docs_preview", "post or update the link to the docs preview"),
    "history": Command("history:history", "record, list and plot the default branch's results"),
}

# The command line that each passes its inputs to. Those with none have a module in bot.action.
ACTION_COMMANDS = {
    "measure": "",
    "follow": "",
    "resolve": "",
    "publish": "publish",
    "ci-failed": "ci-failed",
    "docs-preview": "docs-preview",
    "history": "history --remote --record",
    "check-config": "run --list --device=cpu",
    "doctor": "",
}

OPTIONS = [
    Option("command", None, f"{', '.join(ACTION_COMMANDS)}; default: follow with workflow, else measure",
           action="all"),
    Option("token", None, "the token for GitHub's API", action="all", default="${{ github.token }}"),
    Option("config", "FILE", "the config file; default: .github/speed-stats.toml, if it exists",
           cli="all", action="measure follow publish ci-failed docs-preview history check-config doctor",
           check=Path),
    Option("suite", "NAME", "a name that gives this suite its own results, comment, check and history",
           cli="publish history", action="measure follow resolve publish history",
           check=patterns.suite, default=""),
    Option("built", None, "what the build job checked out, merge or head",
           action="measure follow resolve", choices=get_args(Built), default="merge"),
    Option("pr", "NUMBER", "the pull request, for an event that names none, such as workflow_dispatch",
           cli="publish", action="resolve publish", check=int),
    Option("workflow", "NAME", "the file of the workflow that builds the wheel, such as ci.yml",
           cli="init", action="follow", check=_file_name),

    # Setting up
    Option("action", "OWNER/REPO@REF", "this action, as the workflows are to name it",
           cli="init", check=_action),
    Option("runs-on", "LABEL", "a label of the runner that measures, or several with commas",
           cli="init", repeatable=True),
    Option("history", None, "also measure and record each push to the default branch",
           cli="init", default=False),
    Option("artifact", "NAME", "the artifact that holds the wheel, if init cannot tell", cli="init"),
    Option("job", "KEY", "the job that uploads it, if init cannot tell", cli="init"),
    Option("branch", "NAME", "the default branch, if init cannot tell", cli="init"),

    # What to measure, and how
    Option("head", "BUILD", "the build under test; default on the command line: the pinned OneFlow release",
           cli="run prepare calibrate", action="measure doctor"),
    Option("head-artifact", "NAME", "the artifact that holds the wheel under test",
           action="measure follow resolve"),
    Option("run-id", "NUMBER", "the run that has head-artifact; default: this one", action="measure"),
    Option("base", "BUILD", "the build that head would merge into", cli="run prepare", action="measure"),
    Option("base-artifact", "NAME", "the artifact that holds the wheel in push and merge_group runs",
           action="measure"),
    Option("base-commit", "SHA", "the commit of base; default: worked out from the event",
           action="measure", check=patterns.commit),
    Option("wait", "TIME", "how long to wait for a base-artifact that is still being built",
           action="measure", default="10min"),
    Option("reference", "BUILD", "such as torch==2.7.1, or none; default: PyTorch, if head is a framework",
           cli="run prepare", action="measure"),
    Option("device", None, "default: auto, which is CUDA when there is a GPU and the build has a framework",
           cli="run prepare calibrate", choices=("auto", "cuda", "cpu")),
    Option("images", "FOLDER", "an ImageFolder for the dataloader; default: generated",
           cli="run prepare calibrate", check=Path),
    Option("cache", "FOLDER", "default: $SPEED_STATS_CACHE, else the user's cache folder",
           cli="run prepare calibrate", check=Path),
    Option("shard", "I/N", "I/N takes only the I-th of N parts of the suite",
           cli="run prepare calibrate", action="measure", check=patterns.shard, default="1/1"),
    Option("pytest", "PATH", "make a case of each pytest benchmark there",
           cli="run prepare calibrate bisect", check=patterns.tests_path, repeatable=True),
    Option("case", "NAME", "only this case, or those that match this glob",
           cli="run prepare calibrate report", check=patterns.case_name, repeatable=True),
    Option("budget", "TIME", "how long to go on measuring unsettled cases; default: the config's, else 10min",
           cli="run calibrate", action="measure"),
    Option("min-launches", "NUMBER", "give every case this many launches, if run.min_launches is less",
           cli="run", check=int, default="3"),
    Option("container", None, "false measures on the runner, where nothing confines the pull request's code",
           action="measure doctor", default=True),
    Option("image", "NAME", "a ready-made image; default: built from the action's Dockerfile",
           action="measure doctor"),
    Option("index-url", "URL", "the package index to install from; default: PyPI",
           action="all measure doctor"),
    Option("env", "NAME=VALUE", "variables for the workers",
           cli="run calibrate", action="measure doctor", check=patterns.variable, repeatable=True),
    Option("mounts", "PATH[:PATH_INSIDE]", "what else the container may read",
           action="measure doctor", repeatable=True),
    Option("out", "FILE", "for the results",
           cli="run calibrate", check=patterns.file_to_write, default="speed-stats.json"),

    # Bisecting
    Option("builds", "BUILD", "two or more, oldest first, or one git:OLD..NEW",
           cli="bisect", positional=True, nargs="+"),
    Option("budget", "TIME", "for each comparison that needs a verdict; default: the config's, else 10min",
           cli="bisect"),
    Option("reference", None, "no reference is measured", cli="bisect", choices=("none",), default="none"),

    # Reporting
    Option("results", "RESULTS", "the files that run wrote",
           cli="report", check=Path, positional=True, nargs="+"),
    Option("format", None, "default: table on a terminal, else markdown",
           cli="run report bisect", choices=("table", "markdown", "json", "html", "benchmark")),
    Option("list", None, "only show the cases", cli="run", default=False),

    # Publishing
    Option("results", "RESULTS", "default: the run's artifacts",
           cli="publish", check=Path, positional=True, nargs="*"),
    Option("commit", "SHA", "after workflow_dispatch, the head that was measured",
           cli="publish", action="follow publish", check=patterns.commit),
    Option("stage", None, "running marks the report as stale, and labels applies labels to its verdict",
           cli="publish", action="publish", choices=("running", "labels")),
    Option("skip", "REASON", "why measuring was skipped on purpose", cli="publish", action="publish"),
    Option("job", "NAME", "the name of the job that failed; on workflow_run, leave it out",
           cli="ci-failed", action="ci-failed"),
    Option("url", "URL", "where the docs preview is",
           cli="docs-preview", action="docs-preview", positional=True),

    # The history
    Option("folder", "FOLDER", "where the history is kept",
           cli="history", check=Path, default="speed-stats-history", group="store"),
    Option("remote", "REMOTE", "or on this remote's data branch; default: the job's repository, else origin",
           cli="history", nargs="?", group="store"),
    Option("record", "RESULTS", "first add these; default: the run's artifacts",
           cli="history", check=Path, nargs="*"),
    Option("commit", "SHA", "the commit measured; default: the event's, else HEAD",
           cli="history", check=patterns.commit),
    Option("date", "ISO", "the commit's date, if neither the event nor git knows it", cli="history"),
    Option("dashboard", "FILE", "the file to write the history's plots to, as one HTML page",
           cli="history", action="follow history", check=patterns.file_to_write),
    Option("commit-url", "PREFIX", "links the dashboard's commits; default: the job's repository",
           cli="history"),
    Option("format", None, "of the list", cli="history", choices=("text", "json"), default="text"),
]
# fmt: on
