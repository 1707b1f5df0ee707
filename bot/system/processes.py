"""Starts processes so that they and all their descendants can be frozen and ended, wherever they move."""

import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from bot.system.signals import uninterrupted

FAMILY_VARIABLE = "SPEED_STATS_FAMILY"
# OneFlow's loader processes unlink their shared memory on SIGTERM, and leak it on SIGKILL.
_GRACE_SECONDS = 2.0
_GIVE_UP_SECONDS = 30.0


class Family:
    """Its members are known by a token in their environment, or by their session.

    A session alone would miss those that start their own, and a walk of the process tree would miss the
    orphans of a crash.
    """

    def __init__(self, token: str | None = None) -> None:
        self.token = token or secrets.token_hex(16)
        self.leaders: list[subprocess.Popen[bytes]] = []
        self.sessions: set[int] = set()
        self._groups: set[int] = set()

    def start(
        self, command: Sequence[str], env: Mapping[str, str], **options: Any
    ) -> subprocess.Popen[bytes]:
        _tell_guardian(self.token, "begun")
        leader = subprocess.Popen(
            command, env={**env, FAMILY_VARIABLE: self.token}, start_new_session=True, **options
        )
        self.leaders.append(leader)
        self.sessions.add(leader.pid)
        self._groups.add(leader.pid)
        _tell_guardian(self.token, leader.pid)
        return leader

    def members(self) -> set[psutil.Process]:
        """Also notes their process groups, so that `signal` reaches those that have left their leader's."""
        found, groups = set(), set()
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                ours = (
                    os.getsid(process.pid) in self.sessions
                    or process.environ().get(FAMILY_VARIABLE) == self.token
                )
                if ours and running(process):
                    groups.add(os.getpgid(process.pid))
                    found.add(process)
        self._groups = groups
        return found

    def signal(self, number: int) -> None:
        """Quick enough for every turn, as it looks for no new groups."""
        for group in self._groups:
            with suppress(OSError):
                os.killpg(group, number)

    def end(self) -> None:
        """Return once every member has exited, and so has given its GPU memory back."""
        with uninterrupted():
            start = time.monotonic()
            alive = self.members()
            _send(alive, signal.SIGTERM)
            _send(alive, signal.SIGCONT)
            while alive and time.monotonic() - start < _GIVE_UP_SECONDS:
                time.sleep(0.005)
                if time.monotonic() - start > _GRACE_SECONDS:
                    _send(alive, signal.SIGKILL)
                alive = set(filter(running, alive)) or self.members()
            for leader in self.leaders:
                leader.kill()
                with suppress(subprocess.TimeoutExpired):
                    leader.wait(_GRACE_SECONDS)
            if self.leaders:
                _tell_guardian(self.token, "ended")


def guard() -> None:
    """Runs in a process of its own. When ours dies, even by SIGKILL, it ends the families that are left."""
    families: dict[str, Family] = {}
    for token, news in map(str.split, sys.stdin):
        family = families.setdefault(token, Family(token))
        if news == "ended":
            del families[token]
        elif news.isdigit():
            family.sessions.add(int(news))
    for family in families.values():
        family.end()


@cache
def _guardian() -> subprocess.Popen[bytes]:
    code = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import guard; guard()"
    command = [sys.executable, "-P", "-c", code, str(Path(__file__).parents[2])]
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        command, bufsize=0, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    )


def _tell_guardian(token: str, news: object) -> None:
    if pipe := _guardian().stdin:
        with suppress(BrokenPipeError):
            pipe.write(f"{token} {news}\n".encode())


def running(process: psutil.Process) -> bool:
    try:
        # A leader that has exited shows as a zombie while its other threads still hold the memory.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.Error:
        return False


def _send(processes: set[psutil.Process], number: int) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)
