"""Is `speed-stats`, but stops as the first launch begins its timed steps, and notes when that was."""

import signal
import sys
import time
from pathlib import Path

from bot.cli import main
from bot.measure import turns


def _stop(*_: object) -> None:
    Path(sys.argv[1]).write_text(str(time.monotonic()))
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    turns.take = _stop  # Warm-up steps go another way.
    sys.exit(main(sys.argv[2:]))
