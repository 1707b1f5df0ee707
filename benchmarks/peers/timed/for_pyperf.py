"""The step as a pyperf benchmark. The model is built in the warm-up, which is not a value."""

import pyperf

from benchmarks.peers.timed.step import prepared

if __name__ == "__main__":
    runner = pyperf.Runner(program_args=("-m", "benchmarks.peers.timed.for_pyperf"))
    runner.bench_func("step", lambda: prepared("oneflow")())
