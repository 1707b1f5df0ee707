"""A folder cache that several runs can share, and that survives being killed halfway."""

import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

_READY = ".ready"
_NAME_LENGTH = 24


def cache_root(named: Path | None = None) -> Path:
    return Path(named or os.environ.get("SPEED_STATS_CACHE") or user_cache_path("speed-stats")).absolute()


class Cache:
    """An entry counts once its ready marker exists. Users hold a shared lock, makers an exclusive one.

    Entries are made in place, because a virtual environment cannot be moved.
    """

    def __init__(self, root: Path, keep: int, needs: str = "") -> None:
        """An entry is made again if its file `needs` is gone, or is a link to one that is."""
        self._root = root
        self._keep = keep
        self._needs = needs

    def __contains__(self, key: object) -> bool:
        return self._is_ready(self._folder(key))

    def _folder(self, key: object) -> Path:
        return self._root / hashlib.sha256(json.dumps(key).encode()).hexdigest()[:_NAME_LENGTH]

    def _is_ready(self, folder: Path) -> bool:
        return (folder / _READY).exists() and (folder / self._needs).exists()

    @contextmanager
    def entry(self, key: object, make: Callable[[Path, int], None]) -> Iterator[Path]:
        """Yield the folder for `key`, calling `make(folder, lock)` first if it is not there.

        A process that `make` starts should inherit the `lock` descriptor, in case it outlives us.
        """
        folder = self._folder(key)
        self._root.mkdir(parents=True, exist_ok=True)
        with _lock(folder, "use", fcntl.LOCK_SH):
            if not self._is_ready(folder):
                self._make(folder, make)
            with suppress(OSError):  # The cache may be mounted read-only.
                (folder / _READY).touch()
            yield folder

    def _make(self, folder: Path, make: Callable[[Path, int], None]) -> None:
        with _lock(folder, "make", fcntl.LOCK_EX) as lock:
            if self._is_ready(folder):
                return
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            try:
                make(folder, lock)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            (folder / _READY).touch()

    def prune(self) -> None:
        """Delete what nobody is using, except the most recently used whole entries."""
        used = {folder: _last_used(folder) for folder in self._root.glob("[0-9a-f]" * _NAME_LENGTH)}
        for rank, folder in enumerate(sorted(used, key=used.__getitem__, reverse=True)):
            if rank >= self._keep or not used[folder]:
                with suppress(OSError), _lock(folder, "use", fcntl.LOCK_EX | fcntl.LOCK_NB):
                    (folder / _READY).unlink(missing_ok=True)
                    shutil.rmtree(folder)


def _last_used(folder: Path) -> int:
    try:
        return (folder / _READY).stat().st_mtime_ns
    except FileNotFoundError:
        return 0


@contextmanager
def _lock(folder: Path, purpose: str, mode: int) -> Iterator[int]:
    descriptor = os.open(f"{folder}.{purpose}.lock", os.O_RDONLY | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, mode)
        yield descriptor
    finally:
        os.close(descriptor)
