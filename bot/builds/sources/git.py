"""Reads the user's repository, and checks commits out in a new one that borrows its objects."""

import os
import shutil
import subprocess
from pathlib import Path

from bot.errors import InputError, InstallError
from bot.system.text import without_passwords

# A git hook sets these, and they would lead every command back to the user's repository.
OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def git(folder: Path, *arguments: str) -> str:
    env = {name: value for name, value in os.environ.items() if name not in OF_A_HOOK}
    command = ["git", "-C", str(folder), "-c", "core.hooksPath=/dev/null", *arguments]
    try:
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    except (OSError, ValueError) as error:
        raise InstallError(f"git cannot be run: {error}") from None
    if done.returncode:
        raise InstallError(without_passwords(done.stderr.decode(errors="replace"))[-2000:].strip())
    return os.fsdecode(done.stdout).removesuffix("\n")


def ask(folder: Path, *arguments: str) -> str:
    """Empty if git has no answer."""
    try:
        return git(folder, *arguments)
    except InstallError:
        return ""


def top_of(folder: Path) -> Path:
    return Path(git(folder, "rev-parse", "--show-toplevel"))


def commit_of(folder: Path, revision: str) -> str:
    try:
        top = top_of(folder)
    except InstallError as error:
        raise InputError(f"git:{revision} needs a git repository at {folder}: {error}") from None
    if commit := ask(top, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"):
        return commit
    raise InputError(
        f"{top} has no revision {revision!r}. Name a branch, a tag or a commit, and fetch it first."
    )


def borrow(top: Path, commit: str, copy: Path) -> None:
    """Makes a repository at `commit` with no files yet. It has the tags, from which versions are made."""
    copy.mkdir(parents=True, exist_ok=True)
    git(copy, "init", "--template=", f"--object-format={git(top, 'rev-parse', '--show-object-format')}")
    theirs, ours = top / git(top, "rev-parse", "--git-common-dir"), copy / ".git"
    (ours / "objects/info/alternates").write_bytes(bytes(theirs / "objects") + b"\n")
    if (theirs / "shallow").exists():
        shutil.copy(theirs / "shallow", ours)
    tags = ask(top, "show-ref", "--tags")
    (ours / "packed-refs").write_bytes(os.fsencode(tags and tags + "\n"))
    # A submodule's address may be relative to this one.
    git(copy, "config", "remote.origin.url", ask(top, "config", "remote.origin.url") or str(top))
    # A partial clone lacks the files of older commits. They are fetched into the copy.
    for line in ask(top, "config", "--bool", "--get-regexp", r"^remote\..*\.promisor$").splitlines():
        if (remote := line.removesuffix(".promisor true")) != line:
            git(copy, "config", f"{remote}.promisor", "true")
            git(copy, "config", f"{remote}.url", git(top, "config", f"{remote}.url"))
    git(copy, "update-ref", "--no-deref", "HEAD", commit)
    git(copy, "read-tree", "HEAD")


def check_out(top: Path, commit: str, copy: Path) -> None:
    """A submodule comes from the user's clone of it, or from its address if that lacks the commit."""
    borrow(top, commit, copy)
    git(copy, "reset", "--hard")
    for entry in git(copy, "ls-files", "--stage", "-z").split("\0"):
        if entry.startswith("160000 "):
            wanted, path = entry.split()[1], entry.partition("\t")[2]
            if (top / path / ".git").exists() and ask(top / path, "cat-file", "-t", wanted):
                check_out(top / path, wanted, copy / path)
            elif (copy / ".gitmodules").exists():
                git(copy, "submodule", "update", "--init", "--recursive", "--", path)
