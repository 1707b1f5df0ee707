"""A history on a data branch. A push is never forced: a writer that loses a race starts again."""

import os
import random
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from time import sleep

from bot.errors import BotError, InputError
from bot.history.summary import BRANCH
from bot.system.text import without_passwords

# Every lost race is another writer's success, so this many writes can be under way at once.
MAX_RACES = 100
MAX_FAILURES = 3
_TIMEOUT_SECONDS = 600
_REF = f"refs/heads/{BRANCH}"
_COUNT = "GIT_CONFIG_COUNT"
_SETTINGS = {
    "user.name": "speed-stats",
    "user.email": "speed-stats@invalid",
    "commit.gpgSign": "false",
    "core.autocrlf": "false",
    "core.hooksPath": os.devnull,
    "core.symlinks": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
# A git hook that calls the bot has these set, and they would lead into the user's own repository.
_ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


class GitError(BotError):
    pass


class Branch:
    def __init__(self, url: str, folder: Path, settings: Mapping[str, str]) -> None:
        self._url = url
        self._folder = folder
        self._settings = settings

    def read(self) -> Path:
        self._check_out()
        return self._folder

    def change[T](self, message: str, edit: Callable[[Path], T]) -> T:
        failures = 0
        for race in range(MAX_RACES):
            try:
                tip = self._check_out()
                result = edit(self._folder)
                if self._push(message, tip):
                    return result
            except GitError:
                if (failures := failures + 1) == MAX_FAILURES:
                    raise
                sleep(failures)
            sleep(random.uniform(0, min(0.1 * (race + 1), 2)))
        raise BotError(f"Other writers took the branch {BRANCH} {MAX_RACES} times in a row. Record again.")

    def _tip(self) -> str | None:
        listed = self._git("ls-remote", "--", self._url, _REF).splitlines()
        return next((line.split()[0] for line in listed if line.split()[1] == _REF), None)

    def _check_out(self) -> str | None:
        """Returns the commit, or None if the branch does not exist yet."""
        if not (self._folder / ".git").exists():
            self._git("init", "--quiet", "--template=")
        if self._tip() is None:
            # A first push that failed has left its commit and its files.
            self._git("update-ref", "-d", "HEAD")
            self._git("reset", "--quiet", "--hard")
            return None
        self._git("fetch", "--quiet", "--depth=1", "--no-tags", "--", self._url, _REF)
        self._git("reset", "--quiet", "--hard", "FETCH_HEAD")
        return self._git("rev-parse", "HEAD")

    def _push(self, message: str, tip: str | None) -> bool:
        """False if the branch has moved on from `tip`."""
        self._git("add", "--all", "--force")
        if self._git("diff", "--cached", "--name-only"):
            self._git("commit", "--quiet", f"--message={message}")
        if self._git("rev-parse", "HEAD") == tip:
            return True
        try:
            self._git("push", "--quiet", "--", self._url, f"HEAD:{_REF}")
        except GitError:
            if self._tip() == tip:
                raise
            return False
        return True

    def _git(self, *arguments: str) -> str:
        return _git(arguments, self._folder, self._settings)


@contextmanager
def open_branch(remote: str, settings: Mapping[str, str]) -> Iterator[Branch]:
    """`remote` is a URL, a path, or a remote of the current repository, which is not touched."""
    if not shutil.which("git"):
        raise BotError(f"The branch {BRANCH} needs git, which is not on the PATH. Install it.")
    url = _address(remote)
    with tempfile.TemporaryDirectory(prefix="speed-stats-") as folder:
        yield Branch(url, Path(folder), settings)


def _address(remote: str) -> str:
    """One that holds in any folder. A named remote's relative path starts from the top of the checkout."""
    url = remote if ":" in remote else _git(("ls-remote", "--get-url", "--", remote), Path(), {})
    if ":" in url:
        return url
    if url == remote and not Path(url).exists():
        raise InputError(
            f"There is no remote or path {remote!r} here. Give --remote a URL, or a remote's name."
        )
    top = "" if url == remote else _git(("rev-parse", "--show-cdup"), Path(), {})
    return str(Path(top, url).absolute())


def _git(arguments: tuple[str, ...], folder: Path, settings: Mapping[str, str]) -> str:
    """Settings go in the environment, because one may hold a token and anyone can list arguments."""
    env = {name: value for name, value in os.environ.items() if name not in _ELSEWHERE}
    for index, (key, value) in enumerate({**_SETTINGS, **settings}.items(), int(env.get(_COUNT) or 0)):
        env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value, _COUNT: str(index + 1)}
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env={"GIT_TERMINAL_PROMPT": "0"} | env,
            capture_output=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"`git {arguments[0]}` got no answer for the branch {BRANCH}. Try again.") from None
    if done.returncode:
        said = without_passwords(done.stderr.strip())
        raise GitError(
            f"`git {arguments[0]}` failed for the branch {BRANCH}: {said}\n"
            "Check the remote. To record, a job needs `contents: write`, and no rule may protect that branch."
        )
    return done.stdout.strip()
