"""What an environment holds, read from its files: its interpreter is never started for that."""

import csv
import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from packaging.utils import canonicalize_name

from bot.model.results import MAX_DEPENDENCIES

_RECORD = re.compile(r"([A-Za-z0-9][\w.]{0,99})-(\d[\w.+!]{0,99})\.dist-info", re.ASCII)
NOT_THE_PACKAGE = ("test", "tests", "docs", "examples", "benchmarks", "scripts", "setup", "conftest")


@dataclass(frozen=True)
class Package:
    """A build that is no framework."""

    name: str
    version: str
    # What it gives to `import`. The first stands for the package.
    modules: list[str]


def site_packages(environment: Path) -> Path:
    return next(environment.glob("lib/python*/site-packages"))


def _records(packages: Path) -> dict[str, re.Match[str]]:
    found = filter(None, (_RECORD.fullmatch(path.name) for path in sorted(packages.glob("*.dist-info"))))
    return {canonicalize_name(match[1]): match for match in list(found)[:MAX_DEPENDENCIES]}


def versions(packages: Path) -> dict[str, str]:
    return {name: match[2] for name, match in _records(packages).items()}


def commits(packages: Path) -> dict[str, str]:
    """Of the packages that came from a git repository."""
    found = {}
    for name, match in _records(packages).items():
        with suppress(OSError, ValueError, LookupError, TypeError):
            origin = json.loads((packages / match[0] / "direct_url.json").read_bytes())
            if re.fullmatch(r"[0-9a-f]{40,64}", commit := origin["vcs_info"]["commit_id"]):
                found[name] = commit
    return found


def package(packages: Path, name: str) -> Package:
    if not (match := _records(packages).get(name)):
        return Package(name[:100], "unknown", [])
    lines = (packages / match[0] / "RECORD").read_text(errors="replace").splitlines()
    files = [PurePosixPath(row[0]) for row in csv.reader(lines) if row]
    return Package(name, match[2], modules_among(name, files))


def modules_among(name: str, files: list[PurePosixPath]) -> list[str]:
    """First the one that is named like the package, or else the largest public one."""
    regular = {file.parent for file in files if file.name == "__init__.py"}
    sizes: Counter[str] = Counter()
    for file in files:
        # Folders above the outermost regular package are namespaces, which other packages share.
        outermost = next((each for each in reversed(file.parents[:-1]) if each in regular), None)
        parts = outermost.parts if outermost else (*file.parent.parts, file.name.partition(".")[0])
        if file.suffix in (".py", ".so") and all(map(str.isidentifier, parts)):
            sizes[".".join(parts)] += 1

    def rank(module: str) -> tuple[bool, bool, int]:
        return canonicalize_name(module) != name, module.startswith("_"), -sizes[module]

    own = (each for each in sizes if each.partition(".")[0] not in NOT_THE_PACKAGE or each == name)
    return sorted(own, key=rank)[:100]
