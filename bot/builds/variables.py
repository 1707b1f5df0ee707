"""Which of our environment variables a process that runs the pull request's code may see."""

import os
import re
from collections.abc import Container

from bot.builds.frameworks import FRAMEWORKS
from bot.model.invocation import INHERITED_NAME

_OF_THE_SYSTEM = re.compile(
    r"PATH|HOME|USER|LANG|TMPDIR|LD_LIBRARY_PATH|LD_PRELOAD|PYENV_VERSION|(LC|NVIDIA)_.*"
)
_OF_LIBRARIES = (
    *("CUDA_", "CUDNN_", "CUBLAS_", "NCCL_", "TORCH_NCCL_", "GLOO_", "OPENBLAS_"),
    *(prefix for row in FRAMEWORKS.values() for prefix in row.variable_prefixes),
)
# A project names its credentials after itself too, as in ONEFLOW_CI_TOKEN.
_SECRET = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|(KEY|AUTH|_PAT|_PASS|_PWD|_URL)(_|$)", re.IGNORECASE)
# A setting is a number or a few short words. These are signs of a path, an address or a key.
_NO_SETTING = re.compile(r"[/@]|[A-Za-z0-9]{16}")


def is_inherited(name: str) -> bool:
    return bool(_OF_THE_SYSTEM.fullmatch(name) or name.startswith(_OF_LIBRARIES)) and not _SECRET.search(name)


def inherited_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if is_inherited(name)}


def inherited_settings(replaced: Container[str]) -> list[str]:
    """The names that someone who repeats the run should know of."""
    names = sorted(portable_variables())
    return [name for name in names if name not in replaced and re.fullmatch(INHERITED_NAME, name)]


def portable_variables() -> dict[str, str]:
    """Those that mean the same in a container, which lacks the runner's files, interfaces and other GPUs."""
    return {
        name: value
        for name, value in inherited_variables().items()
        if name.startswith(_OF_LIBRARIES)
        and not (name.endswith(("_IFNAME", "_VISIBLE_DEVICES")) or _NO_SETTING.search(value))
    }
