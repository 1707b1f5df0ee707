"""One start that times OneFlow and then PyTorch. Each gets half of the time up to a deadline."""

import json
import sys
import time
from pathlib import Path

from benchmarks.peers.timed.step import prepared

WARM_UP_STEPS = 5


def main(deadline: float, out: Path) -> None:
    steps = [prepared("oneflow"), prepared("torch")]
    series = []
    for index, step in enumerate(steps):
        end = time.time() + (deadline - time.time()) / (len(steps) - index)
        for _ in range(WARM_UP_STEPS):
            step()
        seconds: list[float] = []
        while not seconds or time.time() < end:
            start = time.perf_counter()
            step()
            seconds.append(time.perf_counter() - start)
        series.append(seconds)
    out.write_text(json.dumps(series))


if __name__ == "__main__":
    main(float(sys.argv[1]), Path(sys.argv[2]))
