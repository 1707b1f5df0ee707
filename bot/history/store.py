"""A history in a folder. Each suite has a subfolder, in which files are only ever added."""

import fcntl
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from bot.errors import InputError
from bot.history.entries import MAX_BYTES, Entry, decode, encode
from bot.history.summary import suite_folder
from bot.system.writing import write_whole


class Store(Protocol):
    def read(self) -> Path:
        """A folder that holds the history as it stands."""

    def change[T](self, message: str, edit: Callable[[Path], T]) -> T:
        """Apply `edit` to the newest history, as if no other writer were at work. It may be called again."""


@dataclass(frozen=True)
class Folder:
    root: Path

    def read(self) -> Path:
        return self.root

    def change[T](self, message: str, edit: Callable[[Path], T]) -> T:
        self.root.mkdir(parents=True, exist_ok=True)
        lock = os.open(self.root, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return edit(self.root)
        finally:
            os.close(lock)


def add(root: Path, suite: str, entries: list[Entry]) -> int:
    """How many of them are new."""
    files = {root / suite_folder(suite) / path: content for path, content in map(encode, entries)}
    new = [path for path, content in files.items() if not path.is_file() or path.read_bytes() != content]
    for path in new:
        write_whole(path, files[path])
    return len(new)


def load(root: Path, suite: str) -> tuple[list[Entry], list[str]]:
    """The entries that can be read, and what is wrong with the others."""
    entries, problems = [], []
    for path in sorted((root / suite_folder(suite)).glob("??/*.json")):
        name = "/".join(path.parts[-3:])
        try:
            with path.open("rb") as file:
                entries.append(decode(name, file.read(min(path.stat().st_size, MAX_BYTES) + 1)))
        except InputError as error:
            problems.append(str(error))
        except OSError as error:
            problems.append(f"{name}: {error.strerror}. Restore it, or delete it.")
    return entries, problems
