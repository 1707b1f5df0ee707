"""Shows a process's output in the job's log, where the runner must not take it for commands."""

import secrets
import subprocess
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bot.system.text import inert

_TAIL_LINES = 40
_LINE_CHARACTERS = 4000


@dataclass(frozen=True)
class Ended:
    code: int
    tail: str


def relay(command: Sequence[str], env: Mapping[str, str], quiet: bool = False) -> Ended:
    """`quiet` leaves out the standard output. If we are stopped, the process is told to stop too."""
    tail: deque[str] = deque(maxlen=_TAIL_LINES)
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        with subprocess.Popen(
            command,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL if quiet else subprocess.PIPE,
            stderr=subprocess.PIPE if quiet else subprocess.STDOUT,
            errors="replace",
        ) as process:
            output = process.stderr or process.stdout
            try:
                while output and (line := output.readline(_LINE_CHARACTERS)):
                    tail.append(inert(line))
                    print(tail[-1], flush=True)
            except BaseException:
                _stop(process)
                raise
    finally:
        print(f"::{token}::", flush=True)
    return Ended(process.returncode, "\n".join(tail)[-_LINE_CHARACTERS:])


def _stop(process: subprocess.Popen[str]) -> None:
    """A cancelled step has 10 seconds before the runner kills it, and the results are still to be saved."""
    process.terminate()
    try:
        process.communicate(timeout=4)
    except subprocess.TimeoutExpired:
        process.kill()
