"""Whether head and base are the same build, so that there is nothing to measure."""

import hashlib
import io
import zipfile
from typing import cast

from bot.builds.kinds import Build
from bot.builds.wheels import Wheel
from bot.system.zips import DAMAGED


def same_content(head: Build, base: Build | None) -> bool:
    """Only a wheel's content is known in full: any other build may differ by what is installed beside it."""
    if not (isinstance(head, Wheel) and isinstance(base, Wheel)):
        return False
    with zipfile.ZipFile(head.path) as ours, zipfile.ZipFile(base.path) as theirs:
        members = _members(ours)
        try:
            # Checksums tell most wheels apart at once, but can be made to agree.
            return members == _members(theirs) and all(
                _hash(ours, name) == _hash(theirs, name) for name in members
            )
        except DAMAGED:
            return False


def _members(wheel: zipfile.ZipFile) -> dict[str, int]:
    """RECORD only repeats what the wheel holds, in some order."""
    return {
        file.filename: file.CRC
        for file in wheel.infolist()
        if not file.filename.endswith(("/", ".dist-info/RECORD"))
    }


def _hash(wheel: zipfile.ZipFile, name: str) -> bytes:
    with wheel.open(name) as file:
        return hashlib.file_digest(cast(io.BufferedIOBase, file), "sha256").digest()
