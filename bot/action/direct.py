"""Runs `prepare` and `run` on the runner itself, where nothing confines the pull request's code."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from bot.action.log import Ended, relay


@dataclass(frozen=True)
class Direct:
    index_url: str | None

    def prepare(self, arguments: list[str]) -> Ended:
        return self._bot("prepare", *arguments)

    def run(self, arguments: list[str], out: Path) -> Ended:
        return self._bot("run", *arguments, f"--out={out}")

    def _bot(self, *arguments: str) -> Ended:
        env = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
        if self.index_url:
            env["UV_DEFAULT_INDEX"] = self.index_url
        return relay([sys.executable, "-I", "-m", "bot", *arguments], env, quiet=True)
