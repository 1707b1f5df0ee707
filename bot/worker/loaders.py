"""Changes to how a framework runs the processes of a DataLoader."""

from __future__ import annotations

import sys
import threading
from multiprocessing.reduction import ForkingPickler
from typing import Any

_HANDOVER_SECONDS = 1.0


def without_leaks() -> None:
    """A OneFlow loader process unlinks its shared memory while a thread may still be adding to it."""
    module: Any = sys.modules.get("oneflow.utils.data._utils.worker")
    if not hasattr(module, "unlink_all_shared_memory"):
        return

    def after_the_handover() -> None:
        for thread in threading.enumerate():
            if thread.name == "QueueFeederThread":
                thread.join(_HANDOVER_SECONDS)
        unlink()

    unlink, module.unlink_all_shared_memory = module.unlink_all_shared_memory, after_the_handover


def in_this_process(lib: Any) -> None:
    """From now on, a DataLoader with workers does their job itself, handing each batch over as they would."""
    if lib is None:
        return

    def get_iterator(loader: Any) -> Any:
        workers, collate = loader.num_workers, loader.collate_fn

        def hand_over(samples: Any) -> Any:
            return ForkingPickler.loads(ForkingPickler.dumps(collate(samples)))

        if workers:
            vars(loader).update(num_workers=0, timeout=0, persistent_workers=False, collate_fn=hand_over)
        return real(loader)

    real, lib.utils.data.DataLoader._get_iterator = lib.utils.data.DataLoader._get_iterator, get_iterator
