"""Reads a wheel without running any of it, and chooses one among several."""

import hashlib
import os
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from packaging import tags
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidName, InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from bot.builds.frameworks import FRAMEWORKS
from bot.builds.installer import PYTHONS
from bot.system.zips import DAMAGED

_PIECE_BYTES, _HASHERS = 1 << 20, 8
_METADATA_BYTES = 16 << 20


@dataclass(frozen=True)
class Wheel:
    name: str
    path: Path
    # The one to take, of `pythons`.
    python: str | None
    # What we built it from, if that was a git revision.
    commit: str | None = None
    # Shared with the copies that `replace` makes, so that a run reads the file once.
    _digests: dict[Path, str] = field(default_factory=dict, compare=False, repr=False)

    def digest(self) -> str:
        """The SHA-256 of its pieces' SHA-256s, so that several cores share the gigabyte."""
        if self.path in self._digests:
            return self._digests[self.path]
        with self.path.open("rb") as file, ThreadPoolExecutor(_HASHERS) as pool:

            def piece(start: int) -> bytes:
                return hashlib.sha256(os.pread(file.fileno(), _PIECE_BYTES, start)).digest()

            pieces = pool.map(piece, range(0, self.path.stat().st_size, _PIECE_BYTES))
            return self._digests.setdefault(self.path, hashlib.sha256(b"".join(pieces)).hexdigest())

    def declared(self, header: str) -> list[str]:
        """The values of a field of its metadata, such as Requires-Dist."""
        values: list[str] = []
        with zipfile.ZipFile(self.path) as archive:
            for member in archive.infolist():
                if re.fullmatch(r"[^/]+\.dist-info/METADATA", member.filename):
                    if member.file_size > _METADATA_BYTES:
                        raise zipfile.BadZipFile(member.filename)
                    # Python's parser stops at a malformed line, and would miss what uv reads after it.
                    headers = re.split(r"\n\r?\n", archive.read(member).decode(errors="replace"))[0]
                    found = re.findall(rf"(?im)^{header}\s*:(.*(?:\n[ \t].*)*)", headers)
                    values += [" ".join(value.split()) for value in found]
        return values

    def pythons(self) -> list[str]:
        """Those that can run it on this machine, the most wanted first."""
        own = parse_wheel_filename(self.path.name)[3]
        allowed = allowed_pythons(",".join(self.declared("Requires-Python")))
        return [python for python in allowed if own & _tags(python).keys()]


def allowed_pythons(requires_python: str) -> list[str]:
    try:
        allowed = SpecifierSet(requires_python)
    except InvalidSpecifier:  # uv reads more forms, and has the last word.
        return PYTHONS
    return [python for python in PYTHONS if f"{python}.0" in allowed or f"{python}.99" in allowed]


@cache
def _tags(python: str) -> dict[tags.Tag, int]:
    """What this Python can install here, each with its rank."""
    version, name = tuple(map(int, python.split("."))), "cp" + python.replace(".", "")
    platforms = list(tags.platform_tags())
    best_first = [
        *tags.cpython_tags(version, [name + "m" * (python == "3.7")], platforms),
        *tags.compatible_tags(version, name, platforms),
    ]
    return {tag: rank for rank, tag in enumerate(best_first)}


def choose(files: list[Path]) -> Wheel:
    """Of one release's wheels, the one that suits this machine. A ValueError says why there is none."""
    files = sorted([file for file in files if file.name.split("-")[0].lower() in FRAMEWORKS] or files)
    if not files:
        raise ValueError("no wheel, no pyproject.toml or setup.py, and no compiled source tree is there")
    names = ", ".join(file.name for file in files)
    wheels = [wheel for wheel in map(_read, files) if wheel.python]
    if not wheels:
        raise ValueError(f"no Python from 3.7 up can run {names} on this machine; build a wheel for it")
    releases = {parse_wheel_filename(wheel.path.name)[:2] for wheel in wheels}
    if len(releases) > 1 or len({wheel.path.name for wheel in wheels}) < len(wheels):
        raise ValueError(f"it matches {names}; name one")
    return min(wheels, key=_rank)


def _read(file: Path) -> Wheel:
    try:
        # Checked, since a name such as _r would become an option of uv's.
        wheel = Wheel(canonicalize_name(file.name.partition("-")[0], validate=True), file.resolve(), None)
        return replace(wheel, python=next(iter(wheel.pythons()), None))
    except InvalidName:
        why = "does not start with a package's name; restore the name it was built with"
    except InvalidWheelFilename:
        why = "has lost the tags in its name; restore the name it was built with"
    except DAMAGED:
        why = "is cut off or is not a wheel; fetch or build it again"
    raise ValueError(f"{file.name} {why}")


def _rank(wheel: Wheel) -> tuple[bool, int, int]:
    """A compiled wheel goes before a pure one, which is only its fallback."""
    own, ranks = parse_wheel_filename(wheel.path.name)[3], _tags(str(wheel.python))
    pure = all(tag.platform == "any" for tag in own)
    return pure, PYTHONS.index(str(wheel.python)), min(ranks[tag] for tag in own if tag in ranks)
