"""Turns what was typed into the line of builds to search. It asks the git repository that it is run in."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.builds.sources.git import ask, commit_of, git
from bot.errors import InputError

GIT = "git:"
_USAGE = "Name two or more builds, oldest first, or one range such as git:v1.0..main."


@dataclass(frozen=True)
class Candidate:
    """A build. A commit also has its SHA and its subject, which is anyone's text."""

    build: str
    sha: str = ""
    subject: str = ""


def line_of(builds: Sequence[str]) -> list[Candidate]:
    """Oldest first."""
    ranges = [each for each in builds if each.startswith(GIT) and ".." in each]
    if ranges and len(builds) > 1:
        raise InputError(f"{ranges[0]!r} is a range, and cannot go with other builds. {_USAGE}")
    if ranges:
        return _range(ranges[0])
    if len(builds) < 2:
        raise InputError(f"{builds[0]!r} is one build, and there is nothing to compare it with. {_USAGE}")
    return [_commit(each.removeprefix(GIT)) if each.startswith(GIT) else Candidate(each) for each in builds]


def first_parents(commits: Collection[str]) -> dict[str, str]:
    """Of those that this folder's repository holds, if there is one."""
    if not commits:
        return {}
    # With --missing, a partial clone does not fetch what it lacks.
    options = "--no-walk", "--parents", "--ignore-missing", "--missing=allow-any"
    lines = ask(Path(), "rev-list", *options, *commits, "--").splitlines()
    return {shas[0]: shas[1] for shas in map(str.split, lines) if len(shas) > 1}


def _range(text: str) -> list[Candidate]:
    """Each build is the parent of the next: its first parent, unless only another leads back to OLD."""
    if "..." in text or text.count("..") > 1:
        raise InputError(f"{text!r} is not a range. Write git:OLD..NEW, with two dots.")
    old_name, new_name = (name or "HEAD" for name in text.removeprefix(GIT).split(".."))
    old, new = _commit(old_name), _commit(new_name)
    if old == new:
        raise InputError(f"Both ends of {text!r} are the same commit. Name an older one before the dots.")
    between = _log("--ancestry-path", f"{old.sha}..{new.sha}")
    between[old.sha] = old, []
    if new.sha not in between:
        fix = _deepen() or " Put the older commit first, or begin at the commit that `git merge-base` gives."
        raise InputError(f"{old_name!r} is not an ancestor of {new_name!r}.{fix}")
    line = [new]
    while line[-1] != old:
        line.append(next(between[sha][0] for sha in between[line[-1].sha][1] if sha in between))
    return line[::-1]


def _commit(name: str) -> Candidate:
    try:
        sha = commit_of(Path.cwd(), name)
    except InputError as error:
        raise InputError(f"{error}{_deepen()}") from None
    if not (found := _log("-1", sha)):
        raise InputError(f"{name!r} is not one commit. Name a branch, a tag or a commit.")
    return found[sha][0]


def _deepen() -> str:
    shallow = ask(Path(), "rev-parse", "--is-shallow-repository") == "true"
    return " This clone is shallow: run `git fetch --unshallow`." * shallow


def _log(*which: str) -> dict[str, tuple[Candidate, list[str]]]:
    """Each commit, with its parents."""
    entries = git(
        Path(), "log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H%n%P%n%s", *which, "--"
    )
    fields = (entry.split("\n", 2) for entry in entries.split("\0") if entry)
    return {sha: (Candidate(GIT + sha, sha, subject), parents.split()) for sha, parents, subject in fields}
