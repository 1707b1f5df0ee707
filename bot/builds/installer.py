"""Calls uv."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version
from uv import find_uv_bin

from bot.builds.frameworks import PINS
from bot.builds.sources.git import OF_A_HOOK
from bot.errors import InstallError
from bot.system.processes import Family
from bot.system.text import without_passwords

OWN_PYTHON = "{}.{}".format(*sys.version_info)
# The most wanted first. The action's image has them all.
PYTHONS = list(dict.fromkeys([OWN_PYTHON, *(f"3.{minor}" for minor in range(15, 6, -1))]))
# For an option of uv that takes a file, the lines of that file.
Files = Mapping[str, Sequence[str]]


def midnight() -> int:
    return int(time.time()) // 86400 * 86400


def name_of(requirement: str) -> str:
    return canonicalize_name(re.split(r"[^\w.-]", requirement.strip())[0])


class Installer:
    def __init__(self, cache: Path, lock: int | None = None) -> None:
        self._cache = cache
        self._locks = [] if lock is None else [lock]

    def run(self, *arguments: str, files: Files | None = None, patience: int = 3600) -> str:
        """`patience` is how many seconds to wait for another uv's lock."""
        self._cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            given = {option: lines for option, lines in (files or {}).items() if lines}
            for option, lines in given.items():
                Path(folder, f"{option}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
            return self._run([*arguments, *(f"--{each}={folder}/{each}.txt" for each in given)], patience)

    def _run(self, arguments: list[str], patience: int) -> str:
        pyenv = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser()
        # uv sees only pyenv's active version unless the others are on the PATH.
        path = [*map(str, sorted(pyenv.glob("versions/*/bin"), reverse=True)), os.environ.get("PATH", "")]
        env = {name: value for name, value in os.environ.items() if name not in OF_A_HOOK} | {
            # So that the same source gives the same wheel all day, and needs no new environment.
            "SOURCE_DATE_EPOCH": str(midnight()),
            "PATH": os.pathsep.join(path),
            "UV_CACHE_DIR": str(self._cache / "uv"),
            "UV_LOCK_TIMEOUT": str(patience),
            "UV_PYTHON_INSTALL_DIR": str(self._cache / "pythons"),
        }
        family = Family()
        try:
            # Started in the cache, so that no uv.toml or .python-version of a checkout is read.
            process = family.start(
                [find_uv_bin(), "--color=never", *arguments],
                env,
                cwd=self._cache,
                pass_fds=self._locks,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
            output, errors = process.communicate()
        finally:
            family.end()
        if process.returncode:
            raise InstallError(without_passwords(errors.decode(errors="replace"))[-2000:].strip())
        return output.decode(errors="replace")

    def forget(self, packages: Sequence[str]) -> None:
        """Drop uv's copies of these and what interrupted downloads left, unless another install is under way.

        An environment then holds the only copy of its build, so deleting it frees the space.
        """
        with suppress(InstallError):
            self.run("cache", "clean", *packages, patience=1)
            self.run("cache", "prune", patience=1)

    def resolutions(
        self,
        requirements: list[str],
        pythons: Sequence[str],
        files: Files | None = None,
        from_source: str | None = None,
    ) -> Iterator[tuple[str, dict[str, str]]]:
        """Each Python that has wheels for it all, with the pin of each package. There is at least one.

        `from_source` names a package that needs no wheel.
        """
        complaints = []
        options = ["--no-header", "--no-annotate", "--only-binary=:all:", f"--python={sys.executable}"]
        options += [f"--no-binary={from_source}"] if from_source else []
        files = {"build-constraints": PINS["build_constraints"], **(files or {})}
        for python in pythons:
            try:
                with tempfile.NamedTemporaryFile("w", suffix=".in", encoding="utf-8") as wanted:
                    print(*requirements, sep="\n", file=wanted, flush=True)
                    pins = self.run(
                        "pip", "compile", wanted.name, *options, f"--python-version={python}", files=files
                    )
            except InstallError as error:
                complaints.append(str(error))
            else:
                yield python, {name_of(line): line for line in pins.splitlines()}
        if len(complaints) == len(pythons):
            raise InstallError(
                f"No Python from 3.7 up has wheels for {without_passwords(', '.join(requirements))}. "
                f"Check the version and the package index. For Python {pythons[0]}, uv says:\n{complaints[0]}"
            )

    def newest(self, name: str, requirements: list[str], preferred: str | None) -> tuple[Version, str]:
        """The newest version of `name` that the requirements allow, and a Python that has wheels for it."""
        found: dict[Version, str] = {}
        pythons = list(dict.fromkeys([preferred or OWN_PYTHON, *PYTHONS]))
        for python, pins in self.resolutions(requirements, pythons):
            if name not in pins:
                raise InstallError(
                    f"{requirements[0]} does not apply here. Remove what follows the semicolon."
                )
            version = Version(pins[name].partition("==")[2])
            found.setdefault(version, python)
            if f"{name}=={version.public}" in requirements:
                break
        return max(found), found[max(found)]
