"""Brings the work of loader processes to where the tracer sees it."""

from __future__ import annotations

from multiprocessing.reduction import ForkingPickler
from typing import Any


def in_this_process(lib: Any) -> None:
    """From now on, a DataLoader with workers does their job itself, handing each batch over as they would."""

    def get_iterator(loader: Any) -> Any:
        workers, collate = loader.num_workers, loader.collate_fn

        def hand_over(samples: Any) -> Any:
            return ForkingPickler.loads(ForkingPickler.dumps(collate(samples)))

        if workers:
            vars(loader).update(num_workers=0, timeout=0, persistent_workers=False, collate_fn=hand_over)
        return real(loader)

    real, lib.utils.data.DataLoader._get_iterator = lib.utils.data.DataLoader._get_iterator, get_iterator
