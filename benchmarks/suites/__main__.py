"""Compares a wheel with itself on the pytest benchmarks of the current folder, beside pytest-benchmark.

Then it plants a slowdown in one test, chosen by chance. Other options go to `speed-stats run`.
"""

import argparse
import random
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.suites.sides import RULE, SHARE, pair_of
from bot.config.schema import load_config
from bot.verdict.judged import JudgedRun

# The plant reads the clock, which would hide a shorter step.
LEAST_SECONDS = 5e-6


def _verdicts(run: JudgedRun) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(c.verdict for c in run.cases).items())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.suites", description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder for the results")
    parser.add_argument("--alone", action="store_true", help="only the unchanged run of speed-stats")
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        pair = pair_of(arguments.wheel, load_config(None), Path(arguments.keep or scratch).absolute())
        pair.install(options)
        run, seconds = pair.ours(options)
        steps = {case.name: case.timings["head"].seconds for case in run.cases if "head" in case.timings}
        print(f"{len(steps)} tests of {min(steps.values()) * 1e6:.2f} to {max(steps.values()) * 1e6:.0f} µs")
        print(f"unchanged, speed-stats: {_verdicts(run)} in {seconds:.0f} s", flush=True)
        if arguments.alone:
            return
        each = seconds / 2 / len(steps)
        failed, seconds = pair.theirs(list(steps), each)
        print(f"unchanged, pytest-benchmark at {RULE}: {failed} fail in {seconds:.0f} s", flush=True)

        planted = random.choice([name for name, step in steps.items() if step >= LEAST_SECONDS])
        run, seconds = pair.ours(options, planted)
        (case,) = (case for case in run.cases if case.name == planted)
        print(f"{SHARE:.0%} planted in {planted}, of {steps[planted] * 1e6:.0f} µs")
        print(
            f"speed-stats: {case.verdict} at {case.change.estimate:+.1%}; {_verdicts(run)} in {seconds:.0f} s"
        )
        print(f"pytest-benchmark, that test alone: {pair.theirs([planted], each, planted)[0]} fail")


if __name__ == "__main__":
    main()
