"""What the container may read of the runner."""

import csv
import io
import os
from pathlib import Path

from bot.builds.kinds import Release, parse_build
from bot.builds.sources.git import git
from bot.builds.wheels import Wheel
from bot.errors import InputError
from bot.machine import gpu_lock


def bind(source: Path, target: Path | str, writable: bool = False) -> str:
    """Docker reads the option as CSV, and a pull request chooses its wheel's name, commas included."""
    fields = ["type=bind", f"source={source}", f"target={target}", *([] if writable else ["readonly"])]
    line = io.StringIO()
    csv.writer(line).writerow(fields)
    return f"--mount={line.getvalue().rstrip()}"


def of_build(text: str) -> list[str]:
    build = parse_build(text)
    if isinstance(build, Wheel):
        return [bind(build.path, build.path)]
    if isinstance(build, Release) and build.exact:
        return []
    raise InputError(
        f"{text!r} cannot be measured in the container, which has no network and none of the runner's "
        "programs. Name a wheel or an exact release such as torch==2.7.1, or set `container: false`."
    )


def checkout() -> list[Path]:
    """What tests may need of the current folder: its top level, less links and what git does not track."""
    here = Path.cwd()
    entries = [path for path in sorted(here.iterdir()) if not path.is_symlink()]
    if not (here / ".git").exists():
        return entries
    tracked = git(here, "ls-tree", "-z", "--name-only", "HEAD").split("\0")
    return [path for path in entries if path.name in tracked]


def of_input(line: str) -> str:
    """A line of `mounts`: PATH, or PATH:PATH_INSIDE."""
    outside, _, inside = line.partition(":")
    source = Path(outside).expanduser().absolute()
    return checked(source, inside or source)


def checked(source: Path, target: Path | str) -> str:
    if not source.exists():
        raise InputError(f"{source} cannot be mounted: there is no such file or folder on the runner.")
    # A socket works through a read-only mount, and the runner keeps credentials in its temporary folder.
    private = {
        "the Docker socket": os.environ.get("DOCKER_HOST", "/var/run/docker.sock").removeprefix("unix://"),
        "the runner's temporary folder": os.environ["RUNNER_TEMP"],
        "the locks on the GPUs": str(gpu_lock.FOLDER),
    }
    for what, path in private.items():
        if Path(path).resolve().is_relative_to(source.resolve()):
            raise InputError(f"{source} cannot be mounted, as it holds {what}. Mount only what is needed.")
    return bind(source, target)
