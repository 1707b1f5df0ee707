"""Runs `prepare` and `run` in the image. A build's code can write to nothing outside the container."""

import os
import secrets
import subprocess
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bot.action import mounts
from bot.action.docker import docker, get_image
from bot.action.inputs import Measure
from bot.action.log import Ended, relay
from bot.builds.plans import WHEELS_ONLY
from bot.builds.variables import portable_variables
from bot.github.step_output import set_output
from bot.machine import gpu_lock
from bot.machine.gpu import Gpu
from bot.model.results import MAX_BYTES
from bot.system.cache import Cache, cache_root
from bot.system.signals import uninterrupted

_PROXIES = [spell(f"{kind}_proxy") for kind in ("http", "https", "all", "no") for spell in (str, str.upper)]
_RESULTS = "/tmp/results.json"


@dataclass(frozen=True)
class Container:
    name: str
    image: str
    cache: Path
    options: list[str]
    index_url: str | None
    gpus: list[Gpu]

    def prepare(self, arguments: list[str]) -> Ended:
        """With the network, the index and the right to fill the cache. It runs nothing of the builds."""
        index = {"UV_DEFAULT_INDEX": self.index_url} if self.index_url else {}
        options = [
            "--network=host",
            f"--env={WHEELS_ONLY}=1",
            mounts.bind(self.cache, "/cache", writable=True),
            *(f"--env={name}" for name in (*_PROXIES, *index)),
        ]
        with self._created(options, ["prepare", *arguments], index):
            return self._start()

    def run(self, arguments: list[str], out: Path, verb: str = "run") -> Ended:
        # uv's own cache remembers the index.
        (self.cache / "uv").mkdir(exist_ok=True)
        options = [
            "--network=none",
            # Distributed launchers look up their own name, and with no network only this one resolves.
            "--hostname=localhost",
            mounts.bind(self.cache, "/cache"),
            "--tmpfs=/cache/uv",
            # Docker adds the proxies of its own config, passwords included, unless they are set.
            *(f"--env={name}=" for name in _PROXIES),
            *(f"--env={name}" for name in portable_variables()),
        ]
        command = [verb, *arguments, "--env=PYTHONPYCACHEPREFIX=/tmp/pycache", f"--out={_RESULTS}"]
        # Taken here, because other runs cannot see the container's own lock.
        with gpu_lock.holding(self.gpus, partial(print, flush=True)), self._created(options, command, {}):
            try:
                return self._start()
            finally:
                with uninterrupted():
                    docker("kill", self.name, check=False)
                    self._copy_results(out)

    @contextmanager
    def _created(self, options: list[str], command: list[str], env: Mapping[str, str]) -> Iterator[None]:
        try:
            with uninterrupted():
                docker(
                    "create", f"--name={self.name}", *self.options, *options, self.image, *command, env=env
                )
            yield
        finally:
            with uninterrupted():
                docker("rm", "--force", "--volumes", self.name, check=False)

    def _start(self) -> Ended:
        return relay(["docker", "start", "--attach", self.name], os.environ, quiet=True)

    def _copy_results(self, out: Path) -> None:
        """Read as a tar stream, in which a link, a pipe or a huge file is only a header."""
        command = ["docker", "cp", f"{self.name}:{_RESULTS}", "-"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as copy:
            with suppress(tarfile.TarError), tarfile.open(fileobj=copy.stdout, mode="r|") as archive:
                member = archive.next()
                if member and member.isfile() and (content := archive.extractfile(member)):
                    out.write_bytes(content.read(MAX_BYTES + 1))
            copy.kill()


@contextmanager
def container(inputs: Measure, readable: list[str], gpus: list[Gpu]) -> Iterator[Container]:
    name = f"speed-stats-{secrets.token_hex(8)}"
    # For the step that removes it if this process is killed.
    set_output("container", name)
    image = get_image(inputs.image, inputs.index_url, _PROXIES)
    options = [
        f"--user={os.getuid()}:{os.getgid()}",
        "--cap-drop=ALL",
        "--security-opt=no-new-privileges",
        "--init",
        # A workload's path may start from here.
        f"--workdir={Path.cwd()}",
        "--log-driver=none",
        # Dataloader workers and NCCL need more than Docker's 64 MiB. Only what is used is taken.
        "--shm-size=8g",
        *_gpu_options(gpus),
        *dict.fromkeys(readable),
    ]
    caches = Cache(cache_root() / "containers", keep=2)
    with caches.entry(_interpreters(image), lambda _folder, _lock: None) as cache:
        caches.prune()
        yield Container(name, image, cache, options, inputs.index_url, gpus)


def _gpu_options(gpus: list[Gpu]) -> list[str]:
    """The quotes keep the list in one CSV field. Without the variable, NVML shows a MIG instance's card."""
    uuids = ",".join(gpu.uuid for gpu in gpus)
    return [f'--gpus="device={uuids}"', f"--env=CUDA_VISIBLE_DEVICES={uuids}"] if gpus else []


def _interpreters(image: str) -> str:
    """An environment links to a Python of the image that made it, so other Pythons need another cache."""
    listing = ["python", "list", "--only-installed", "--offline", "--no-cache"]
    return docker("run", "--rm", "--network=none", "--entrypoint=/opt/venv/bin/uv", image, *listing)
