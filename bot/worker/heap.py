"""Places a case's objects in memory at random.

That can change a small step's time by a tenth, and any edit to a build can move them. They would otherwise
lie alike in every launch, so one side's bad luck would look like a slowdown.
"""

from __future__ import annotations

import random

# About 1 MB, enough to fill the small gaps that imports leave in the heap.
_BLOCKS, _MAX_BYTES = 500, 4096


def ballast() -> list[bytes]:
    """While it is held, what is allocated next gets other addresses."""
    chance = random.Random()  # The shared one is seeded.
    return [bytes(chance.randrange(_MAX_BYTES)) for _ in range(_BLOCKS)]
