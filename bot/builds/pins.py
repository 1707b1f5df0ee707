"""The releases that head and the reference are by default."""

from typing import Any

from bot.builds.frameworks import PINS
from bot.errors import InputError
from bot.machine.host import Host


def _built_for(pin: dict[str, Any], host: Host) -> bool:
    oldest, newest = pin["capability"]
    return all(oldest <= gpu.capability <= newest for gpu in host.gpus)


def default_head(host: Host) -> str:
    if not _built_for(PINS["head"], host):
        raise InputError(
            f"{PINS['head']['release']}, the newest release, has no code for a {host.gpus[0].name}. "
            "Name a build for this GPU with --head, or pass --device cpu."
        )
    return str(PINS["head"]["release"])


def preferred_frameworks(host: Host) -> list[str]:
    """For a package that leaves the version open. The newest release may not run on this GPU."""
    try:
        return [default_reference(host)]
    except InputError:
        return []


def default_reference(host: Host) -> str:
    """The newest pinned PyTorch that runs on every GPU of the host."""
    for pin in PINS["reference"]:
        if not host.gpus or (host.cuda_version >= pin["cuda"] and _built_for(pin, host)):
            return str(pin["release"])
    raise InputError(
        f"No pinned PyTorch supports a {host.gpus[0].name} under a CUDA {host.cuda_version} driver. "
        "Name one with --reference, or pass --reference none."
    )
