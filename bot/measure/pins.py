"""Reads `pins.toml`."""

import tomllib
from pathlib import Path
from typing import Any

from bot.errors import InputError
from bot.measure.machine import Host

PINS: dict[str, Any] = tomllib.loads(Path(__file__).with_name("pins.toml").read_text(encoding="utf-8"))


def default_head() -> str:
    return str(PINS["oneflow"]["release"])


def default_reference(host: Host) -> str:
    """The newest pinned PyTorch that runs on every GPU of the host."""
    for pin in PINS["reference"]:
        oldest, newest = pin["capability"]
        if all(host.cuda_version >= pin["cuda"] and oldest <= gpu.capability <= newest for gpu in host.gpus):
            return str(pin["torch"])
    raise InputError(
        f"No pinned PyTorch supports a {host.gpus[0].name} under a CUDA {host.cuda_version} driver. "
        "Name one with --reference, or pass --reference none."
    )


def vision_for(torch: str | None) -> str:
    pinned = {pin["torch"]: pin["vision"] for pin in PINS["reference"]}
    return str(pinned.get(torch, PINS["torch"]["vision"]))
