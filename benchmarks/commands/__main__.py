"""Chooses the parts, and gives them a folder that is deleted afterwards."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.commands import judging, measuring
from benchmarks.commands.timing import Bench

PARTS = {
    "help": judging.time_help,
    "report": judging.time_report,
    "publish": judging.time_publish,
    "history": judging.time_history,
    "run": measuring.time_run,
    "wheel": measuring.time_wheel,
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Times each command as a whole process.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; default: all")
    parser.add_argument("--seed", type=int, default=1, help="for the inputs; default: %(default)s")
    parser.add_argument("--repeats", type=int, default=3, help="for each median; run goes once")
    arguments = parser.parse_args()
    if not PARTS.keys() >= set(arguments.parts) or arguments.repeats < 1:
        parser.error(f"the parts are {', '.join(PARTS)}, and --repeats is at least 1")
    with tempfile.TemporaryDirectory() as folder:
        for part in arguments.parts or PARTS:
            PARTS[part](Bench(Path(folder), arguments.seed, arguments.repeats))


if __name__ == "__main__":
    main()
