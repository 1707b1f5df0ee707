"""Asks the current git repository about the commit that was measured."""

import subprocess
from contextlib import suppress
from datetime import datetime


def look_up(commit: str | None) -> tuple[str, datetime] | None:
    """The full SHA and the date of this commit, or of HEAD."""
    command = ["git", "log", "-1", "--no-show-signature", "--format=%H %cI", commit or "HEAD", "--"]
    with suppress(OSError, subprocess.CalledProcessError):
        sha, date = subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True).split()
        return sha, datetime.fromisoformat(date)
    return None
