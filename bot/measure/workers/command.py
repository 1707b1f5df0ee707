"""The command line and the environment variables that start a worker."""

import os
import socket
from pathlib import Path

import bot.worker
from bot.builds.environments import Environment
from bot.builds.frameworks import FRAMEWORKS
from bot.builds.variables import inherited_variables
from bot.machine.gpu import Gpu

_START = Path(bot.worker.__file__).with_name("start.py")
_SAME_ON_EVERY_SIDE = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "NVIDIA_TF32_OVERRIDE": "0",
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",
    "PYTHONFAULTHANDLER": "1",
} | {name: value for row in FRAMEWORKS.values() for name, value in row.variables.items()}
_ON_A_CPU = {
    # With small pages, where they happen to lie in the caches makes each process a little fast or slow.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
} | {name: value for row in FRAMEWORKS.values() for name, value in row.cpu_variables.items()}
# The runner's own variables replace these.
_GPU_DEFAULTS = {
    # It needs NUMA calls that Docker forbids, and NCCL before 2.26.3 has no fallback.
    "NCCL_CUMEM_HOST_ENABLE": "0",
    # The most that the driver allows. Kernels that do not fit are compiled from PTX again in every launch.
    "CUDA_CACHE_MAXSIZE": str(4 << 30),
}


def worker_command(environment: Environment, port: int) -> list[str]:
    modules = ",".join(environment.package.modules if environment.package else [])
    return [str(environment.python), str(_START), f"{environment.framework or ''}:{modules}", str(port)]


def rank_variables(world_size: int) -> list[dict[str, str]]:
    """What both frameworks' launchers would set. Starting one costs an import of the framework."""
    if world_size == 1:
        return [{}]
    with socket.create_server(("127.0.0.1", 0)) as free:
        shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    shared |= {"WORLD_SIZE": str(world_size), "LOCAL_WORLD_SIZE": str(world_size)}
    return [shared | {"RANK": str(rank), "LOCAL_RANK": str(rank)} for rank in range(world_size)]


def worker_variables(environment: Environment, gpus: list[Gpu], extra: dict[str, str]) -> dict[str, str]:
    variables = (_GPU_DEFAULTS if gpus else {}) | inherited_variables()
    variables |= _SAME_ON_EVERY_SIDE | ({} if gpus else _ON_A_CPU) | extra
    # By UUID, because CUDA and NVML number the devices differently.
    variables["CUDA_VISIBLE_DEVICES"] = ",".join(gpu.uuid for gpu in gpus)
    _prepend(variables, "LD_LIBRARY_PATH", environment.library_folders())
    _prepend(variables, "PYTHONPATH", environment.import_path)
    return variables


def kernel_cache(variables: dict[str, str]) -> Path:
    """Where the driver keeps what it compiles from PTX."""
    return Path(variables.get("CUDA_CACHE_PATH") or Path(variables.get("HOME", "/"), ".nv/ComputeCache"))


def _prepend(variables: dict[str, str], name: str, folders: list[Path]) -> None:
    if folders:
        variables[name] = os.pathsep.join(filter(None, [*map(str, folders), variables.get(name)]))
