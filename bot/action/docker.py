"""Calls Docker, and gets the image."""

import os
import shutil
import subprocess
import zlib
from collections.abc import Mapping
from pathlib import Path

from bot.action.log import relay
from bot.errors import BotError

ROOT = Path(__file__).parents[2]


def docker(*arguments: str, env: Mapping[str, str] | None = None, check: bool = True) -> str:
    done = subprocess.run(
        ["docker", *arguments], env={**os.environ, **(env or {})}, capture_output=True, errors="replace"
    )
    if check and done.returncode:
        raise BotError(
            f"`docker {arguments[0]}` failed: {done.stderr.strip()}\n"
            "Check that the runner's user can use Docker, or set `container: false`."
        )
    return done.stdout.strip()


def get_image(named: str | None, index_url: str | None, proxies: list[str]) -> str:
    """The image's id. Without a name it is built from the action's Dockerfile, which Docker caches."""
    if not shutil.which("docker"):
        raise BotError("This runner has no `docker`. Install Docker, or set `container: false`.")
    docker("version")
    if named is None:
        passed = [f"--build-arg={name}" for name in (*proxies, "SPEED_STATS_INDEX")]
        # Tagged by place, because two runners on one machine may hold different versions of the action.
        named = f"speed-stats:{zlib.crc32(bytes(ROOT)):08x}"
        command = ["docker", "build", "--network=host", *passed, f"--tag={named}", str(ROOT)]
        if relay(command, os.environ | {"SPEED_STATS_INDEX": index_url or ""}).code:
            raise BotError("The image could not be built: see the log. Set `image` to use a ready-made one.")
    elif not _id(named) and relay(["docker", "pull", "--", named], os.environ).code:
        raise BotError(f"The image {named} could not be pulled. Check its name, and log in to its registry.")
    return _id(named)


def _id(name: str) -> str:
    return docker("image", "inspect", "--format={{.Id}}", "--", name, check=False)
