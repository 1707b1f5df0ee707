"""`python -m benchmarks.operators`: 30 operator cases, OneFlow against itself, in one minute."""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks import live
from benchmarks.operators import workload

SIZES = (16, 64, 128)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.operators", description=__doc__)
    parser.add_argument("--out", type=Path, help="keep the results here")
    config = (
        f'[[case]]\nname = "op"\nworkload = "{workload.__file__}:build"\n'
        f"matrix = {{ operator = {list(workload.UNARY + workload.BINARY)}, size = {list(SIZES)} }}\n"
    )
    ran = live.run("", ["--reference=none", "--budget=58s"], config, parser.parse_args().out)
    times = sorted(case.timings["head"].seconds * 1e6 for case in ran.judged.cases)
    print(f"{len(times)} cases of {times[0]:.0f} to {times[-1]:.0f} µs, in {ran.seconds:.0f} s")
    print(f"Verdicts: {dict(Counter(case.verdict for case in ran.judged.cases))}")


if __name__ == "__main__":
    main()
