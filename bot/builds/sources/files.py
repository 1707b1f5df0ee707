"""Which files of a folder are its source."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from bot.builds.sources.git import git

_LEFT_BY_TOOLS = ("__pycache__", ".egg-info", ".git", ".tox", "_cache")
# Beside a project's file. A backend would pack stale modules from there.
_LEFT_BY_A_BUILD = ("build", "dist")
_OUR_RESULTS = b'{"format":1,"version":'


def in_repository(top: Path, project: Path, cache: Path) -> Iterator[Path]:
    """What git tracks or would track, in submodules too."""
    for option in "--cached", "--others":
        for name in filter(None, git(top, "ls-files", "-z", option, "--exclude-standard").split("\0")):
            path = top / name
            between = [path, *path.parents][: len(Path(name).parts)]
            if option == "--others" and any(_is_left_over(each, project, cache) for each in between):
                continue
            if path.is_symlink() or path.is_file():
                yield path
            elif (path / ".git").exists():
                yield from in_repository(path, project, cache)


def in_folder(folder: Path, project: Path, cache: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if not _is_left_over(path, project, cache):
            if path.is_symlink() or path.is_file():
                yield path
            elif path.is_dir():
                yield from in_folder(path, project, cache)


def _is_left_over(path: Path, project: Path, cache: Path) -> bool:
    """Our own results count too, or every run would change the source of the next."""
    if path.is_dir():
        built = path.parent == project and path.name in _LEFT_BY_A_BUILD
        by_a_tool = path.name.startswith((".", "__")) or path.suffix == ".egg-info"
        environment = (path / "pyvenv.cfg").exists()
        return built or environment or path == cache or (by_a_tool and path.name.endswith(_LEFT_BY_TOOLS))
    if path.suffix == ".json" and path.is_file():
        with path.open("rb") as file:
            return file.read(len(_OUR_RESULTS)) == _OUR_RESULTS
    return False


def digest(top: Path, files: list[Path]) -> str:
    whole = hashlib.sha256()
    for path in files:
        if path.is_symlink():
            content = b"link" + bytes(path.readlink())
        else:
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").digest() + bytes(os.access(path, os.X_OK))
        whole.update(repr((str(path.relative_to(top)), content)).encode())
    return whole.hexdigest()
