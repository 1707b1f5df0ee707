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


def checkout(tests: list[Path]) -> list[Path]:
    """What tests may need: what git tracks in the current folder, and those of `tests` outside that."""
    here = Path.cwd()
    if (here / ".git").exists():
        files = {
            here / name for name in git(here, "ls-files", "-z", "--recurse-submodules").split("\0") if name
        }
        found = _only(files, {folder for file in files for folder in file.parents}, here)
    else:
        found = [path for path in sorted(here.iterdir()) if not path.is_symlink()]
    covered = {folder for path in found for folder in path.parents} | {here}
    return found + [
        path for path in tests if path not in covered and not any(map(path.is_relative_to, found))
    ]


def _only(files: set[Path], folders: set[Path], folder: Path) -> list[Path]:
    """The fewest paths that hold these files of the folder and nothing else."""
    entries, found = sorted(folder.iterdir()), []
    for path in entries:
        if path in files:
            found.append(path)
        elif path in folders and path.is_dir() and not path.is_symlink():
            found += _only(files, folders, path)
    # Docker would follow a link that is mounted by itself, wherever it leads.
    return [folder] if found == entries else [path for path in found if not path.is_symlink()]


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
