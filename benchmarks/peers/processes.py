"""Runs one tool's command."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from bot.errors import BotError
from bot.system.processes import Family

ROOT = Path(__file__).resolve().parents[2]


def execute(
    command: list[object],
    variables: Mapping[str, str],
    cwd: Path,
    wall: float,
    out: Path,
    enough: Callable[[], bool] = lambda: False,
) -> None:
    """Succeeds if the command writes `out`, and ends it once it has done `enough`.

    Leaves no process behind to disturb the next turn.
    """
    out.unlink(missing_ok=True)
    words, family = list(map(str, command)), Family()
    with tempfile.TemporaryFile() as log:
        try:
            process = family.start(
                words, variables, cwd=cwd, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
            deadline = time.monotonic() + 3 * wall + 120
            while process.poll() is None and not enough():
                if time.monotonic() > deadline:
                    raise BotError(f"{' '.join(words)} hung.")
                time.sleep(0.2)
        finally:
            family.end()
        if not out.exists():
            log.seek(0)
            raise BotError(
                f"{' '.join(words)} gave no result:\n{log.read().decode(errors='replace')[-2000:]}"
            )
