"""`python -m benchmarks.suites.many 20 200`: how long suites of this many small tests take to settle."""

import argparse
import contextlib
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

from benchmarks.suites.sides import pair_of
from bot.config.schema import Config

PACKAGE = """
import heapq, json, re

def sort(words): return sorted(words)
def count(words): return {word: len(word) for word in words}
def encode(words): return json.loads(json.dumps(words))
def search(words): return re.findall("[0-4]+", " ".join(words))
def heap(words): return heapq.nsmallest(5, words)
"""
# Each test is a function of its own, and so gets its own long run. Every 20 hold the same work.
TEST = """
def test_{number}(benchmark):
    benchmark(small.{function}, [str(hash((n, 1))) for n in range({size})])
"""
FUNCTIONS, SIZES = ("sort", "count", "encode", "search", "heap"), (10, 100, 1000, 10_000)


def _wheel() -> Path:
    with zipfile.ZipFile(path := Path("small-1-py3-none-any.whl"), "w") as wheel:
        wheel.writestr("small.py", PACKAGE)
        wheel.writestr("small-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: small\nVersion: 1")
        wheel.writestr(
            "small-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any"
        )
        wheel.writestr("small-1.dist-info/RECORD", "small.py,,\n")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=int, nargs="+")
    parser.add_argument("--keep", type=Path, help="a folder for the results")
    arguments = parser.parse_args()
    keep = arguments.keep and arguments.keep.absolute()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for count in arguments.counts:
            tests = (
                TEST.format(number=n, function=FUNCTIONS[n % 5], size=SIZES[n % 4]) for n in range(count)
            )
            Path("test_small.py").write_text("import small\n" + "".join(tests))
            pair = pair_of(_wheel(), Config(), (keep or Path(folder)) / str(count))
            pair.install(["--pytest=test_small.py"])
            run, seconds = pair.ours(["--pytest=test_small.py"])
            steps = [case.timings["head"].seconds * 1e6 for case in run.cases]
            verdicts = dict(Counter(case.verdict for case in run.cases))
            print(f"{count} tests of {min(steps):.1f} to {max(steps):.0f} µs: {verdicts} in {seconds:.0f} s")


if __name__ == "__main__":
    main()
